/* The operands of PReLU: their layouts, their test data, and how close an answer must be. */
#include "operations/prelu/prelu.h"

unsigned prelu_designed_inputs(const struct problem *problem) {
    const struct prelu *p = prelu_of(problem);
    unsigned inputs = DATA_BIT(CHANGED) | DATA_BIT(EXACT);
    if (p->dtype != DTYPE_U8)
        inputs |= DATA_BIT(NEGATIVE);
    if (!dtype_is_integer(p->dtype))
        inputs |= DATA_BIT(WIDE) | DATA_BIT(NAN) | DATA_BIT(INFINITIES);
    /* Forward, every element is a result of its own, so no position can hide. */
    return p->direction == PRELU_BACKWARD ? inputs | DATA_PLANTED | DATA_BIT(CANCELLING) : inputs;
}

static struct fill data_fill(int dtype, enum data_kind data, double step, double special_share) {
    bool whole = dtype_is_integer(dtype);
    if (data == DATA_EXACT)
        return (struct fill){FILL_STEPS, .amplitude = whole ? 50 : step};
    return (struct fill){FILL_UNIFORM,
                         .amplitude = dtype == DTYPE_U8 ? 255
                                      : whole           ? 127
                                                        : 1,
                         .special_share = data == DATA_SPECIAL && !whole ? special_share : 0};
}

/* Turns plain data into the designed input. A row is the elements that share a slope's gradient. */
static void design_inputs(const struct prelu *p, const struct prelu_maths *m, enum data_kind data,
                          struct tensor *tensors) {
    struct tensor *src = &tensors[PRELU_SRC], *diff_dst = &tensors[PRELU_DIFF_DST];
    unsigned axes = 0;
    for (int axis = 0; m->backward && axis < p->shape.rank; axis++)
        axes |= (unsigned)(p->weights.size[axis] == 1) << axis;
    if (data == DATA_NEGATIVE)
        src->fill.sign = -1;
    if (data == DATA_WIDE)
        src->fill = fill_wide(m->backward ? dtype_narrower(p->dtype, p->weights_dtype) : p->dtype);
    if (data == DATA_CANCELLING) {
        src->fill = fill_whole(data, 1);
        src->fill.sign = -1;
        diff_dst->fill = fill_whole(data, -1);
        input_plant(diff_dst, axes, data, 0);
    }
    double extreme = m->backward ? -fmin(1 + sqrt((double)m->sharer_count), 8192) : 99;
    input_plant(src, axes, data, extreme);
}

static struct tensor padded(const char *name, enum tensor_role role, int dtype,
                            struct layout layout) {
    return (struct tensor){name, role, dtype, .zero_padded = true, .layout = layout};
}

void prelu_tensors(const struct problem *problem, enum data_kind data, struct tensor *out) {
    const struct prelu *p = prelu_of(problem);
    struct prelu_maths m = prelu_maths_of(p);
    out[PRELU_SRC] = padded("src", TENSOR_INPUT, p->dtype, m.data);
    out[PRELU_SRC].fill =
        data_fill(p->dtype, data, 1, m.backward ? fmin(0.05, 0.2 / (double)m.sharer_count) : 0.05);
    out[PRELU_WEIGHTS] = padded("weights", TENSOR_INPUT, p->weights_dtype, m.weights);
    out[PRELU_WEIGHTS].fill = data_fill(DTYPE_F32, data, 1, 0.1);
    /* Slopes beyond 1 make integers saturate, and show where max(x, slope * x) is wrong. A slope
     * near 0 would round all integers to 0. */
    if (data == DATA_EXACT || data == DATA_NEGATIVE || dtype_is_integer(p->dtype) ||
        dtype_is_integer(p->weights_dtype))
        out[PRELU_WEIGHTS].fill = (struct fill){FILL_POWERS, .amplitude = 1};

    struct tensor *result = &out[m.backward ? PRELU_DIFF_SRC : PRELU_DST];
    *result = padded(m.backward ? "diff_src" : "dst", TENSOR_OUTPUT, p->dtype, m.data);
    result->tolerance = tolerance_of_rounding(p->dtype);
    result->tolerance.scaled = result->tolerance.scaled_if_reduced = 2 * dtype_roundoff(DTYPE_F32);
    if (m.backward) {
        out[PRELU_DIFF_DST] = padded("diff_dst", TENSOR_INPUT, p->dtype, m.data);
        out[PRELU_DIFF_DST].fill = data_fill(p->dtype, data, 0.0625, 0);
    }
    design_inputs(p, &m, data, out);
    if (!m.backward)
        return;

    struct tolerance sum = tolerance_of_rounding(p->weights_dtype);
    bool exact = data_is_whole(data) && m.sharer_count < INT64_C(1) << 36;
    sum.scaled = sum.scaled_if_reduced = exact ? 0 : tolerance_of_sum(DTYPE_F32, m.sharer_count);
    sum.zero_share = 0.99; /* a slope that met no negative input has no gradient */
    out[PRELU_DIFF_WEIGHTS] = padded("diff_weights", TENSOR_OUTPUT, p->weights_dtype, m.weights);
    out[PRELU_DIFF_WEIGHTS].tolerance = sum;
}
