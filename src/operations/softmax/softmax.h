/* Softmax and log-softmax along the last axis, forward and backward. */
#ifndef KERNRANK_OPERATIONS_SOFTMAX_SOFTMAX_H
#define KERNRANK_OPERATIONS_SOFTMAX_SOFTMAX_H

#include "operations/shared/last_axis.h"
#include "operations/softmax/reference.h"

struct softmax {
    struct shape shape;
    int dtype, log, backward;
};

extern const struct operation softmax_operation;

static inline const struct softmax *softmax_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

/* Members of the descriptor. */
void softmax_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned softmax_designed_inputs(const struct problem *problem);
extern const struct loop softmax_loops[];
extern const struct selftest_group softmax_selftests[];

#endif
