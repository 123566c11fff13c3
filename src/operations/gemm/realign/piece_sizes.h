/* What a tiling becomes in a call whose sizes are below those that it was made for. The panels keep
 * their places and leading dimensions, and the pieces get fewer and smaller. In all of this `g` is
 * the column-major GEMM at the capacity, and `call` has the sizes of the call. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_PIECE_SIZES_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_PIECE_SIZES_H

#include "operations/gemm/realign/tiling.h"
#include "operations/gemm/sizes.h"

#define TILING_UNSUITED \
    "at these sizes the operands are aligned worse than at its capacity, or are too small"

/* The problem's column-major form at the capacity, and its enum tiling_freedom. Fails if realign is
 * not for that problem. */
bool tiling_at_capacity(const struct problem *problem, const struct capacity *capacity,
                        struct gemm *g, unsigned *freedom, struct error *error);
/* The same for the capacity that a configuration ends in, with the tiling that it starts with.
 * `rest`, unless it is NULL, gets the text after that. */
bool tiling_of_config(const struct problem *problem, int64_t workspace_bytes, const char *config,
                      struct gemm *g, struct tiling *tiling, const char **rest,
                      struct error *error);

/* Not 0 if what the tiling leaves in place is aligned in the call too. */
struct formula tiling_suits(const struct gemm *g, const struct tiling *t,
                            const struct gemm_sizes *call);
/* What the library is asked for in the call. */
struct gemm_sizes tiling_piece_sizes(const struct gemm *g, const struct tiling *t,
                                     const struct gemm_sizes *call);
/* The same as a GEMM, for the column-major GEMM of a call. */
struct gemm tiling_piece_in(const struct gemm *g, const struct tiling *t, const struct gemm *call);

#endif
