#include "api/operands.h"

#include "runtime/recipe.h"

_Static_assert((int)MAX_RANK <= KERNRANK_MAX_RANK, "an operand holds a tensor's axes");

static struct kernrank_operand operand_of(const struct tensor *tensor, bool is_updated) {
    const struct layout *layout = &tensor->layout;
    struct kernrank_operand operand = {
        .name = tensor->name,
        .type = dtype_name(tensor->dtype),
        .role = is_updated                      ? KERNRANK_UPDATED
                : tensor->role == TENSOR_OUTPUT ? KERNRANK_OUTPUT
                                                : KERNRANK_INPUT,
        .element_bytes = dtype_bytes(tensor->dtype),
        .is_complex = tensor->is_complex,
        .alignment = tensor->alignment ? tensor->alignment : RUNTIME_FULL_ALIGNMENT,
        .block = layout->block,
        .block_axis = layout->block_axis,
        .rank = layout->rank,
        .bytes = tensor_bytes(tensor),
    };
    memcpy(operand.shape, layout->size, (size_t)layout->rank * sizeof *layout->size);
    memcpy(operand.strides, layout->stride, (size_t)layout->rank * sizeof *layout->stride);
    return operand;
}

static bool comes_before(const struct kernrank_operand *a, const struct kernrank_operand *b) {
    bool a_is_input = a->role == KERNRANK_INPUT, b_is_input = b->role == KERNRANK_INPUT;
    return a_is_input != b_is_input ? a_is_input : strcmp(a->name, b->name) < 0;
}

void plan_operands_of(const struct problem *problem, struct plan_operands *operands) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    *operands = (struct plan_operands){0};
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        if (tensors[slot].role != TENSOR_INPUT && tensors[slot].role != TENSOR_OUTPUT)
            continue;
        bool is_updated = slot && tensors[slot - 1].role == TENSOR_PRIOR;
        struct kernrank_operand operand = operand_of(&tensors[slot], is_updated);
        int at = operands->count++;
        for (; at && comes_before(&operand, &operands->at[at - 1]); at--) {
            operands->at[at] = operands->at[at - 1];
            operands->slots[at] = operands->slots[at - 1];
        }
        operands->at[at] = operand;
        operands->slots[at] = slot;
        operands->reads_result |= is_updated;
    }
}
