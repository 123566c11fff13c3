/* The reference for D = epilogue(alpha * op(A) op(B) + beta * C), column-major. A and B may have
 * scales, and the columns may fall into groups that have an A each. */
#ifndef KERNRANK_OPERATIONS_GEMM_REFERENCE_H
#define KERNRANK_OPERATIONS_GEMM_REFERENCE_H

#include "problem/maths/reference.h"

enum gemm_tensor {
    GEMM_A,
    GEMM_B,
    GEMM_C,
    GEMM_D,
    GEMM_BIAS,
    GEMM_SLOPES,
    GEMM_ENDS, /* of the groups */
    GEMM_A_SCALES,
    GEMM_B_SCALES
};
enum scaling { SCALING_TENSOR, SCALING_ROW, SCALING_BLOCK };
enum { SCALE_BLOCK = 128 }; /* the rows of A, and the terms of a sum, that share a block's scale */
enum activation { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_GELU, ACTIVATION_PRELU };
enum { REFERENCE_TILE = 64 }; /* the side of a tile of kr_reference_tiles */

/* Distances between neighbours of a matrix as the formula uses it, in elements. */
struct steps {
    int64_t row, column, batch;
};

struct gemm_maths {
    int64_t m, n, k, batch;
    int64_t groups; /* if not 0, the batch is 1, and A's batch steps lead from group to group */
    struct steps a, b, d, slopes, a_scales, b_scales;
    double alpha, beta; /* alpha includes the scales of whole tensors */
    int activation, scaling;
    bool is_complex, conjugate_a, conjugate_b, bias;
};

struct gemm_position {
    int64_t row, column, batch;
};

/* The first group that ends after the column, or the number of groups if there is none. */
PORTABLE int64_t gemm_group_of(const struct gemm_maths *g, const struct source *in,
                               int64_t column) {
    int64_t low = 0, high = g->groups;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (source_at(&in[GEMM_ENDS], middle) > (double)column)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Where there are groups, `batch` is the column's group. */
PORTABLE struct gemm_position gemm_position_of(const struct gemm_maths *g, const struct source *in,
                                               int64_t element) {
    struct gemm_position at = {element % g->m, element / g->m % g->n, element / g->m / g->n};
    if (g->groups)
        at.batch = gemm_group_of(g, in, at.column);
    return at;
}

PORTABLE int64_t gemm_element_at(const struct gemm_maths *g, int64_t row, int64_t column,
                                 int64_t batch) {
    return ((g->groups ? 0 : batch) * g->n + column) * g->m + row;
}

/* Whether this `batch` of a position stands for the columns past the last group. */
PORTABLE bool gemm_is_spare(const struct gemm_maths *g, int64_t batch) {
    return g->groups && batch == g->groups;
}

/* The column after the last one that has this `batch`. A part of a larger problem has its ends. */
PORTABLE int64_t gemm_columns_end(const struct gemm_maths *g, const struct source *in,
                                  int64_t batch) {
    int64_t end = batch < g->groups ? (int64_t)source_at(&in[GEMM_ENDS], batch) : g->n;
    return end < g->n ? end : g->n;
}

PORTABLE int64_t steps_offset(const struct steps *steps, int64_t row, int64_t column,
                              int64_t batch) {
    return row * steps->row + column * steps->column + batch * steps->batch;
}

/* The scale of term `p` of a row of A, or of a column of B. */
PORTABLE double gemm_scale(const struct gemm_maths *g, const struct source *in, bool is_a,
                           int64_t side, int64_t p, int64_t batch) {
    if (g->scaling == SCALING_TENSOR)
        return 1;
    if (!is_a)
        return source_at(&in[GEMM_B_SCALES],
                         steps_offset(&g->b_scales, p / SCALE_BLOCK, side, batch));
    int64_t row = g->scaling == SCALING_BLOCK ? side / SCALE_BLOCK : side;
    return source_at(&in[GEMM_A_SCALES], steps_offset(&g->a_scales, row, p / SCALE_BLOCK, batch));
}

PORTABLE struct fold gemm_fold(const struct gemm_maths *g, const struct source *in,
                               struct stretch stretch) {
    struct fold fold = {0, 0, 0, -1};
    struct gemm_position at = gemm_position_of(g, in, stretch.element);
    for (int64_t p = stretch.first; p < g->k && !gemm_is_spare(g, at.batch); p += stretch.step) {
        int64_t a = steps_offset(&g->a, at.row, p, at.batch);
        int64_t b = steps_offset(&g->b, p, at.column, at.batch);
        if (!g->is_complex) {
            double term = source_at(&in[GEMM_A], a) * source_at(&in[GEMM_B], b) *
                          gemm_scale(g, in, true, at.row, p, at.batch) *
                          gemm_scale(g, in, false, at.column, p, at.batch);
            fold.value += term;
            fold.squares += term * term;
            continue;
        }
        double ar = source_at(&in[GEMM_A], 2 * a), br = source_at(&in[GEMM_B], 2 * b);
        double ai = source_at(&in[GEMM_A], 2 * a + 1) * (g->conjugate_a ? -1 : 1);
        double bi = source_at(&in[GEMM_B], 2 * b + 1) * (g->conjugate_b ? -1 : 1);
        fold.value += ar * br - ai * bi;
        fold.imaginary += ar * bi + ai * br;
        fold.squares += (ar * ar + ai * ai) * (br * br + bi * bi);
    }
    return fold;
}

/* The tanh form, which is what cuBLASLt computes. */
PORTABLE double gelu(double x) {
    return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
}

PORTABLE int gemm_finish(const struct gemm_maths *g, const struct source *in,
                         struct stretch stretch, const struct fold *fold, struct expected *out) {
    struct gemm_position at = gemm_position_of(g, in, stretch.element);
    int parts = g->is_complex ? 2 : 1;
    for (int part = 0; part < parts; part++) {
        int64_t offset = parts * steps_offset(&g->d, at.row, at.column, at.batch) + part;
        double product = g->alpha * (part ? fold->imaginary : fold->value);
        double prior = g->beta != 0 ? g->beta * source_at(&in[GEMM_C], offset) : 0;
        double bias = g->bias ? source_at(&in[GEMM_BIAS], at.row) : 0;
        double value = product + prior + bias;
        double scale =
            fabs(g->alpha) * sqrt(fold->squares) + fabs(product) + fabs(prior) + fabs(bias);
        bool undefined = g->activation == ACTIVATION_RELU ? value != value
                                                          : g->activation == ACTIVATION_GELU &&
                                                                !(fabs(value) < (double)INFINITY);
        if (g->activation == ACTIVATION_RELU && value < 0)
            value = 0;
        if (g->activation == ACTIVATION_GELU)
            value = gelu(value);
        if (g->activation == ACTIVATION_PRELU) {
            int64_t slope_at = steps_offset(&g->slopes, at.row, at.column, at.batch);
            double slope = source_at(&in[GEMM_SLOPES], slope_at);
            value = value > 0 ? value : value * slope;
            scale *= fmax(1, fabs(slope));
        }
        struct expected expected = {GEMM_D, offset, value, scale,
                                    undefined || gemm_is_spare(g, at.batch)};
        out[part] = expected;
    }
    return parts;
}

#endif
