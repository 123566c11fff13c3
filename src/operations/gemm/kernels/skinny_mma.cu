/* 16-bit and fp8 GEMMs with a side of up to 64, whose operands both run along k. The wide operand
 * streams once from memory into the tensor cores. fp8 is widened to f16 on the way, which is exact.
 *
 * A block takes TILE rows of it. Its warps take turns along k, a cache line of every row at a time.
 * Each has its own ring of STAGES buffers, so nothing waits for another warp until the end. Where
 * tiles are few, a cluster of SPLIT blocks shares each, and all its warps take those turns. */
//kr op gemm
//kr varies m, n, batch, steps
//kr takes a_scales, b_scales
//kr let IS_FP8 = KR_A_TYPE == KR_E4M3 || KR_A_TYPE == KR_E5M2
//kr applies (IS_FP8 ? KR_ARCH >= 89 : KR_ARCH >= 80 && KR_A_BYTES == 2) && !KR_COMPLEX && \
//kr     KR_MATH != KR_MATH_PEDANTIC "it needs f16, bf16 or fp8 operands, and tensor cores for them"

/* A cache line, and the rows of the instruction mma.m16n8k16. */
//kr let LINE_BYTES = 128
//kr let LINE_TERMS = LINE_BYTES / KR_A_BYTES
//kr let PIECE_TERMS = 16 / KR_A_BYTES
//kr let MMA_ROWS = 16

//kr let FLIPPED = KR_M < KR_N
//kr let WIDE = FLIPPED ? sizes.n : sizes.m
//kr let THIN = FLIPPED ? sizes.m : sizes.n
//kr let WIDE_STEP = FLIPPED ? sizes.b_column_step : sizes.a_row_step
//kr let THIN_STEP = FLIPPED ? sizes.a_row_step : sizes.b_column_step
/* Every block copies the whole thin operand, which only pays while that is small. */
//kr let MAX_THIN = 64
//kr applies THIN <= MAX_THIN "m or n must be at most 64"
//kr applies KR_TA && !KR_TB && KR_K % PIECE_TERMS == 0 && min(sizes.a_align, sizes.b_align) >= 16 \
//kr     "both operands must run along k, aligned to 16 bytes"

//kr tune WARPS = 2, 4, 8, 12, 16, 32
//kr tune ROWS = 1, 2, 3, 4
//kr tune STAGES = 2, 3, 4, 6, 8
//kr tune PREFETCH = 0, 1
//kr tune SPLIT = 1, 2, 4, 8 optional
//kr let TILE = MMA_ROWS * ROWS
//kr let RAGGED = WIDE % TILE || (FLIPPED ? varies(n) : varies(m))
//kr let BLOCKS = ceil_div(WIDE, TILE) * SPLIT * KR_BATCH
/* A warp copies four lines at a time. Padding spreads the rows of sums over the banks. */
//kr let LINES = TILE + round_up(THIN, 4)
//kr let PADDING = 4
/* A line of fp8 is as long as a block that has one scale. A stage ends in each line's scale. */
//kr let HAS_SCALES = KR_SCALING != KR_SCALING_TENSOR
//kr let STAGE_BYTES = LINES * LINE_BYTES + HAS_SCALES * round_up(4 * LINES, LINE_BYTES)
//kr let SUM_PITCH = TILE + PADDING
//kr let OWN_BYTES = WARPS * max(STAGES * STAGE_BYTES, THIN * SUM_PITCH * 4)
/* The other blocks of a cluster send their sums to a place after those. */
//kr let SHARED = OWN_BYTES + (SPLIT > 1 ? TILE * THIN * 4 : 0)
/* k reaches the last stage, unless the rings are the smallest, and every mma has some rows. */
//kr require LINE_TERMS * WARPS * SPLIT * (STAGES - 1) < KR_K || (WARPS * SPLIT == 2 && STAGES == 2)
//kr require TILE < WIDE + MMA_ROWS
/* With scales a thread has two sets of sums, and they must fit its registers. */
//kr require !HAS_SCALES || ROWS * THIN <= 128
/* Clusters pay only where multiprocessors would be idle. */
//kr require SPLIT == 1 || (KR_ARCH >= 90 && BLOCKS <= KR_SMS && ROWS <= 2)

/* The preferences only decide where the search begins. They are points without a unit, and their
 * values are empirical, as are the limits above that are not the hardware's: a comment gives the
 * effect that a constant stands for, and no derivation of its value. */

/* The time is that of the terms which the busiest multiprocessor copies. The thin operand's come
 * from L2 and count less, and adding up across a cluster is worth some more. A point is a percent
 * of the time that the smallest tiles take without a cluster. */
//kr let THIN_ROWS = 2 * THIN / 5
//kr let SPLIT_TERMS = SPLIT > 1 ? 28000 + 6000 * SPLIT + 2000 * THIN : 0
//kr let BUSIEST_TERMS = ceil_div(BLOCKS, KR_SMS) * (TILE + THIN_ROWS) * KR_K / SPLIT + \
//kr     SPLIT_TERMS * 2 / KR_A_BYTES
//kr let PLAIN_BLOCKS = ceil_div(WIDE, MMA_ROWS) * KR_BATCH
//kr prefer -100 * BUSIEST_TERMS / (ceil_div(PLAIN_BLOCKS, KR_SMS) * (MMA_ROWS + THIN_ROWS) * KR_K)
/* Bytes in flight hide the memory's latency, until each multiprocessor has enough of them. */
//kr let SATURATING_BYTES = 48 << 10
//kr let IN_FLIGHT_BYTES_PER_POINT = 2048
//kr let RESIDENT = min(BLOCKS, max(1, KR_SHARED_BYTES / SHARED) * KR_SMS)
//kr let IN_FLIGHT_BYTES = RESIDENT * WARPS * STAGES * TILE * LINE_BYTES / min(BLOCKS, KR_SMS)
//kr prefer min(IN_FLIGHT_BYTES, SATURATING_BYTES) / IN_FLIGHT_BYTES_PER_POINT
/* Ties go to a middling number of warps, to short rings, and to copies that prefetch into L2. */
//kr let USUAL_WARPS = 10
//kr let USUAL_STAGES = 4
//kr prefer -abs(WARPS - USUAL_WARPS) / 2 - (STAGES > USUAL_STAGES) + PREFETCH

//kr launch skinny_mma grid(ceil_div(sizes.wide, TILE) * SPLIT, 1, sizes.batch) \
//kr     block(32 * WARPS) shared(SHARED) cluster(SPLIT > 1 ? SPLIT : 0)
//kr describe streams the wide operand into tensor cores: {BLOCKS} blocks of {TILE} rows, each \
//kr     with {WARPS} warps and {STAGES} stages
//kr describe if(SPLIT > 1) in clusters of {SPLIT} along k

#include "operations/gemm/kernels/mma.cuh"
#include "operations/gemm/kernels/operand_scales.cuh"
#include "operations/gemm/kernels/skinny_result.cuh"

typedef kr_vector<unsigned, 4> piece; /* PIECE_TERMS terms, and an eighth of a line */
constexpr int column_groups = (THIN + 7) / 8;

#if PREFETCH
#define COPY "cp.async.cg.shared.global.L2::256B"
#else
#define COPY "cp.async.cg.shared.global"
#endif

/* Odd lines swap their halves, so that two half lines are read without a bank conflict. */
KR_DEVICE int place_of(int line, int number) {
    return 8 * line + (number ^ line % 2 * 4);
}

/* Starts to copy terms from `k` of every row, and zeros past the end of k. Rows past the edge
 * repeat the last one or are left as they are, and their sums are never stored. */
KR_DEVICE void fetch(const kr_a_t *wide, const kr_a_t *thin, long long first_row, long long k,
                     piece *stage, operand_scales scales, kr_sizes sizes) {
    int lane = threadIdx.x % 32;
    long long mine = k + lane % 8 * PIECE_TERMS;
    bool inside = KR_K % LINE_TERMS == 0 || mine < KR_K;
#pragma unroll
    for (int first = 0; first < LINES && k < KR_K; first += 4) {
        int line = first + lane / 8;
        if (first > TILE && first >= TILE + sizes.thin)
            continue;
        long long row = RAGGED ? min(first_row + line, sizes.wide - 1LL) : first_row + line;
        const kr_a_t *from =
            first < TILE
                ? wide + row * sizes.wide_step
                : thin + (long long)min(line - (int)TILE, (int)sizes.thin - 1) * sizes.thin_step;
        unsigned to = __cvta_generic_to_shared(stage + place_of(line, lane % 8));
        asm volatile(COPY " [%0], [%1], 16, %2;" ::"r"(to), "l"(from + (inside ? mine : 0)),
                     "r"(inside ? 16 : 0)
                     : "memory");
    }
    UNROLLED(i, HAS_SCALES ? (LINES + 31) / 32 : 0) {
        int line = 32 * i + lane;
        long long row = line < TILE ? first_row + line : line - TILE;
        if (line < LINES && k < KR_K)
            copy_scale((float *)(stage + 8 * LINES) + line, (line < TILE) != FLIPPED
                                                                ? scales.of_a(row, k, blockIdx.z)
                                                                : scales.of_b(row, k, blockIdx.z));
    }
    ptx_close_copies();
}

typedef kr_vector<unsigned, PIECE_TERMS / 2> term_pairs; /* of f16 or bf16 */

template <bool IsA> KR_DEVICE term_pairs pairs_of(piece terms) {
#if IS_FP8
    term_pairs pairs;
    UNROLLED(i, PIECE_TERMS / 2) {
        unsigned short two = terms.at[i / 2] >> i % 2 * 16;
        if constexpr ((IsA ? KR_A_TYPE : KR_B_TYPE) == KR_E4M3)
            asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pairs.at[i]) : "h"(two));
        else
            asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(pairs.at[i]) : "h"(two));
    }
    return pairs;
#else
    return terms;
#endif
}

typedef float warp_sums[ROWS][column_groups][4];

/* The order of a sum's terms is free, so each lane takes adjacent terms of its rows and feeds them
 * to the tensor core as if they were the ones that it expects. */
KR_DEVICE void multiply(const piece *stage, warp_sums &sums) {
    int line = threadIdx.x % 32 / 4;
    UNROLLED(half, 2) {
        int number = 4 * half + threadIdx.x % 4;
        term_pairs wide[2 * ROWS];
        UNROLLED(r, 2 * ROWS)
            wide[r] = pairs_of<!FLIPPED>(stage[place_of(8 * r + line, number)]);
        UNROLLED(g, column_groups) {
            term_pairs thin = pairs_of<FLIPPED>(
                stage[place_of(min((int)TILE + 8 * g + line, (int)LINES - 1), number)]);
            UNROLLED(i, PIECE_TERMS / 4 * ROWS)
                multiply_16x8x16(sums[i % ROWS][g], wide[i % ROWS * 2].at + i / ROWS * 2,
                                 wide[i % ROWS * 2 + 1].at + i / ROWS * 2, thin.at + i / ROWS * 2);
        }
    }
}

struct tile_place {
    int row, column;
};

/* Calls visit(r, g, part, place) for each of this lane's sums. */
template <class Visit> KR_DEVICE void for_each_sum(Visit visit) {
    int lane = threadIdx.x % 32;
    UNROLLED(i, ROWS * column_groups * 4) {
        int part = i % 4, g = i / 4 % column_groups, r = i / 4 / column_groups;
        visit(r, g, part,
              tile_place{16 * r + 8 * (part / 2) + lane / 4, 8 * g + 2 * (lane % 4) + part % 2});
    }
}

KR_DEVICE void multiply_and_scale(const piece *stage, warp_sums &sums) {
    const float *scales = (const float *)(stage + 8 * LINES);
    warp_sums unscaled = {};
    multiply(stage, unscaled);
    for_each_sum([&](int r, int g, int part, tile_place at) {
        sums[r][g][part] +=
            scales[at.row] * scales[TILE + min(at.column, (int)THIN - 1)] * unscaled[r][g][part];
    });
}

/* The results of a tile are numbered as they lie in memory. */
KR_DEVICE tile_place result_place(int i) {
    return {FLIPPED ? i / (int)THIN : i % (int)TILE, FLIPPED ? i % (int)THIN : i / (int)TILE};
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    skinny_mma(const kr_a_t *a, const kr_a_t *b, kr_d_t *d, const kr_bias_t *bias,
               const float *slopes, const float *a_scales, const float *b_scales, void *,
               unsigned *, kr_sizes sizes) {
    extern __shared__ piece memory[];
    constexpr int stride = LINE_TERMS * WARPS * SPLIT, stage_pieces = STAGE_BYTES / 16;
    int warp = threadIdx.x / 32, split = blockIdx.x % SPLIT,
        first_k = LINE_TERMS * (split * WARPS + warp);
    long long first_row = (long long)(blockIdx.x / SPLIT) * TILE;
#if SPLIT > 1
    kr_ptx_cluster_arrive_relaxed(); /* shows that this block has started */
#endif
    a += (long long)blockIdx.z * sizes.a_batch_step;
    b += (long long)blockIdx.z * sizes.b_batch_step;
    const kr_a_t *wide = FLIPPED ? b : a, *thin = FLIPPED ? a : b;
    piece *ring = memory + warp * STAGES * stage_pieces;
    operand_scales scales = {a_scales, b_scales, sizes};

    warp_sums sums = {};
#pragma unroll 1
    for (int stage = 0; stage < STAGES; stage++)
        fetch(wide, thin, first_row, first_k + stage * stride, ring + stage * stage_pieces, scales,
              sizes);
    prefetch_bias(bias, first_row, TILE, sizes);
    float whole_scale = scales.of_whole_product();
    int stage = 0;
#pragma unroll 1
    for (long long k = first_k; k < KR_K;
         k += stride, stage = stage + 1 == STAGES ? 0 : stage + 1) {
        ptx_wait_for_older_copies<STAGES - 1>();
        __syncwarp();
        if constexpr (HAS_SCALES)
            multiply_and_scale(ring + stage * stage_pieces, sums);
        else
            multiply(ring + stage * stage_pieces, sums);
        __syncwarp();
        fetch(wide, thin, first_row, k + STAGES * stride, ring + stage * stage_pieces, scales,
              sizes);
    }

    float *partials = (float *)memory; /* [WARPS][THIN][SUM_PITCH] */
    ptx_wait_for_copies();
    __syncthreads();
    for_each_sum([&](int r, int g, int part, tile_place at) {
        if (at.column < THIN)
            partials[(warp * THIN + at.column) * SUM_PITCH + at.row] = sums[r][g][part];
    });
    __syncthreads();
    int results = TILE * (FLIPPED ? THIN : sizes.thin);
    auto sum_of_warps = [&](tile_place at) {
        float sum = 0;
        UNROLLED(other, WARPS)
            sum += partials[(other * THIN + at.column) * SUM_PITCH + at.row];
        return sum;
    };
    auto store = [&](float sum, tile_place at) {
        if (first_row + at.row < sizes.wide && (sizes.thin == THIN || at.column < sizes.thin))
            store_result(whole_scale * sum, d, bias, slopes, first_row + at.row, at.column, sizes);
    };
#if SPLIT > 1
    /* Each block finishes a share of the results, and gets the others' sums for them. */
    constexpr int share = TILE * THIN / SPLIT;
    float *received = partials + OWN_BYTES / 4; /* [SPLIT][share] */
    kr_ptx_cluster_wait();
    for (int i = threadIdx.x; i < results; i += 32 * WARPS)
        *kr_cluster_map(received + split * share + i % share, i / share) =
            sum_of_warps(result_place(i));
    kr_cluster_sync();
    for (int i = threadIdx.x; i < min(share, results - split * share); i += 32 * WARPS) {
        float sum = 0;
        UNROLLED(other, SPLIT)
            sum += received[other * share + i];
        store(sum, result_place(split * share + i));
    }
#else
    for (int i = threadIdx.x; i < results; i += 32 * WARPS)
        store(sum_of_warps(result_place(i)), result_place(i));
#endif
}
