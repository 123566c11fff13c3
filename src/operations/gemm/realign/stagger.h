/* Plans a GEMM so that cuBLASLt can write straight into a result whose columns are not aligned.
 *
 * Every `period`-th column is off by the same amount, so each such set of columns is an aligned
 * matrix from some row on. If set r starts r * `step` rows further down, the sets are evenly spaced
 * and make one batched GEMM. That leaves a few rows above and below in each column: the edges. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_STAGGER_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_STAGGER_H

#include "operations/gemm/gemm.h"

struct stagger {
    int64_t period, step;
    int64_t body_rows; /* that the library computes in each column */
};

/* For a column-major GEMM. Fails, with the reason, if it cannot be done this way. With
 * `any_n` the plan also holds for fewer columns, down to the period. */
bool stagger_plan(const struct gemm *g, bool any_n, struct stagger *stagger, struct error *error);
/* The first aligned row of a column. */
int64_t stagger_first_row(const struct gemm *g, int64_t column);
/* The batched GEMM for `rows` rows of `columns` neighbouring columns, a multiple of the period. */
struct gemm stagger_piece(const struct gemm *g, const struct stagger *stagger, int64_t rows,
                          int64_t columns);

#endif
