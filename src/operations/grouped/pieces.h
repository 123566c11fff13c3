/* A routing as calls of a library that takes only some numbers of tokens. */
#ifndef KERNRANK_OPERATIONS_GROUPED_PIECES_H
#define KERNRANK_OPERATIONS_GROUPED_PIECES_H

#include "operations/grouped/grouped.h"

/* One product of a group's weights with `tokens` tokens from `first` on. Made in order, the pieces
 * leave every group's results right, since a piece that runs on into the next groups comes before
 * theirs. One that would run past n reaches back instead. Its results go elsewhere, and the `kept`
 * of them that follow the first `skipped` are copied into place. */
struct group_piece {
    int64_t group, first, tokens;
    int64_t skipped, kept; /* 0 for a piece that is written in place */
};
struct group_pieces VEC_OF(struct group_piece);

/* A piece's tokens are a multiple of `multiple`, which is at most n. Empty groups have none. */
struct group_pieces pieces_of_routing(const struct grouped *g, const int32_t *ends,
                                      int64_t multiple);

#endif
