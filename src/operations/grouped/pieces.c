#include "operations/grouped/pieces.h"

#include "base/integer.h"

struct group_pieces pieces_of_routing(const struct grouped *g, const int32_t *ends,
                                      int64_t multiple) {
    struct group_pieces pieces = {0};
    for (int64_t group = 0; group < g->groups; group++) {
        int64_t first = group ? ends[group - 1] : 0,
                tokens = round_up(ends[group] - first, multiple);
        if (first + tokens > g->n)
            tokens -= multiple;
        if (tokens)
            VEC_PUSH(&pieces, (struct group_piece){group, first, tokens});
        int64_t next = first + tokens, last = g->n - multiple;
        if (next < ends[group])
            VEC_PUSH(&pieces,
                     (struct group_piece){group, last, multiple, next - last, ends[group] - next});
    }
    return pieces;
}
