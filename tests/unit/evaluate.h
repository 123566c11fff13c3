/* Runs a problem's reference over inputs given by offset. */
#ifndef KERNRANK_TESTS_UNIT_EVALUATE_H
#define KERNRANK_TESTS_UNIT_EVALUATE_H

#include "tests/unit/checks.h"

enum { MAX_SPAN = 4096 };

/* Every tensor's scalars by slot and offset. */
struct values {
    double of[MAX_TENSORS][MAX_SPAN];
};

/* Reads the inputs and writes the outputs. */
static inline void evaluate(const struct problem *problem, struct values *values) {
    const struct operation *operation = problem->operation;
    struct maths maths;
    struct source inputs[MAX_TENSORS];
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        inputs[slot] = (struct source){values->of[slot], DTYPE_F64};
    operation->maths(problem, &maths);
    for (int pass = 0; pass < maths.pass_count; pass++) {
        for (int64_t element = 0; element < maths.passes[pass].elements; element++) {
            struct stretch stretch = {pass, element, 0, 1};
            struct fold fold = operation->fold(&maths, inputs, stretch);
            struct expected expected[MAX_EXPECTED];
            for (int i = operation->finish(&maths, inputs, stretch, &fold, expected); i-- > 0;) {
                assert_in_range(expected[i].offset, 0, MAX_SPAN - 1);
                values->of[expected[i].tensor][expected[i].offset] = expected[i].value;
            }
        }
    }
}

#endif
