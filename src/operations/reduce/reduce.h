/* Reductions, argmax and argmin over any axes of a tensor. */
#ifndef KERNRANK_OPERATIONS_REDUCE_REDUCE_H
#define KERNRANK_OPERATIONS_REDUCE_REDUCE_H

#include "operations/reduce/reference.h"
#include "problem/problem.h"

enum nan_rule { NAN_PROPAGATE, NAN_SKIP };

struct reduce {
    struct shape shape, strides;
    double alpha, beta;
    unsigned axes;
    int func, dtype, acc, out, order, nan, indices, index_type;
};

extern const struct operation reduce_operation;

static inline const struct reduce *reduce_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

static inline struct reduce *reduce_to_edit(struct problem *problem) {
    return (void *)problem->parameters;
}

struct layout reduce_source_layout(const struct reduce *reduce);
struct layout reduce_result_layout(const struct reduce *reduce);
struct reduce_maths reduce_maths_of(const struct reduce *reduce);

/* Members of the descriptor. */
void reduce_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned reduce_designed_inputs(const struct problem *problem);
void reduce_constants(const struct problem *problem, struct constants *out);
bool reduce_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                       struct error *error);
extern const struct loop reduce_loops[];
extern const struct selftest_group reduce_selftests[];

#endif
