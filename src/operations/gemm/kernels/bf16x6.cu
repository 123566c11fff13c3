/* f32 GEMMs on Hopper's tensor cores, at least as accurately as on the f32 units.
 *
 * Each value is split into three bf16 pieces whose sum is exactly the value, and the six largest of
 * their nine products are added up. Tensor cores truncate as they add, so they only sum one stage
 * of 32 terms, smallest products first, and that sum is added to the total in ordinary registers.
 *
 * TMA fills a ring with the operands as they are. The consuming warpgroups split wgmma's row
 * operand in their registers, and three helper warps split the other into the stage. */
//kr op gemm
//kr arch sm_90a
//kr varies m, n, k, batch, steps
//kr trait emulated
//kr applies KR_A_TYPE == KR_F32 && !KR_COMPLEX && !KR_SHORTCUT && KR_MATH != KR_MATH_PEDANTIC \
//kr     "it is for f32, where tensor cores are allowed"
//kr applies min(sizes.a_align, sizes.b_align) >= 16 "A and B must be aligned to 16 bytes"
//kr applies max(max(KR_M, KR_N), KR_K) < 1 << 30 "a side is too long"
/* In a shorter sum the f32 units round too seldom to be less accurate. */
//kr applies sizes.k >= 128 "k must be at least 128"

/* The hardware's limits. */
//kr let MAX_CLUSTER_BLOCKS = 8

//kr let STAGE_K = 32
//kr let A_ALONG_K = KR_TA != 0
//kr let B_ALONG_K = KR_TB == 0
//kr let CLUSTER_M = 1
//kr let CLUSTER_N = 1

//kr tune FLIP = 0, 1
//kr let ALL_COLUMNS = FLIP ? KR_M : KR_N
//kr tune ROWS = 128, 256
//kr require ROWS < (FLIP ? KR_N : KR_M) + 128
//kr let CONSUMERS = 2
//kr let SLABS = ROWS / 128
/* Of the widths that give the same number of tiles, only the narrowest is tried. */
//kr tune COLUMNS = 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, \
//kr     152, 160, 168, 176, 184, 192
//kr require COLUMNS == round_up(ceil_div(ALL_COLUMNS, ceil_div(ALL_COLUMNS, COLUMNS)), 8) || \
//kr     COLUMNS % 32 == 0 && COLUMNS < ALL_COLUMNS && (FLIP ? varies(m) : varies(n))

/* A consuming thread holds its totals, one slab's sums of a stage, and that slab's pieces. */
//kr let LAUNCH_REGISTERS = 168
//kr let CONSUMER_REGISTERS = 232
//kr let HELPER_REGISTERS = 40
//kr require (SLABS + 1) * COLUMNS / 2 + 40 <= CONSUMER_REGISTERS
/* cuBLAS splits k many ways where the result is small, which makes it more accurate. So small tiles
 * use their spare registers to compensate for rounding, and only they take such a problem. */
//kr let COMPENSATES = SLABS == 1 && COLUMNS <= 128
//kr require COMPENSATES || sizes.m * sizes.n * sizes.batch >= 1 << 20

//kr let TILE_M = FLIP ? COLUMNS : ROWS
//kr let TILE_N = FLIP ? ROWS : COLUMNS
//kr let ITEMS_M = ceil_div(sizes.m, TILE_M)
//kr let ITEMS_N = ceil_div(sizes.n, TILE_N)
//kr let ITEMS = sizes.items_m * sizes.items_n * sizes.batch
//kr require ITEMS < 1 << 30
/* Items that run at the same time should share the larger operand. */
//kr let BAND = KR_M > KR_N || ITEMS_M > 16 ? 16 : 1
//kr let A_LINES = round_up(TILE_M, A_ALONG_K ? 8 : STAGE_K)
//kr let B_LINES = round_up(TILE_N, B_ALONG_K ? 8 : STAGE_K)
//kr let PIECE_BYTES = 64 * (FLIP ? A_LINES : B_LINES)
//kr let STAGE_BYTES = round_up(128 * (A_LINES + B_LINES) + 3 * PIECE_BYTES, 1024)

//kr tune SPLIT = 1, 2, 3, 4, 6, 8
//kr let CLUSTER = SPLIT
//kr let K_STAGES = ceil_div(ceil_div(KR_K, STAGE_K), SPLIT)
//kr require SPLIT == 1 || K_STAGES > 1 && ITEMS * SPLIT <= 4 * KR_SMS
//kr let CLUSTERS = SPLIT > 1 ? ITEMS : min(ITEMS, KR_SMS)
//kr let IS_PERSISTENT = CLUSTERS < ITEMS
//kr let BARRIER_BYTES = 1024
//kr let STAGES = (KR_SHARED_BYTES - BARRIER_BYTES) / STAGE_BYTES
/* The partial sums of a split k reuse the ring. */
//kr let RECEIVED_AT = 0
//kr let SHARED = STAGES * STAGE_BYTES + BARRIER_BYTES

/* The search begins where this estimate of the time, in cycles, is least. Its rates are empirical.
 * Clusters of over two blocks leave some multiprocessors of each GPC without one. */
//kr let WAVES = ceil_div(ITEMS * SPLIT, SPLIT > 2 ? KR_SMS * 10 / 11 : KR_SMS)
//kr let STAGE_CYCLES = SLABS * max(12 * COLUMNS + 60, 700) + (COMPENSATES ? 6 : 4) * COLUMNS
//kr let RESULT_CYCLES = SPLIT > 1 ? 4000 + ROWS * COLUMNS / 5 : ROWS * COLUMNS / 8
//kr prefer -WAVES * (K_STAGES * STAGE_CYCLES + RESULT_CYCLES) * (FLIP ? 104 : 100)

//kr map A_TILES a element(4) swizzle(128) promote(128) \
//kr     sizes(A_ALONG_K ? sizes.k : sizes.m, A_ALONG_K ? sizes.m : sizes.k, \
//kr         sizes.a_batch_step ? sizes.batch : 1) \
//kr     steps(A_ALONG_K ? sizes.a_row_step : sizes.a_column_step, sizes.a_batch_step) \
//kr     box(STAGE_K, A_ALONG_K ? A_LINES : STAGE_K, 1)
//kr map B_TILES b element(4) swizzle(128) promote(128) \
//kr     sizes(B_ALONG_K ? sizes.k : sizes.n, B_ALONG_K ? sizes.n : sizes.k, \
//kr         sizes.b_batch_step ? sizes.batch : 1) \
//kr     steps(B_ALONG_K ? sizes.b_column_step : sizes.b_row_step, sizes.b_batch_step) \
//kr     box(STAGE_K, B_ALONG_K ? B_LINES : STAGE_K, 1)
//kr launch bf16x6 grid(min(sizes.items, CLUSTERS) * SPLIT) block(384) shared(SHARED) \
//kr     cluster(SPLIT > 1 ? SPLIT : 0)
//kr describe {CLUSTERS * SPLIT} blocks multiply tiles of {TILE_M} x {TILE_N} as six \
//kr     products of bf16
//kr describe if(SPLIT > 1) with k split {SPLIT} ways in a cluster

#include <kernrank/wgmma.cuh>

#include "operations/gemm/kernels/hopper/results.cuh"
#include "operations/gemm/kernels/hopper/tiles.cuh"

/* Times this, subnormal values have exact pieces too, and lose no digits in the tensor cores. */
constexpr float scale = 0x1p21f;
constexpr int splitting_warps = 3, pieces_at = 128 * (A_LINES + B_LINES);

/* The order of a sum's terms is free. wgmma takes each eight as four pairs, and those are chosen so
 * that the row operand is read without bank conflicts: terms i and i + 4, or 2 i and 2 i + 1. */
constexpr int pair_gap = row_operand::runs_along_k ? 4 : 1, pair_step = pair_gap == 4 ? 1 : 2;

struct pieces {
    unsigned pairs[3]; /* the largest first */
};

KR_DEVICE pieces split_pair(float first, float second) {
    pieces split;
    first *= scale;
    second *= scale;
    UNROLLED(i, 3) {
        unsigned pair = split.pairs[i] = kr_ptx_to_bf16x2(first, second);
        first -= __uint_as_float(pair << 16);
        second -= __uint_as_float(pair & 0xffff0000);
    }
    return split;
}

/* Pieces lie in wgmma's unswizzled blocks of 8 x 8: four along k, and then the next 8 columns. */
KR_DEVICE void split_columns(char *stage) {
    constexpr bool along_k = column_operand::runs_along_k;
    constexpr int step = along_k ? pair_step : 2, gap = along_k ? pair_gap : 1;
    int line = threadIdx.x % 8, octet = threadIdx.x % 32 / 8;
    int row = along_k || pair_gap == 1 ? line : line % 4 * 2 + line / 4;
#pragma unroll 2
    for (int i = threadIdx.x / 32 % 4 - 1; i < column_operand::lines / 8; i += splitting_warps) {
        const char *lines = stage + 128 * (column_operand::first_line + 8 * i);
        kr_vector<float, 4> halves[2];
        UNROLLED(half, 2)
            halves[half] =
                *(const kr_vector<float, 4> *)(lines + kr_swizzled(line, 2 * octet + half));
        auto value = [&](int number) { return halves[number / 4].at[number % 4]; };
        kr_vector<unsigned, 4> rows[3];
        UNROLLED(pair, 4) {
            pieces split = split_pair(value(step * pair), value(step * pair + gap));
            UNROLLED(piece, 3)
                rows[piece].at[pair] = split.pairs[piece];
        }
        int block = along_k ? 4 * i + octet : i / 4 * 16 + 4 * octet + i % 4;
        UNROLLED(piece, 3)
            kr_store((unsigned *)(stage + pieces_at + piece * PIECE_BYTES + 128 * block + 16 * row),
                     rows[piece]);
    }
}

/* This thread's part of 16 terms of its warp's rows, as wgmma takes each piece. */
KR_DEVICE void split_rows(const char *stage, int first_row, int step, unsigned (&words)[3][4]) {
    int lane = threadIdx.x % 32;
    float terms[2][4];
    UNROLLED(half, 2) {
        int row = first_row + 8 * half;
        if constexpr (row_operand::runs_along_k) {
            const char *from = stage + 128 * row + kr_swizzled(lane % 8, 4 * step + lane / 8);
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=f"(terms[half][0]), "=f"(terms[half][1]), "=f"(terms[half][2]),
                           "=f"(terms[half][3])
                         : "r"(kr_shared_address(from))
                         : "memory");
        } else {
            UNROLLED(i, 4)
                terms[half][i] = value_at<row_operand>(stage + 128 * (16 * step + i / 2 * 8),
                                                       row + lane / 4, lane % 4 * 2 + i % 2);
        }
    }
    UNROLLED(i, 4) {
        pieces split = split_pair(terms[i % 2][i / 2 * 2], terms[i % 2][i / 2 * 2 + 1]);
        UNROLLED(piece, 3)
            words[piece][i] = split.pairs[piece];
    }
}

/* One warpgroup splits and adds while the other's products run. With COMPENSATES, the smaller
 * products are added to `rest`, so that the sum of the largest does not truncate them. */
KR_DEVICE void multiply_slab(ring_cursor cursor, int slab, slab_sums &sums, slab_sums &rest) {
    unsigned words[2][3][4];
    UNROLLED(step, 2)
        split_rows(cursor.memory, first_row_of_warp(slab), step, words[step]);
    kr_wgmma_tile columns =
        kr_wgmma_describe(shared_memory + pieces_at, 0, 128, 512) + cursor.stage * STAGE_BYTES;
    if (slab == 0)
        kr_barrier_wait(&cursor.barriers->full, cursor.parity);
    kr_wgmma_begin();
    UNROLLED(i, 12) {
        constexpr int of_rows[] = {2, 1, 0, 1, 0, 0}, of_columns[] = {0, 1, 2, 0, 1, 0};
        slab_sums &to = COMPENSATES && i < 10 ? rest : sums;
        KR_WGMMA_FROM_REGISTERS(
            COLUMNS, kr_bf16, to, i != (COMPENSATES ? 10 : 0), words[i % 2][of_rows[i / 2]],
            columns + of_columns[i / 2] * PIECE_BYTES + i % 2 * 256, !column_operand::runs_along_k);
    }
    kr_wgmma_commit();
    kr_wgmma_wait();
    kr_wgmma_hold(sums);
    if constexpr (COMPENSATES) {
        kr_wgmma_hold(rest);
        UNROLLED(i, COLUMNS / 2)
            sums[i] += rest[i];
    }
}

/* The same sums on the f32 units, without the scale. */
KR_DEVICE void multiply_plainly(const char *stage, int slab, slab_sums &sums) {
    tile_place first = first_place_of_lane({first_row_of_warp(slab), 0});
    UNROLLED(i, COLUMNS / 2)
        sums[i] = 0;
#pragma unroll 1
    for (int k = 0; k < STAGE_K; k++)
        UNROLLED(i, COLUMNS / 2) {
            /* The swizzle repeats after 32 columns. */
            auto [row, column] = place_of_sum(first, i % 16);
            sums[i] += value_at<row_operand>(stage, row, k) *
                       value_at<column_operand>(stage + i / 16 * 32 * 128, column, k);
        }
}

KR_DEVICE bool are_finite(const slab_sums &sums) {
    float zeros[4] = {};
    UNROLLED(i, COLUMNS / 2)
        zeros[i % 4] += 0 * sums[i];
    return zeros[0] + zeros[1] + (zeros[2] + zeros[3]) == 0;
}

/* An infinity has no pieces, and with the scale a sum past 2^86 overflows. Either leaves sums that
 * are not finite, and the warp then computes that stage again. */
KR_DEVICE void multiply_tile(tile at, ring_cursor &cursor, tile_sums &totals) {
    slab_sums rest = {}; /* starts each stage with what the total has lost, as in Kahan's sum */
#pragma unroll 1
    for (int k = at.first_k; k < at.end_k; k += STAGE_K, cursor.advance()) {
        kr_barrier_wait(&cursor.barriers->landed, cursor.parity);
        UNROLLED(slab, SLABS) {
            slab_sums sums;
            float factor = 1 / scale / scale;
            multiply_slab(cursor, slab, sums, rest);
            if (!__all_sync(0xffffffff, are_finite(sums))) {
                multiply_plainly(cursor.memory, slab, sums);
                factor = 1;
                __syncwarp();
            }
            if (slab == SLABS - 1)
                release_stage(cursor.barriers, at, k);
            UNROLLED(i, COLUMNS / 2) {
                float before = totals[slab][i];
                totals[slab][i] += factor * sums[i];
                if constexpr (COMPENSATES)
                    rest[i] = sums[i] - scale * scale * (totals[slab][i] - before);
            }
            if (COMPENSATES && factor == 1)
                UNROLLED(i, COLUMNS / 2)
                    rest[i] = 0;
        }
    }
}

extern "C" __global__ void __launch_bounds__(384, 1)
    bf16x6(const float *, const float *, float *d, const kr_bias_t *__restrict__ bias,
           const float *slopes, void *, unsigned *, kr_sizes sizes,
           const __grid_constant__ kr_maps maps) {
    open_ring(1, 32 * splitting_warps);
    int warp = kr_warp();
    if (warp >= 4 * CONSUMERS) {
        kr_change_registers<LAUNCH_REGISTERS, HELPER_REGISTERS>();
        if (warp > 4 * CONSUMERS)
            rework_ring(sizes, [&](tile, char *stage) { split_columns(stage); });
        else
            fill_ring(sizes, [&](tile at, int k, ring_cursor cursor) {
                kr_barrier *landed = &cursor.barriers->landed;
                if (kr_elect()) {
                    kr_barrier_expect(landed, pieces_at);
                    load_by_tma<operand_a>(&maps.a_tiles, at, k, cursor.memory, landed, sizes);
                    load_by_tma<operand_b>(&maps.b_tiles, at, k, cursor.memory, landed, sizes);
                }
            });
    } else {
        kr_change_registers<LAUNCH_REGISTERS, CONSUMER_REGISTERS>();
        ring_cursor cursor;
        for_each_tile(sizes, [&](tile at) {
            tile_output output = {d, bias, slopes, sizes, at};
            tile_sums totals = {};
            output.prefetch_bias();
            multiply_tile(at, cursor, totals);
            if constexpr (SPLIT > 1)
                store_across_cluster(totals, output);
            else
                store_directly(totals, output);
        });
    }
}
