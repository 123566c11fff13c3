/* The operands of softmax: their test data, and how close an answer must be. */
#include "operations/softmax/softmax.h"

unsigned softmax_designed_inputs(const struct problem *problem) {
    unsigned inputs = DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(EXACT) | DATA_BIT(POSITIVE) |
                      DATA_BIT(NAN) | DATA_BIT(MASKED);
    if (softmax_of(problem)->backward)
        return inputs;
    return inputs | DATA_BIT(ANYWHERE) | DATA_BIT(NEGATIVE) | DATA_BIT(HUGE) |
           DATA_BIT(INFINITIES) | DATA_BIT(MOSTLY_MASKED) | DATA_BIT(ONLY_LOSERS);
}

static struct tensor logits(const struct softmax *s, enum data_kind data) {
    /* A term this far above the rest overflows the exponential unless it is subtracted first. */
    double extreme = data == DATA_MOSTLY_MASKED ? 1.5 : 100;
    struct fill fill = {FILL_UNIFORM, .amplitude = 4};
    if (data == DATA_EXACT)
        fill = fill_whole(data, 0);
    if (data == DATA_POSITIVE || data == DATA_NEGATIVE) /* far from 0, but close to each other */
        fill = (struct fill){FILL_UNIFORM, data == DATA_POSITIVE ? 1 : -1, .amplitude = 8,
                             .least = s->dtype == DTYPE_F32 ? 1024 : 32};
    if (data == DATA_HUGE)
        fill.amplitude = dtype_largest(s->dtype) / 2;
    if (data == DATA_ONLY_LOSERS)
        fill = (struct fill){FILL_CONSTANT, -1, .amplitude = (double)INFINITY};
    return last_axis_input("src", s->dtype, &s->shape, fill, data, extreme);
}

/* Like a result of the forward pass: the probabilities of a row add up to about 1. */
static struct tensor probabilities(const struct softmax *s, enum data_kind data) {
    double columns = (double)last_axis_columns(&s->shape);
    struct fill fill = {FILL_UNIFORM, 1, .amplitude = 1 / columns, .least = 0.5};
    if (s->log)
        fill =
            (struct fill){FILL_UNIFORM, -1, .amplitude = 1, .least = fmax(log(columns) - 0.5, 0)};
    struct tensor dst = last_axis_input("dst", s->dtype, &s->shape, fill,
                                        data == DATA_MASKED ? data : DATA_RANDOM, 0);
    if (!s->log) /* what the forward pass makes of a masked term */
        dst.fill.plant.value = 0;
    return dst;
}

static struct tensor incoming_gradient(const struct softmax *s, enum data_kind data) {
    /* As under loss scaling, it is large enough for f16 to hold its product with a probability. */
    double columns = (double)last_axis_columns(&s->shape), amplitude = s->log ? 1 : 16;
    struct fill fill = {data == DATA_EXACT ? FILL_STEPS : FILL_UNIFORM, data == DATA_POSITIVE,
                        .amplitude = amplitude};
    return last_axis_input("diff_dst", s->dtype, &s->shape, fill,
                           data == DATA_MASKED ? DATA_RANDOM : data,
                           amplitude * fmin(1 + columns, 2048));
}

void softmax_tensors(const struct problem *problem, enum data_kind data, struct tensor *out) {
    const struct softmax *s = softmax_of(problem);
    int64_t columns = last_axis_columns(&s->shape);
    if (s->backward) {
        out[SOFTMAX_DST] = probabilities(s, data);
        out[SOFTMAX_DIFF_DST] = incoming_gradient(s, data);
    } else {
        out[SOFTMAX_SRC] = logits(s, data);
    }
    /* Besides the sum, there are the errors of fast exponentials and of a reciprocal. */
    double scaled = tolerance_of_sum(DTYPE_F32, columns) + 16 * dtype_roundoff(DTYPE_F32);
    struct tensor *result = &out[s->backward ? SOFTMAX_DIFF_SRC : SOFTMAX_DST];
    *result = last_axis_output(s->backward ? "diff_src" : "dst", s->dtype, &s->shape, data, scaled);
    /* Those exponentials flush what is subnormal in f32. */
    result->tolerance.absolute += power_of_two(-125);
    /* The logarithm of a lone probability is 0, and in f16 so are most of millions of them. */
    if (columns == 1 || (s->dtype == DTYPE_F16 && !s->log))
        result->tolerance.zero_share = fmax(result->tolerance.zero_share, columns > 1 ? 0.99 : 1);
}
