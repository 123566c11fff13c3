/* The consuming warpgroups' loop over a tile's stages. It sets the sums of the first `Width` of
 * the tile's COLUMNS, and leaves the others as they are. */
#ifndef KERNRANK_HOPPER_PRODUCTS_CUH
#define KERNRANK_HOPPER_PRODUCTS_CUH

#include <kernrank/wgmma.cuh>

#include "operations/gemm/kernels/hopper/scales.cuh"

constexpr int steps = 4; /* in a stage, as wgmma takes 32 bytes of terms */

KR_DEVICE kr_wgmma_tile describe_stage(const char *memory) {
    constexpr int panel_bytes = 128 * STAGE_K, eight_lines = 128 * 8;
    return kr_wgmma_describe(memory, 128, panel_bytes, eight_lines);
}

/* The terms of that step, of the operand's lines from `line`. */
template <class Operand> KR_DEVICE kr_wgmma_tile terms_of(kr_wgmma_tile stage, int line, int step) {
    return stage + 128 * (Operand::first_line + line) +
           step * (Operand::runs_along_k ? 32 : 128 * 16);
}

#if IS_FP8
typedef kr_if<FLIP, kr_b_t, kr_a_t> row_t;
typedef kr_if<FLIP, kr_a_t, kr_b_t> column_t;
#define PRODUCT(width) KR_WGMMA_FP8(width, row_t, column_t, sums, keeps, rows, columns)
#else
#define PRODUCT(width)                                                              \
    KR_WGMMA(width, kr_a_t, sums, keeps, rows, !row_operand::runs_along_k, columns, \
             !column_operand::runs_along_k)
#endif

/* The width is part of the instruction's text, so each one that is used needs this. */
#define DEFINE_PRODUCT(width)                                                             \
    KR_DEVICE void start_product(float(&sums)[width / 2], bool keeps, kr_wgmma_tile rows, \
                                 kr_wgmma_tile columns) {                                 \
        PRODUCT(width);                                                                   \
    }

DEFINE_PRODUCT(COLUMNS)

template <int Width> using narrow_sums = float[Width / 2];

template <int Width> KR_DEVICE narrow_sums<Width> &first_columns(slab_sums &sums) {
    return reinterpret_cast<narrow_sums<Width> &>(sums);
}

template <int Width>
KR_DEVICE void start_products(ring_cursor cursor, int first_line, bool keeps, tile_sums &sums) {
#if ROWS_IN_REGISTERS
    int lane = threadIdx.x % 32;
    unsigned words[SLABS][steps][4];
    UNROLLED(slab, SLABS)
        UNROLLED(i, 4 * steps)
            words[slab][i / 4][i % 4] = __float_as_uint(
                value_at<row_operand>(cursor.memory, first_row_of_warp(slab) + lane / 4 + i % 2 * 8,
                                      lane % 4 + i / 2 * 4));
#endif
    kr_wgmma_tile stage = describe_stage(shared_memory) + cursor.stage * STAGE_BYTES;
    kr_wgmma_begin();
    UNROLLED(step, steps)
        UNROLLED(slab, SLABS) {
            kr_wgmma_tile columns = terms_of<column_operand>(stage, 0, step);
#if ROWS_IN_REGISTERS
            KR_WGMMA_FROM_REGISTERS(COLUMNS, kr_a_t, sums[slab], keeps || step > 0,
                                    words[slab][step], columns, false);
#else
            start_product(first_columns<Width>(sums[slab]), keeps || step > 0,
                          terms_of<row_operand>(stage, first_line + 64 * slab, step), columns);
#endif
        }
    kr_wgmma_commit();
}

/* A lone warpgroup starts the products of the next stage before it waits for those of one. */
template <int Width>
KR_DEVICE void multiply_in_place(tile at, int first_line, ring_cursor &cursor, tile_sums &sums) {
    constexpr bool runs_ahead = CONSUMERS == 1 && !ROWS_IN_REGISTERS;
    int k = at.first_k;
    stage_barriers *previous = cursor.barriers;
#pragma unroll 1
    do {
        kr_barrier_wait(&cursor.barriers->full, cursor.parity);
        start_products<Width>(cursor, first_line, k > at.first_k, sums);
        kr_wgmma_wait<runs_ahead>();
        if (!runs_ahead)
            release_stage(cursor.barriers, at, k);
        else if (k > at.first_k)
            release_stage(previous, at, k - STAGE_K);
        previous = cursor.barriers;
        cursor.advance();
    } while ((k += STAGE_K) < at.end_k);
    if (runs_ahead) {
        kr_wgmma_wait();
        release_stage(previous, at, k - STAGE_K);
    }
    UNROLLED(slab, SLABS)
        kr_wgmma_hold(first_columns<Width>(sums[slab]));
}

/* The tensor cores sum one stage of one slab, and that is scaled and added to the totals in
 * ordinary registers. One warpgroup adds while another's products run, and has little time to spare
 * for that. So it waits for the next stage during its own products, and reads the next factors then
 * too if they are few. */
template <int Width>
KR_DEVICE void multiply_and_promote(tile at, int first_line, ring_cursor &cursor,
                                    tile_sums &totals) {
    constexpr bool reads_ahead = HAS_BLOCK_SCALES && FLIP && COLUMNS <= 2 * SCALE_ROWS;
    UNROLLED(i, SLABS * Width / 2)
        totals[i % SLABS][i / SLABS] = 0;
    int k = at.first_k;
    narrow_sums<Width> next_factors;
    kr_barrier_wait(&cursor.barriers->full, cursor.parity);
    if constexpr (reads_ahead)
        read_factors(cursor.memory, 0, next_factors);
#pragma unroll 1
    do {
        stage_barriers *barriers = cursor.barriers;
        UNROLLED(slab, SLABS) {
            narrow_sums<Width> sums, factors;
            kr_wgmma_tile stage = describe_stage(cursor.memory);
            kr_wgmma_begin();
            UNROLLED(step, steps)
                start_product(sums, step > 0,
                              terms_of<row_operand>(stage, first_line + 64 * slab, step),
                              terms_of<column_operand>(stage, 0, step));
            kr_wgmma_commit();
            if constexpr (reads_ahead)
                UNROLLED(i, Width / 2)
                    factors[i] = next_factors[i];
            else if constexpr (HAS_BLOCK_SCALES)
                read_factors(cursor.memory, slab, factors);
            bool ends_stage = slab == SLABS - 1, has_next = !ends_stage || k + STAGE_K < at.end_k;
            if (ends_stage)
                cursor.advance();
            if (ends_stage && has_next)
                kr_barrier_wait(&cursor.barriers->full, cursor.parity);
            if (reads_ahead && has_next)
                read_factors(cursor.memory, (slab + 1) % SLABS, next_factors);
            kr_wgmma_wait();
            kr_wgmma_hold(sums);
            if (ends_stage)
                release_stage(barriers, at, k);
            UNROLLED(i, Width / 2)
                totals[slab][i] += (HAS_BLOCK_SCALES ? factors[i] : 1) * sums[i];
        }
    } while ((k += STAGE_K) < at.end_k);
}

/* first_row_of_slab(0), in a form that the compiler knows to be equal across the warp. */
KR_DEVICE int first_line_of_warpgroup() {
    return kr_warp() / 4 * SLABS * 64;
}

template <int Width>
KR_DEVICE void multiply_tile(tile at, int first_line, ring_cursor &cursor, tile_sums &sums) {
    if constexpr (PROMOTES)
        multiply_and_promote<Width>(at, first_line, cursor, sums);
    else
        multiply_in_place<Width>(at, first_line, cursor, sums);
}

#endif
