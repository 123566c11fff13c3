/* The macros and the sizes through which a kernel file sees PReLU; see kernrank-kernel(7). */
#include "kernel/constants.h"
#include "base/integer.h"
#include "kernel/call_sizes.h"
#include "operations/prelu/prelu.h"

/* The data and the weights are both dense, in the same order, once a blocked channel axis is
 * seen as two axes with its padding. */
void prelu_constants(const struct problem *problem, struct constants *out) {
    const struct prelu *p = prelu_of(problem);
    struct layout data = prelu_maths_of(p).data, kept = {0}, shared = {0};
    for (int axis = 0; axis < data.rank; axis++) {
        struct layout *side = p->weights.size[axis] > 1 ? &kept : &shared;
        int block = axis == data.block_axis ? GREATER(data.block, 1) : 1;
        layout_append(side, ceil_div(data.size[axis], block), data.stride[axis]);
        if (block > 1)
            layout_append(side, block, 1);
    }
    kept = layout_in_storage_order(&kept);
    shared = layout_in_storage_order(&shared);
    struct layout weights = kept;
    int64_t stride = 1;
    for (int axis = weights.rank - 1; axis >= 0; axis--) {
        weights.stride[axis] = stride;
        stride *= weights.size[axis];
    }
    constants_add(out, "BACKWARD", p->direction == PRELU_BACKWARD);
    constants_add_partition(out, &kept, &shared, &weights);
    constants_add_type(out, "SRC", p->dtype, false);
    constants_add_type(out, "WEIGHT", p->weights_dtype, false);
}

/* Then its length decides no step of an axis along which the slopes differ. */
static bool is_outside_slopes(const struct prelu *p, const struct layout *data, int axis) {
    for (int other = 0; other < data->rank; other++)
        if (p->weights.size[other] > 1 && data->stride[other] >= data->stride[axis])
            return false;
    return !data->block || axis != data->block_axis;
}

bool prelu_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                      struct error *error) {
    const struct prelu *p = prelu_of(largest);
    struct problem marked = formula_mark_sizes(recipe, largest);
    struct layout data = prelu_maths_of(p).data;
    struct formula terms = formula_of(1);
    int64_t outputs = 1;
    for (int axis = 0; axis < data.rank; axis++) {
        struct formula size = formula_of_marked(recipe, prelu_of(&marked)->shape.size[axis]);
        if (prelu_of(&marked)->weights.size[axis] < 0 ||
            (size.expression && !is_outside_slopes(p, &data, axis)))
            return error_set(error,
                             "only axes that are slower than all with several slopes can vary");
        if (data.block && axis == data.block_axis)
            size.value = round_up(size.value, data.block);
        if (p->weights.size[axis] > 1)
            outputs *= size.value;
        else
            terms = formula_multiply(terms, size);
    }
    struct formula elements = formula_multiply(terms, formula_of(outputs));
    call_sizes_add(out, "outputs", NULL, formula_of(outputs));
    call_sizes_add(out, "terms", "terms", terms);
    call_sizes_add(out, "elements", NULL, elements);
    call_sizes_add(out, "span", NULL, elements);
    return true;
}
