/* The reference for RMSNorm and LayerNorm. With x for a row, g for diff_dst times the weights, and
 * means that count as 0 in RMSNorm:
 *
 *     normal = (x - mean(x)) * rstd        dst = normal * weights + bias
 *     diff_src = (g - mean(g) - normal * mean(g * normal)) * rstd */
#ifndef KERNRANK_OPERATIONS_NORM_REFERENCE_H
#define KERNRANK_OPERATIONS_NORM_REFERENCE_H

#include "problem/maths/reference.h"

enum norm_tensor {
    NORM_SRC,
    NORM_WEIGHTS,
    NORM_BIAS,
    NORM_RESIDUAL,
    NORM_DIFF_DST,
    NORM_DST,
    NORM_SUM,
    NORM_DIFF_SRC,
    NORM_DIFF_WEIGHTS,
    NORM_DIFF_BIAS
};

enum norm_pass { NORM_PASS_MEANS, NORM_PASS_VARIANCES, NORM_PASS_ELEMENTS, NORM_PASS_COLUMNS };

/* What the first two passes keep of each row. */
enum norm_statistic {
    NORM_MEAN,
    NORM_G_MEAN,
    NORM_G_RMS, /* bounds the other two means of g */
    NORM_RSTD,
    NORM_G_NORMAL_MEAN,
    NORM_STATISTICS
};

struct norm_maths {
    int64_t rows, columns;
    double eps;
    double sum_rounding; /* the rounding of src + residual, in units of the tolerance `scaled` */
    int dtype;
    bool centers, backward, residual;
};

/* The statistics take a slot of the other direction. */
PORTABLE int norm_statistics_slot(const struct norm_maths *n) {
    return n->backward ? NORM_DST : NORM_DIFF_DST;
}

PORTABLE double norm_statistic(const struct norm_maths *n, const struct source *in, int64_t row,
                               int which) {
    return source_at(&in[norm_statistics_slot(n)], row * NORM_STATISTICS + which);
}

PORTABLE double norm_x(const struct norm_maths *n, const struct source *in, int64_t at) {
    double x = source_at(&in[NORM_SRC], at);
    return n->residual && !n->backward
               ? element_round(n->dtype, x + source_at(&in[NORM_RESIDUAL], at))
               : x;
}

PORTABLE double norm_g(const struct norm_maths *n, const struct source *in, int64_t at,
                       int64_t column) {
    return n->backward ? source_at(&in[NORM_DIFF_DST], at) * source_at(&in[NORM_WEIGHTS], column)
                       : 0;
}

/* The normal, with its scale. The error of a mean in f32 grows with the mean itself. */
PORTABLE struct expected norm_normal(const struct norm_maths *n, const struct source *in,
                                     int64_t row, int64_t at) {
    double mean = norm_statistic(n, in, row, NORM_MEAN),
           rstd = norm_statistic(n, in, row, NORM_RSTD);
    struct expected normal = {0, at, (norm_x(n, in, at) - mean) * rstd};
    normal.scale = fabs(normal.value) + (n->centers ? 1 + fabs(mean) * rstd / 4 : 0);
    normal.undefined = rstd == (double)INFINITY; /* a constant row, and no eps */
    return normal;
}

/* A fold has two sums, in `value` and `imaginary`. The squares of their terms' scales are in
 * `squares` and `large`. */
PORTABLE void norm_merge(const struct norm_maths *n, struct fold *into, const struct fold *other) {
    (void)n;
    into->value += other->value;
    into->imaginary += other->imaginary;
    into->squares += other->squares;
    into->large += other->large;
}

PORTABLE struct fold norm_term(const struct norm_maths *n, const struct source *in, int pass,
                               int64_t row, int64_t column) {
    int64_t at = row * n->columns + column;
    if (pass == NORM_PASS_COLUMNS) {
        struct expected normal = norm_normal(n, in, row, at);
        double dy = source_at(&in[NORM_DIFF_DST], at), scale = dy * normal.scale;
        struct fold term = {dy * normal.value, dy, scale * scale, 0, dy * dy};
        return term;
    }
    double x = norm_x(n, in, at), g = norm_g(n, in, at, column);
    if (pass == NORM_PASS_VARIANCES) {
        double deviation = x - norm_statistic(n, in, row, NORM_MEAN);
        x = deviation * deviation;
        g *= deviation;
    }
    struct fold term = {x, g, x * x, 0, g * g};
    return term;
}

PORTABLE struct fold norm_fold(const struct norm_maths *n, const struct source *in,
                               struct stretch stretch) {
    struct fold fold = {0};
    bool down = stretch.pass == NORM_PASS_COLUMNS;
    int64_t terms = down ? n->rows : stretch.pass == NORM_PASS_ELEMENTS ? 0 : n->columns;
    for (int64_t i = stretch.first; i < terms; i += stretch.step) {
        struct fold term =
            norm_term(n, in, stretch.pass, down ? i : stretch.element, down ? stretch.element : i);
        norm_merge(n, &fold, &term);
    }
    return fold;
}

PORTABLE int norm_finish_row(const struct norm_maths *n, struct stretch stretch,
                             const struct fold *fold, struct expected *out) {
    int slot = norm_statistics_slot(n);
    int64_t at = stretch.element * NORM_STATISTICS;
    double count = (double)n->columns, g_rms = sqrt(fold->large / count);
    if (stretch.pass == NORM_PASS_VARIANCES) {
        double rstd = 1 / sqrt(fold->value / count + n->eps);
        struct expected inverse = {slot, at + NORM_RSTD, rstd},
                        product = {slot, at + NORM_G_NORMAL_MEAN, fold->imaginary / count * rstd,
                                   g_rms * rstd};
        out[0] = inverse;
        out[1] = product;
        return 2;
    }
    struct expected mean = {slot, at + NORM_MEAN, n->centers ? fold->value / count : 0,
                            sqrt(fold->squares / count)},
                    g_mean = {slot, at + NORM_G_MEAN, n->centers ? fold->imaginary / count : 0,
                              g_rms},
                    bound = {slot, at + NORM_G_RMS, g_rms};
    out[0] = mean;
    out[1] = g_mean;
    out[2] = bound;
    return 3;
}

/* A kernel may also normalise src + residual as it was before it was rounded. */
PORTABLE int norm_finish_forward(const struct norm_maths *n, const struct source *in, int64_t at,
                                 struct expected *out) {
    int64_t row = at / n->columns, column = at % n->columns;
    struct expected normal = norm_normal(n, in, row, at);
    double weight = source_at(&in[NORM_WEIGHTS], column),
           bias = n->centers ? source_at(&in[NORM_BIAS], column) : 0;
    struct expected dst = {NORM_DST, at, normal.value * weight + bias,
                           normal.scale * (1 + n->sum_rounding) * fabs(weight) + fabs(bias),
                           normal.undefined},
                    sum = {NORM_SUM, at, norm_x(n, in, at)};
    out[0] = dst;
    out[1] = sum;
    return n->residual ? 2 : 1;
}

PORTABLE struct expected norm_gradient(const struct norm_maths *n, const struct source *in,
                                       int64_t at) {
    int64_t row = at / n->columns;
    struct expected normal = norm_normal(n, in, row, at);
    double g = norm_g(n, in, at, at % n->columns), rstd = norm_statistic(n, in, row, NORM_RSTD);
    double explained = norm_statistic(n, in, row, NORM_G_MEAN) +
                       normal.value * norm_statistic(n, in, row, NORM_G_NORMAL_MEAN);
    double bound = norm_statistic(n, in, row, NORM_G_RMS) * normal.scale * (2 + fabs(normal.value));
    double added = n->residual ? source_at(&in[NORM_RESIDUAL], at) : 0;
    struct expected diff_src = {NORM_DIFF_SRC, at, (g - explained) * rstd + added,
                                (fabs(g) + bound) * rstd + fabs(added), normal.undefined};
    return diff_src;
}

PORTABLE int norm_finish(const struct norm_maths *n, const struct source *in,
                         struct stretch stretch, const struct fold *fold, struct expected *out) {
    int64_t at = stretch.element;
    if (stretch.pass < NORM_PASS_ELEMENTS)
        return norm_finish_row(n, stretch, fold, out);
    if (!n->backward)
        return norm_finish_forward(n, in, at, out);
    if (stretch.pass == NORM_PASS_ELEMENTS) {
        *out = norm_gradient(n, in, at);
        return 1;
    }
    struct expected weights = {NORM_DIFF_WEIGHTS, at, fold->value,
                               fabs(fold->value) + sqrt(fold->squares),
                               n->eps == 0 && fold->value != fold->value},
                    bias = {NORM_DIFF_BIAS, at, fold->imaginary,
                            fabs(fold->imaginary) + sqrt(fold->large)};
    out[0] = weights;
    out[1] = bias;
    return n->centers ? 2 : 1;
}

#endif
