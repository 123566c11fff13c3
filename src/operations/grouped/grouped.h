/* A grouped GEMM, as in a mixture of experts: each group multiplies its own weights with its share
 * of the tokens. It builds on the GEMM of one group's weights with all the tokens, and has that
 * operation's slots, reference and test data. */
#ifndef KERNRANK_OPERATIONS_GROUPED_GROUPED_H
#define KERNRANK_OPERATIONS_GROUPED_GROUPED_H

#include "operations/gemm/gemm.h"

enum named_routing { ROUTING_EVEN, ROUTING_ZIPF };

struct grouped {
    int64_t m, n, k, groups;
    int sizes; /* enum named_routing, or the number of a struct count_list */
    int types; /* enum gemm_types_id */
    int scaling;
    bool is_list_checked; /* against n, so that another n means that the problem was resized */
};

extern const struct operation grouped_operation;

static inline const struct grouped *grouped_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

/* The GEMM of one group's weights with that many tokens. */
struct problem grouped_as_gemm(const struct grouped *g, int64_t tokens);
struct gemm_maths grouped_maths_of(const struct grouped *g);

/* Members of the descriptor. */
void grouped_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned grouped_designed_inputs(const struct problem *problem);
extern const struct selftest_group grouped_selftests[];

#endif
