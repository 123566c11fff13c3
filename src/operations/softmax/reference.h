/* The reference for softmax. Forward, the passes find each row's largest term, then its sum of
 * exponentials, and then dst. Backward, they find each row's one sum, and then diff_src. */
#ifndef KERNRANK_OPERATIONS_SOFTMAX_REFERENCE_H
#define KERNRANK_OPERATIONS_SOFTMAX_REFERENCE_H

#include "problem/maths/reference.h"

enum softmax_tensor {
    SOFTMAX_SRC,
    SOFTMAX_DST, /* an input of the backward pass */
    SOFTMAX_DIFF_DST,
    SOFTMAX_DIFF_SRC,
    /* The intermediates, with a value for each row. */
    SOFTMAX_LARGEST,
    SOFTMAX_SUMS,
    SOFTMAX_SUM_SCALES
};

struct softmax_maths {
    int64_t columns;
    bool is_log, backward;
};

PORTABLE bool softmax_is_last_pass(const struct softmax_maths *s, int pass) {
    return pass == (s->backward ? 1 : 2);
}

/* A fold has the largest term in `large`. */
PORTABLE void softmax_merge(const struct softmax_maths *s, struct fold *into,
                            const struct fold *other) {
    (void)s;
    into->value += other->value;
    into->squares += other->squares;
    into->large = fmax(into->large, other->large);
}

PORTABLE double softmax_term(const struct softmax_maths *s, const struct source *in,
                             struct stretch stretch, int64_t at) {
    if (s->backward)
        return source_at(&in[SOFTMAX_DIFF_DST], at) *
               (s->is_log ? 1 : source_at(&in[SOFTMAX_DST], at));
    double x = source_at(&in[SOFTMAX_SRC], at);
    return stretch.pass == 0 ? x : exp(x - source_at(&in[SOFTMAX_LARGEST], stretch.element));
}

PORTABLE struct fold softmax_fold(const struct softmax_maths *s, const struct source *in,
                                  struct stretch stretch) {
    struct fold fold = {0, 0, 0, -1, -(double)INFINITY};
    int64_t terms = softmax_is_last_pass(s, stretch.pass) ? 0 : s->columns;
    for (int64_t i = stretch.first; i < terms; i += stretch.step) {
        double x = softmax_term(s, in, stretch, stretch.element * s->columns + i);
        struct fold term = {x, 0, x * x, -1, x};
        softmax_merge(s, &fold, &term);
    }
    return fold;
}

/* An exponential's relative error grows with its argument, which has been rounded. */
PORTABLE double softmax_exp_scale(double argument) {
    return argument > -(double)INFINITY ? exp(argument) * (1 + fabs(argument) / 4) : 0;
}

PORTABLE struct expected softmax_result(const struct softmax_maths *s, const struct source *in,
                                        int64_t at) {
    double sum = source_at(&in[SOFTMAX_SUMS], at / s->columns);
    double below =
        source_at(&in[SOFTMAX_SRC], at) - source_at(&in[SOFTMAX_LARGEST], at / s->columns);
    struct expected dst = {SOFTMAX_DST, at, s->is_log ? below - log(sum) : exp(below) / sum};
    dst.scale = s->is_log ? 1 + fabs(dst.value) : softmax_exp_scale(below) / sum;
    return dst;
}

PORTABLE struct expected softmax_gradient(const struct softmax_maths *s, const struct source *in,
                                          int64_t at) {
    double y = source_at(&in[SOFTMAX_DST], at), dy = source_at(&in[SOFTMAX_DIFF_DST], at);
    double sum = source_at(&in[SOFTMAX_SUMS], at / s->columns);
    double scale = source_at(&in[SOFTMAX_SUM_SCALES], at / s->columns);
    struct expected diff_src = {
        SOFTMAX_DIFF_SRC, at, s->is_log ? dy - exp(y) * sum : y * (dy - sum),
        s->is_log ? fabs(dy) + softmax_exp_scale(y) * scale : fabs(y) * (fabs(dy) + scale)};
    return diff_src;
}

PORTABLE int softmax_finish(const struct softmax_maths *s, const struct source *in,
                            struct stretch stretch, const struct fold *fold, struct expected *out) {
    int64_t at = stretch.element;
    if (softmax_is_last_pass(s, stretch.pass)) {
        *out = s->backward ? softmax_gradient(s, in, at) : softmax_result(s, in, at);
        return 1;
    }
    double scale = fabs(fold->value) + sqrt(fold->squares);
    struct expected largest = {SOFTMAX_LARGEST, at, fold->large},
                    sum = {SOFTMAX_SUMS, at, fold->value, scale},
                    sum_scale = {SOFTMAX_SUM_SCALES, at, scale};
    out[0] = stretch.pass == 0 && !s->backward ? largest : sum;
    out[1] = sum_scale;
    return s->backward ? 2 : 1;
}

#endif
