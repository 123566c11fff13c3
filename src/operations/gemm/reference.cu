#include "operations/gemm/reference.h"

#define MATHS gemm_maths
#define FOLD gemm_fold
#define FINISH gemm_finish
#include "device/cuda/support/passes.cuh"

/* The same sums as gemm_fold, a tile of results to a block, for problems too large to do without
 * reusing the operands. */
enum { DEPTH = 16, SIDE = 16, EACH = REFERENCE_TILE / SIDE };

struct panel {
    double re[DEPTH][REFERENCE_TILE + 1], im[DEPTH][REFERENCE_TILE + 1];
};

/* Loads `side` (rows of A or columns of B) from `first`, and k from `depth`; 0 beyond the edges. */
static __device__ __noinline__ void load_panel(panel *to, const gemm_maths *g, const source *in,
                                               bool is_a, int64_t batch, int64_t first,
                                               int64_t depth) {
    const source *from = &in[is_a ? GEMM_A : GEMM_B];
    const steps *step = is_a ? &g->a : &g->b;
    int64_t side_step = is_a ? step->row : step->column,
            depth_step = is_a ? step->column : step->row;
    double sign = (is_a ? g->conjugate_a : g->conjugate_b) ? -1 : 1;
    for (int i = threadIdx.x; i < DEPTH * REFERENCE_TILE; i += blockDim.x) {
        int side = side_step == 1 ? i % REFERENCE_TILE : i / DEPTH,
            p = side_step == 1 ? i / REFERENCE_TILE : i % DEPTH;
        bool inside = first + side < (is_a ? g->m : g->n) && depth + p < g->k;
        int64_t at = (first + side) * side_step + (depth + p) * depth_step + batch * step->batch;
        to->re[p][side] = inside ? source_at(from, g->is_complex ? 2 * at : at) *
                                       gemm_scale(g, in, is_a, first + side, depth + p, batch)
                                 : 0;
        if (g->is_complex)
            to->im[p][side] = inside ? sign * source_at(from, 2 * at + 1) : 0;
    }
}

/* Stores only the columns before `end`. */
template <bool Complex>
static __device__ void fold_tile(const gemm_maths *g, const pass_arguments *job, panel *a, panel *b,
                                 gemm_position corner, int64_t end) {
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    double re[EACH * EACH] = {}, im[EACH * EACH] = {}, squares[EACH * EACH] = {};
    for (int64_t depth = 0; depth < g->k && !gemm_is_spare(g, corner.batch); depth += DEPTH) {
        __syncthreads();
        load_panel(a, g, job->inputs, true, corner.batch, corner.row, depth);
        load_panel(b, g, job->inputs, false, corner.batch, corner.column, depth);
        __syncthreads();
#pragma unroll 1
        for (int p = 0; p < DEPTH; p++) {
#pragma unroll
            for (int e = 0; e < EACH * EACH; e++) {
                int i = x + e % EACH * SIDE, j = y + e / EACH * SIDE;
                double ar = a->re[p][i], br = b->re[p][j];
                re[e] += ar * br;
                if constexpr (Complex) {
                    double ai = a->im[p][i], bi = b->im[p][j];
                    re[e] -= ai * bi;
                    im[e] += ar * bi + ai * br;
                    squares[e] += (ar * ar + ai * ai) * (br * br + bi * bi);
                } else {
                    squares[e] += (ar * ar) * (br * br);
                }
            }
        }
    }
#pragma unroll
    for (int e = 0; e < EACH * EACH; e++) {
        int64_t row = corner.row + x + e % EACH * SIDE,
                column = corner.column + y + e / EACH * SIDE;
        if (row < g->m && column < end)
            store_element(g, job, gemm_element_at(g, row, column, corner.batch),
                          fold{re[e], im[e], squares[e], -1});
    }
}

extern "C" __global__ void __launch_bounds__(SIDE *SIDE)
    kr_reference_tiles(BY_VALUE gemm_maths g, BY_VALUE pass_arguments job) {
    __shared__ panel a, b;
    int64_t down = (g.m + REFERENCE_TILE - 1) / REFERENCE_TILE,
            across = (g.n + REFERENCE_TILE - 1) / REFERENCE_TILE;
    for (int64_t tile = blockIdx.x; tile < down * across * g.batch; tile += gridDim.x) {
        gemm_position corner = {tile % down * REFERENCE_TILE, tile / down % across * REFERENCE_TILE,
                                tile / down / across};
        /* A tile is done once for each group that has columns in it. */
        for (int64_t last = min(corner.column + REFERENCE_TILE, g.n), end; corner.column < last;
             corner.column = end) {
            if (g.groups)
                corner.batch = gemm_group_of(&g, job.inputs, corner.column);
            end = min(last, gemm_columns_end(&g, job.inputs, corner.batch));
            if (g.is_complex)
                fold_tile<true>(&g, &job, &a, &b, corner, end);
            else
                fold_tile<false>(&g, &job, &a, &b, corner, end);
        }
    }
}
