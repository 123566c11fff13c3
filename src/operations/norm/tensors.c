/* The operands of a norm: their test data, and how close an answer must be. */
#include "operations/norm/norm.h"

#include "base/integer.h"

unsigned norm_designed_inputs(const struct problem *problem) {
    (void)problem;
    return DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(ANYWHERE) | DATA_BIT(EXACT) |
           DATA_BIT(OFFSET) | DATA_BIT(HUGE) | DATA_BIT(TINY) | DATA_BIT(NAN);
}

/* For src, and for the residual that is added to it. */
static struct fill activations(int dtype, enum data_kind data) {
    struct fill fill = {data == DATA_EXACT ? FILL_STEPS : FILL_UNIFORM, .amplitude = 1};
    if (data == DATA_OFFSET) { /* the type still has a few steps between the values */
        fill.sign = 1;
        fill.least = power_of_two(LESSER(dtype_fraction_bits(dtype) - 3, 12));
    }
    if (data == DATA_HUGE) /* the squares overflow f16, but not f32 */
        fill.amplitude = fmin(dtype_largest(dtype) / 4, power_of_two(32));
    if (data == DATA_TINY) /* the variance is below the usual eps */
        fill.amplitude = power_of_two(-10);
    return fill;
}

static struct tensor plain_input(const char *name, int dtype, const struct shape *shape,
                                 struct fill fill) {
    return last_axis_input(name, dtype, shape, fill, DATA_RANDOM, 0);
}

static void add_forward(const struct norm *n, enum data_kind data, const struct shape *row,
                        struct tensor *out) {
    if (n->func == NORM_LAYER)
        out[NORM_BIAS] =
            plain_input("bias", n->weights_dtype, row, (struct fill){FILL_UNIFORM, .amplitude = 1});
    out[NORM_DST] =
        last_axis_output("dst", n->dtype, &n->shape, data, norm_row_tolerance(row->size[0]));
    /* Many models round the normalised value before they multiply it by its weight. */
    out[NORM_DST].tolerance.relative *= 2;
    if (!n->residual)
        return;
    out[NORM_RESIDUAL] = plain_input("residual", n->dtype, &n->shape, activations(n->dtype, data));
    out[NORM_SUM] = last_axis_output("sum", n->dtype, &n->shape, data, 0);
}

static void add_backward(const struct norm *n, enum data_kind data, const struct shape *row,
                         struct tensor *out) {
    /* A gradient with a mean of its own shows a kernel that leaves that mean out. */
    struct fill gradient = {FILL_UNIFORM, data == DATA_EXACT, .amplitude = 1};
    out[NORM_DIFF_DST] = plain_input("diff_dst", n->dtype, &n->shape, gradient);
    if (n->residual)
        out[NORM_RESIDUAL] = plain_input("residual", n->dtype, &n->shape, gradient);
    double along = norm_row_tolerance(row->size[0]),
           down = along + tolerance_of_sum(DTYPE_F32, last_axis_rows(&n->shape));
    out[NORM_DIFF_SRC] = last_axis_output("diff_src", n->dtype, &n->shape, data, along);
    out[NORM_DIFF_WEIGHTS] = last_axis_output("diff_weights", n->weights_dtype, row, data, down);
    if (n->func == NORM_LAYER)
        out[NORM_DIFF_BIAS] = last_axis_output("diff_bias", n->weights_dtype, row, data, down);
    if (row->size[0] <= 2) /* the result hardly depends on so short a row */
        out[NORM_DIFF_SRC].tolerance.zero_share = 1;
}

void norm_tensors(const struct problem *problem, enum data_kind data, struct tensor *out) {
    const struct norm *n = norm_of(problem);
    struct shape row = {1, {last_axis_columns(&n->shape)}};
    /* This one term has most of its row's variance. */
    double extreme = -fmin(4 * sqrt((double)row.size[0]), 16384);
    out[NORM_SRC] =
        last_axis_input("src", n->dtype, &n->shape, activations(n->dtype, data), data, extreme);
    out[NORM_WEIGHTS] =
        plain_input("weights", n->weights_dtype, &row,
                    (struct fill){FILL_UNIFORM, data == DATA_EXACT, .amplitude = 1, .least = 0.5});
    (n->backward ? add_backward : add_forward)(n, data, &row, out);
}
