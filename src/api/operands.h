/* A problem's tensors as the operands of a plan. */
#ifndef KERNRANK_API_OPERANDS_H
#define KERNRANK_API_OPERANDS_H

#include "api/message.h"
#include "problem/problem.h"

struct plan_operands {
    int count;
    struct kernrank_operand at[MAX_TENSORS];
    int slots[MAX_TENSORS]; /* of each among the problem's tensors */
    bool reads_result;
};

void plan_operands_of(const struct problem *problem, struct plan_operands *operands);

#endif
