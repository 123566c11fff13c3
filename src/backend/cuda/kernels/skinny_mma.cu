/* 16-bit GEMMs with a side of up to 64, whose wide operand runs along k: it streams from memory
 * through registers into the tensor cores, once, against a copy of the thin one in shared memory.
 *
 * A block takes TILE rows and CHUNK of k. Its warps form GROUPS of 16 * ROWS rows, times SLICES of
 * k. The SPLIT blocks that share a tile are a cluster, and add up through each other's memory. */
//kr op gemm
//kr applies KR_ARCH >= 80 && KR_A_BYTES == 2 && !KR_COMPLEX && KR_MATH != KR_MATH_PEDANTIC \
//kr     "it needs f16 or bf16 operands and tensor cores"
//kr let FLIPPED = KR_M < KR_N
//kr let WIDE = max(KR_M, KR_N)
//kr let THIN = min(KR_M, KR_N)
//kr let WIDE_STEP = FLIPPED ? KR_B_COLUMN_STEP : KR_A_ROW_STEP
//kr let THIN_STEP = FLIPPED ? KR_A_ROW_STEP : KR_B_COLUMN_STEP
//kr let THIN_K_STEP = FLIPPED ? KR_A_COLUMN_STEP : KR_B_ROW_STEP
//kr let THIN_BY_VECTORS = THIN_K_STEP == 1 && (FLIPPED ? KR_A_ALIGN : KR_B_ALIGN) >= 16
//kr applies THIN <= 64 "m or n must be at most 64"
//kr applies KR_K % 8 == 0 && (FLIPPED ? !KR_TB && KR_B_ALIGN >= 16 : KR_TA && KR_A_ALIGN >= 16) \
//kr     "the larger operand must run along k, aligned to 16 bytes"

//kr tune GROUPS = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16
//kr tune SLICES = 1, 2, 4, 8, 16
//kr tune ROWS = 1, 2
//kr tune DEPTH = 2, 4, 8
//kr tune SPLIT = 1, 2, 3, 4, 8
//kr tune HINT = 1, 2
//kr let THREADS = 32 * GROUPS * SLICES
//kr let TILE = 16 * ROWS * GROUPS
//kr let STRIDE = 32 * DEPTH * SLICES
//kr let CHUNK = round_up(ceil_div(KR_K, SPLIT), 64)
//kr let BLOCKS = ceil_div(WIDE, TILE) * SPLIT * KR_BATCH
//kr let THIN_PITCH = CHUNK + 32
//kr let SUM_PITCH = TILE + 4
//kr let PORTION = ceil_div(TILE * THIN, SPLIT)
//kr let SHARED = THIN * (2 * THIN_PITCH + 4 * SLICES * SUM_PITCH) + (SPLIT > 1) * 4 * SPLIT * PORTION
//kr let REGISTERS = 24 + ROWS * (8 * DEPTH + 4 * ceil_div(THIN, 8))
//kr require THREADS <= 1024 && REGISTERS * round_up(THREADS, 128) <= 65536
//kr require SPLIT == 1 || (KR_ARCH >= 90 && (SPLIT - 1) * CHUNK < KR_K && BLOCKS <= 8 * KR_SMS)
//kr require STRIDE < 2 * CHUNK && TILE < WIDE + 16

/* Enough bytes in flight, one whole wave, and few copies of the thin operand. */
//kr let ROOM = max(1, min(65536 / REGISTERS / THREADS, KR_SHARED_BYTES / SHARED))
//kr let RESIDENT = min(BLOCKS, ROOM * KR_SMS)
//kr prefer min(RESIDENT * THREADS * DEPTH * ROWS * 32 / KR_SMS, 98304) / 1024
//kr prefer 100 * BLOCKS / round_up(BLOCKS, RESIDENT < BLOCKS ? RESIDENT : KR_SMS)
//kr prefer 20 * CHUNK / round_up(CHUNK, STRIDE) - 60 * THIN / TILE - 5 * log2(SPLIT) - (SPLIT > 4) * 9
//kr prefer -THIN / 8 / ROWS - (RESIDENT < BLOCKS) * 10 - 9 * HINT

//kr launch skinny_mma grid(BLOCKS / KR_BATCH, 1, KR_BATCH) block(THREADS) shared(SHARED) cluster(SPLIT)
//kr describe streams the wide operand into tensor cores: {BLOCKS} blocks of {THREADS} threads, \
//kr     each {TILE} rows by {CHUNK} of k

#include "backend/cuda/kernels/skinny_result.cuh"
#include "backend/cuda/kernels/stream_ptx.cuh"

typedef kr_vector<unsigned, 4> words; /* 8 terms */
constexpr int column_groups = (THIN + 7) / 8;

#if KR_A_TYPE == KR_BF16
#define OPERAND_TYPES "bf16.bf16"
#else
#define OPERAND_TYPES "f16.f16"
#endif

KR_DEVICE void multiply_16x8x16(float (&sums)[4], const unsigned *upper, const unsigned *lower,
                                const unsigned *thin) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." OPERAND_TYPES
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(upper[0]), "r"(lower[0]), "r"(upper[1]), "r"(lower[1]), "r"(thin[0]),
                   "r"(thin[1]));
}

/* Copies `terms` of each row, and zeros up to CHUNK. The vector form completes in the background. */
KR_DEVICE void stage_thin(const kr_a_t *thin, int terms, kr_a_t *staged) {
#pragma unroll 4
    for (int i = threadIdx.x; i < THIN * (CHUNK / 8); i += THREADS) {
        int row = THIN_K_STEP == 1 ? i / (CHUNK / 8) : i % THIN,
            k = 8 * (THIN_K_STEP == 1 ? i % (CHUNK / 8) : i / THIN);
        const kr_a_t *from =
            thin + (long long)row * THIN_STEP + (long long)min(k, terms - 8) * THIN_K_STEP;
        kr_a_t *to = staged + row * THIN_PITCH + k;
        if constexpr (THIN_BY_VECTORS) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                             (unsigned)__cvta_generic_to_shared(to)),
                         "l"(from), "r"(k < terms ? 16 : 0)
                         : "memory");
        } else {
            kr_vector<unsigned short, 8> gathered;
#pragma unroll
            for (int j = 0; j < 8; j++)
                gathered.at[j] = __ldg(&from[(long long)j * THIN_K_STEP].bits);
            *(words *)to = k < terms ? kr_bits_as<words>(gathered) : words();
        }
    }
}

/* The order of a sum's terms is free, so each lane takes 8 adjacent terms of its rows straight from
 * memory and feeds them to the tensor core as if they were the ones that it expects. Rows past the
 * edge repeat the last one, and are never stored. */
KR_DEVICE void multiply(const kr_a_t *wide, const kr_a_t *thin, long long first_row, int terms,
                        kr_a_t *staged, float *partials) {
    int warp = threadIdx.x / 32, slice = warp % SLICES, line = threadIdx.x % 32 / 4,
        quarter = threadIdx.x % 4;
    int top = warp / SLICES * 16 * ROWS + line;
    const kr_a_t *rows[2 * ROWS];
#pragma unroll
    for (int r = 0; r < 2 * ROWS; r++)
        rows[r] = wide + min(first_row + top + 8 * r, WIDE - 1LL) * WIDE_STEP + 8 * quarter;
    words ahead[DEPTH][2 * ROWS];
    auto fetch = [&](int step, int k) {
#pragma unroll
        for (int r = 0; r < 2 * ROWS; r++) {
            ahead[step][r] = words();
            ptx_load_if<16, HINT>(k + 8 * quarter < terms, rows[r] + k, ahead[step][r].at);
        }
    };

    if constexpr (THIN_BY_VECTORS)
        stage_thin(thin, terms, staged);
#pragma unroll
    for (int step = 0; step < DEPTH; step++)
        fetch(step, 32 * (slice * DEPTH + step));
    if constexpr (!THIN_BY_VECTORS)
        stage_thin(thin, terms, staged);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();

    float sums[ROWS][column_groups][4] = {};
#pragma unroll 1
    for (int base = 32 * slice * DEPTH; base < terms; base += STRIDE) {
#pragma unroll
        for (int step = 0; step < DEPTH; step++) {
            int k = base + 32 * step;
            if (CHUNK % (32 * DEPTH) && k >= CHUNK)
                break;
#pragma unroll
            for (int g = 0; g < column_groups; g++) {
                words t = *(const words *)(staged + min(8 * g + line, (int)THIN - 1) * THIN_PITCH +
                                           k + 8 * quarter);
#pragma unroll
                for (int i = 0; i < 2 * ROWS; i++)
                    multiply_16x8x16(sums[i / 2][g], ahead[step][i / 2 * 2].at + i % 2 * 2,
                                     ahead[step][i / 2 * 2 + 1].at + i % 2 * 2, t.at + i % 2 * 2);
            }
            fetch(step, k + STRIDE);
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS * column_groups * 4; i++) {
        int part = i % 4, g = i / 4 % column_groups, r = i / 4 / column_groups,
            column = 8 * g + 2 * quarter + part % 2;
        if (column < THIN)
            partials[(slice * THIN + column) * SUM_PITCH + top + 16 * r + 8 * (part / 2)] =
                sums[r][g][part];
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    skinny_mma(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias,
               const float *slopes, void *, unsigned *) {
    extern __shared__ words memory[];
    kr_a_t *staged = (kr_a_t *)memory;
    float *partials = (float *)(staged + THIN * THIN_PITCH);
    int rank = blockIdx.x % SPLIT;
    long long first_row = (long long)(blockIdx.x / SPLIT) * TILE, first_k = (long long)rank * CHUNK;
    a += (long long)blockIdx.z * KR_A_BATCH_STEP + first_k * KR_A_COLUMN_STEP;
    b += (long long)blockIdx.z * KR_B_BATCH_STEP + first_k * KR_B_ROW_STEP;
#if SPLIT > 1
    kr_ptx_cluster_arrive_relaxed(); /* no block may be written to before it runs */
#endif
    multiply(FLIPPED ? b : a, FLIPPED ? a : b, first_row,
             KR_K % CHUNK ? (int)min((long long)CHUNK, KR_K - first_k) : CHUNK, staged, partials);
    __syncthreads();

    /* Results are numbered as they lie in memory. */
    auto row_of = [](int i) { return FLIPPED ? i / (int)THIN : i % (int)TILE; };
    auto column_of = [](int i) { return FLIPPED ? i % (int)THIN : i / (int)TILE; };
    auto store = [&](int i, float sum) {
        if (first_row + row_of(i) < WIDE)
            store_result(sum, d, bias, slopes, first_row + row_of(i), column_of(i));
    };
#if SPLIT > 1
    float *inbox = partials + SLICES * THIN * SUM_PITCH; /* [SPLIT][PORTION] */
    kr_ptx_cluster_wait();
#endif
    for (int i = threadIdx.x; i < TILE * THIN; i += THREADS) {
        float sum = 0;
#pragma unroll
        for (int slice = 0; slice < SLICES; slice++)
            sum += partials[(slice * THIN + column_of(i)) * SUM_PITCH + row_of(i)];
#if SPLIT > 1
        kr_cluster_map(inbox, i / (int)PORTION)[rank * PORTION + i % (int)PORTION] = sum;
#else
        store(i, sum);
#endif
    }
#if SPLIT > 1
    kr_cluster_sync();
    for (int i = threadIdx.x; i < PORTION && rank * PORTION + i < TILE * THIN; i += THREADS) {
        float sum = 0;
#pragma unroll
        for (int sender = 0; sender < SPLIT; sender++)
            sum += inbox[sender * PORTION + i];
        store(rank * PORTION + i, sum);
    }
#endif
}
