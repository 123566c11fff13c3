/* RMSNorm and LayerNorm along the last axis, forward and backward, with an optional residual. */
#ifndef KERNRANK_OPERATIONS_NORM_NORM_H
#define KERNRANK_OPERATIONS_NORM_NORM_H

#include "operations/norm/reference.h"
#include "operations/shared/last_axis.h"

enum norm_func { NORM_RMS, NORM_LAYER };

struct norm {
    struct shape shape;
    double eps;
    int func, backward, dtype, weights_dtype, residual;
};

extern const struct operation norm_operation;

static inline const struct norm *norm_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

struct norm_maths norm_maths_of(const struct norm *norm);

/* The tolerance `scaled` of a row's results: its sums, a fast reciprocal root and some products. */
static inline double norm_row_tolerance(int64_t columns) {
    return tolerance_of_sum(DTYPE_F32, columns) + 8 * dtype_roundoff(DTYPE_F32);
}

/* Members of the descriptor. */
void norm_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned norm_designed_inputs(const struct problem *problem);
extern const struct loop norm_loops[];
extern const struct selftest_group norm_selftests[];

#endif
