/* The k largest values of each row, largest first, and their indices. */
#ifndef KERNRANK_OPERATIONS_TOPK_TOPK_H
#define KERNRANK_OPERATIONS_TOPK_TOPK_H

#include "operations/shared/last_axis.h"
#include "operations/topk/reference.h"

struct topk {
    struct shape shape;
    int64_t k;
    int dtype, index_type;
};

extern const struct operation topk_operation;

static inline const struct topk *topk_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

/* Members of the descriptor. */
void topk_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned topk_designed_inputs(const struct problem *problem);
extern const struct loop topk_loops[];
extern const struct selftest_group topk_selftests[];

#endif
