/* The CPU's candidates for whatever has the reference of a GEMM. */
#include "device/host/loops.h"
#include "base/integer.h"
#include "operations/gemm/gemm.h"

enum { TILE = 16, STRIP = TILE * TILE };

struct product {
    const struct workload *workload;
    struct gemm_maths g;
    struct source in[MAX_TENSORS];
};

struct number {
    double re, im;
};

/* Term `k` of a row of A, or of a column of B. */
static inline struct number load(const struct product *p, enum gemm_tensor tensor, int64_t side,
                                 int64_t k, int64_t batch) {
    const struct source *source = &p->in[tensor];
    int64_t at = tensor == GEMM_A ? steps_offset(&p->g.a, side, k, batch)
                                  : steps_offset(&p->g.b, k, side, batch);
    if (!p->g.is_complex)
        return (struct number){element_load(source->dtype, source->data, at) *
                                   gemm_scale(&p->g, p->in, tensor == GEMM_A, side, k, batch),
                               0};
    double im = element_load(source->dtype, source->data, 2 * at + 1);
    bool conjugate = tensor == GEMM_A ? p->g.conjugate_a : p->g.conjugate_b;
    return (struct number){element_load(source->dtype, source->data, 2 * at), conjugate ? -im : im};
}

static inline void multiply_add(const struct product *p, struct number *sum, struct number a,
                                struct number b) {
    sum->re += a.re * b.re;
    if (p->g.is_complex) {
        sum->re -= a.im * b.im;
        sum->im += a.re * b.im + a.im * b.re;
    }
}

/* Computes the block of at most `rows` by `columns` results whose corner is `at`. */
static inline void compute_block(const struct product *p, struct gemm_position at, int64_t rows,
                                 int64_t columns) {
    const struct gemm_maths *g = &p->g;
    struct number sums[STRIP], a[STRIP];
    rows = LESSER(rows, g->m - at.row);
    memset(sums, 0, (size_t)(rows * columns) * sizeof *sums);
    for (int64_t k = 0; k < g->k; k++) {
        for (int64_t i = 0; i < rows; i++)
            a[i] = load(p, GEMM_A, at.row + i, k, at.batch);
        for (int64_t j = 0; j < columns; j++) {
            struct number b = load(p, GEMM_B, at.column + j, k, at.batch);
            for (int64_t i = 0; i < rows; i++)
                multiply_add(p, &sums[j * rows + i], a[i], b);
        }
    }
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t i = 0; i < rows; i++) {
            struct fold fold = {sums[j * rows + i].re, sums[j * rows + i].im};
            struct stretch where = {.element =
                                        gemm_element_at(g, at.row + i, at.column + j, at.batch)};
            struct expected results[2];
            loops_store(p->workload, results, gemm_finish(g, p->in, where, &fold, results));
        }
    }
}

static struct gemm_maths maths_of(const struct problem *problem) {
    struct maths maths;
    struct gemm_maths g;
    problem->operation->maths(problem, &maths);
    memcpy(&g, maths.of, sizeof g);
    return g;
}

static inline void by_blocks(const struct workload *workload, int64_t rows, int64_t columns) {
    struct product p = {workload, maths_of(workload->problem)};
    workload_sources(workload, NULL, p.in);
    struct gemm_position at;
    for (at.batch = 0; at.batch < GREATER(p.g.batch, p.g.groups); at.batch++) {
        int64_t end = gemm_columns_end(&p.g, p.in, at.batch);
        at.column = p.g.groups && at.batch ? gemm_columns_end(&p.g, p.in, at.batch - 1) : 0;
        for (; at.column < end; at.column += columns)
            for (at.row = 0; at.row < p.g.m && !device_abandoned(workload->device); at.row += rows)
                compute_block(&p, at, rows, LESSER(columns, end - at.column));
    }
}

static void by_dots(const struct workload *workload) {
    by_blocks(workload, 1, 1);
}

static void by_columns(const struct workload *workload) {
    by_blocks(workload, STRIP, 1);
}

static void by_tiles(const struct workload *workload) {
    by_blocks(workload, TILE, TILE);
}

static const char *refusal(const struct problem *problem) {
    struct gemm_maths g = maths_of(problem);
    return (g.bias || g.activation) && g.is_complex ? "complex types have no epilogue" : NULL;
}

const struct loop gemm_loops[] = {
    {"dots", "one dot product for each result", by_dots, refusal},
    {"columns", "adds scaled columns of A to a column of the result", by_columns, refusal},
    {"tiles", "square tiles of the result, each operand loaded once a tile", by_tiles, refusal},
    {0},
};
