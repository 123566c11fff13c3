/* The operands of top-k and their test data. An answer must be exact. */
#include "operations/topk/topk.h"

unsigned topk_designed_inputs(const struct problem *problem) {
    (void)problem;
    return DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(ANYWHERE) | DATA_BIT(EXACT) |
           DATA_BIT(NEGATIVE) | DATA_BIT(TIES) | DATA_BIT(CLOSE) | DATA_BIT(TINY) | DATA_BIT(NAN) |
           DATA_BIT(INFINITIES) | DATA_BIT(ONLY_NAN) | DATA_BIT(ONLY_LOSERS) |
           DATA_BIT(MOSTLY_MASKED);
}

static struct fill scores(int dtype, enum data_kind data) {
    double last_bit = 2 * dtype_roundoff(dtype);
    switch (data) {
    case DATA_EXACT:
        return fill_whole(data, 0);
    case DATA_NEGATIVE: /* beyond any handy number to start from */
        return (struct fill){FILL_UNIFORM, -1, .amplitude = dtype_largest(dtype) / 4, .least = 1};
    case DATA_TIES: /* below the zeros of either sign that are planted in it */
        return (struct fill){FILL_PEAKED, -1, .amplitude = 0.125, .least = 1};
    case DATA_CLOSE:
        return (struct fill){FILL_PEAKED, 1, .amplitude = last_bit, .least = 1 / last_bit};
    case DATA_TINY: /* subnormal */
        return (struct fill){FILL_PEAKED,
                             .amplitude = power_of_two(1 - dtype_exponent_bias(dtype)) / 32};
    case DATA_ONLY_NAN:
        return (struct fill){FILL_CONSTANT, .amplitude = (double)NAN};
    case DATA_ONLY_LOSERS:
        return (struct fill){FILL_CONSTANT, -1, .amplitude = (double)INFINITY};
    default:
        return (struct fill){FILL_PEAKED, .amplitude = 0.125};
    }
}

static struct tensor exact_output(const char *name, int dtype, const struct shape *shape,
                                  enum data_kind data) {
    struct tensor output = last_axis_output(name, dtype, shape, data, 0);
    output.tolerance = (struct tolerance){.zero_share = output.tolerance.zero_share};
    return output;
}

void topk_tensors(const struct problem *problem, enum data_kind data, struct tensor *out) {
    const struct topk *t = topk_of(problem);
    struct shape result = t->shape;
    result.size[result.rank - 1] = t->k;
    out[TOPK_SRC] = last_axis_input("src", t->dtype, &t->shape, scores(t->dtype, data), data,
                                    data == DATA_TIES ? 0 : 8);
    out[TOPK_DST] = exact_output("dst", t->dtype, &result, data);
    out[TOPK_INDICES] = exact_output("indices", t->index_type, &result, data);
    out[TOPK_INDICES].tolerance.zero_share = 1; /* index 0 is an answer like any other */
    out[TOPK_INDICES].indexes =
        (struct indexing){{1, .size = {last_axis_columns(&t->shape)}, .stride = {1}},
                          TOPK_SRC,
                          .are_indices = true,
                          .distinct = t->k};
}
