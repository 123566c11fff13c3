/* PReLU, forward and backward, with any broadcast of the weights. */
#ifndef KERNRANK_OPERATIONS_PRELU_PRELU_H
#define KERNRANK_OPERATIONS_PRELU_PRELU_H

#include "operations/prelu/reference.h"
#include "problem/problem.h"

enum prelu_direction { PRELU_FORWARD, PRELU_INFERENCE, PRELU_BACKWARD };
enum prelu_layout { LAYOUT_PLAIN, LAYOUT_CHANNELS_LAST, LAYOUT_BLOCKED_8, LAYOUT_BLOCKED_16 };

/* The weights are stored in the same layout as the source; a single channel of them is not
 * padded to a block. */
struct prelu {
    struct shape shape, weights;
    int direction, layout, dtype, weights_dtype;
};

extern const struct operation prelu_operation;

static inline const struct prelu *prelu_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

static inline struct prelu *prelu_to_edit(struct problem *problem) {
    return (void *)problem->parameters;
}

struct prelu_maths prelu_maths_of(const struct prelu *prelu);

/* Members of the descriptor. */
void prelu_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned prelu_designed_inputs(const struct problem *problem);
void prelu_constants(const struct problem *problem, struct constants *out);
bool prelu_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                      struct error *error);
extern const struct loop prelu_loops[];
extern const struct selftest_group prelu_selftests[];

#endif
