/* Applies the scales of fp8 operands to a tile's sums. */
#ifndef KERNRANK_HOPPER_SCALES_CUH
#define KERNRANK_HOPPER_SCALES_CUH

#include "operations/gemm/kernels/hopper/results.cuh"
#include "operations/gemm/kernels/operand_scales.cuh"

/* ---- Block scales follow the operands in each stage: one for each of B's TILE_N columns, and then
 * one for each SCALE_ROWS rows of A. ---- */

KR_DEVICE float *scales_in(char *stage) {
    return (float *)(stage + 128 * (A_LINES + B_LINES));
}

/* A whole warp calls it, and counts as 32 arrivals towards `full`. The layout and the alignment of
 * the scales are free. Many copies would slow the products down, so B's scales for a wide tile go
 * in one bulk copy if they can. The last lane, which never has one of A's, starts that. */
KR_DEVICE void copy_scales(operand_scales scales, tile at, int k, ring_cursor cursor) {
    int lane = threadIdx.x % 32, bytes = 4 * min(at.end_n - at.n, TILE_N);
    const float *first = scales.of_b(at.n, k, at.batch);
    float *to = scales_in(cursor.memory);
    bool is_bulk = TILE_N > 128 && scales.sizes.b_scale_column_step == 1 && bytes > 0 &&
                   ((size_t)first | bytes) % 16 == 0;
    if (is_bulk && lane == 31) {
        kr_barrier_expect(&cursor.barriers->full, bytes);
        kr_tma_load(to, first, bytes, &cursor.barriers->full);
    }
    if (!is_bulk)
        UNROLLED(i, (TILE_N + 31) / 32)
            if (int column = 32 * i + lane; column < TILE_N)
                copy_scale(to + column, scales.of_b(at.n + column, k, at.batch));
    if (lane < TILE_M / SCALE_ROWS)
        copy_scale(to + TILE_N + lane, scales.of_a(at.m + lane * SCALE_ROWS, k, at.batch));
    if (!is_bulk || lane < 31)
        kr_barrier_arrive_after_copies(&cursor.barriers->full);
}

/* What each of a lane's sums of one stage is multiplied by. Many are equal, and the compiler keeps
 * one of each: two for each SCALE_ROWS columns with FLIP, and otherwise two for each 8. */
template <int Count> KR_DEVICE void read_factors(char *stage, int slab, float (&factors)[Count]) {
    const float *of_b = scales_in(stage), *of_a = of_b + TILE_N;
    int first_row =
        ROWS < 64 ? min(first_row_of_warp(0), (ROWS - 1) / 16 * 16) : first_row_of_warp(slab);
    UNROLLED(i, Count) {
        auto [row, column] = place_of_sum(first_place_of_lane({first_row, 0}), i);
        /* Only a tile that ends within a warp's 16 rows can read past its scales. */
        if (ROWS % 16)
            row = min(row, ROWS - 1);
        int row_of_a = FLIP ? i / 4 * 8 : SCALE_ROWS > 8 ? first_row : row;
        factors[i] = of_a[row_of_a / SCALE_ROWS] * of_b[FLIP ? row : column];
    }
}

/* ---- Row scales are applied once, to the whole sums. ---- */

/* Asked for when they are needed, they would add a trip to memory. */
KR_DEVICE void prefetch_row_scales(operand_scales scales, tile at) {
    int first = threadIdx.x % 32 * 8;
    if (threadIdx.x < 64 && first < (threadIdx.x < 32 ? TILE_M : TILE_N))
        prefetch_into_l1(threadIdx.x < 32 ? scales.of_a(at.m + first, 0, at.batch)
                                          : scales.of_b(at.n + first, 0, at.batch));
}

KR_DEVICE void apply_row_scales(operand_scales scales, tile at, tile_sums &sums) {
    UNROLLED(slab, SLABS)
        UNROLLED(i, COLUMNS / 2) {
            auto [row, column] = place_in_slab(slab, i);
            sums[slab][i] *= __ldg(scales.of_a(at.m + (FLIP ? column : row), 0, at.batch)) *
                             __ldg(scales.of_b(at.n + (FLIP ? row : column), 0, at.batch));
        }
}

#endif
