/* GEMMs with one short side, whose time is that of reading the wide operand once.
 *
 * The wide operand is WIDE x k and the thin one THIN x k, whichever of A and B each is. A block
 * takes TILE of the wide side and CHUNK of k, and leaves SLICES partial sums of each of its results
 * in shared memory. There are two ways to get there:
 *   dot   the wide operand runs along k, and LANES threads share each of its rows
 *   axpy  it runs along its wide side, and each thread scales a short vector of it */
//kr op gemm
//kr varies m, n, batch, steps
//kr applies !KR_COMPLEX "it takes no complex types"

/* The hardware's limits, and how many of its widest loads fill a cache line. */
//kr let MAX_GRID_Z = 65535
//kr let SM_REGISTERS = 65536
//kr let MAX_LOAD_BYTES = 16
//kr let CACHE_LINE_VECTORS = 8

//kr let FLIPPED = KR_M < KR_N
//kr let WIDE = FLIPPED ? sizes.n : sizes.m
//kr let THIN = FLIPPED ? sizes.m : sizes.n
//kr let WIDE_STEP = FLIPPED ? KR_B_COLUMN_STEP : KR_A_ROW_STEP
//kr let WIDE_K_STEP = FLIPPED ? KR_B_ROW_STEP : KR_A_COLUMN_STEP
//kr let THIN_K_STEP = FLIPPED ? KR_A_COLUMN_STEP : KR_B_ROW_STEP
//kr let WIDE_ALIGN = min(FLIPPED ? KR_B_ALIGN : KR_A_ALIGN, MAX_LOAD_BYTES) / KR_A_BYTES
//kr let THIN_ALIGN = THIN_K_STEP != 1 ? 1 : \
//kr     min(FLIPPED ? KR_A_ALIGN : KR_B_ALIGN, MAX_LOAD_BYTES) / KR_A_BYTES
//kr let ALONG_K = WIDE_K_STEP == 1
/* If the wide side varies and its leading dimension is fixed, a call may have any length of it, so
 * loads along it take one element. */
//kr let WIDE_IS_RAGGED = FLIPPED ? varies(n) && !varies(b_row_step) : \
//kr     varies(m) && !varies(a_column_step)
//kr let VECTOR = gcd(WIDE_ALIGN, ALONG_K ? KR_K : WIDE_STEP == 1 && !WIDE_IS_RAGGED ? WIDE : 1)
//kr applies (FLIPPED ? sizes.b_align : sizes.a_align) >= VECTOR * KR_A_BYTES && \
//kr     (FLIPPED ? sizes.a_align : sizes.b_align) >= THIN_ALIGN * KR_A_BYTES && \
//kr     (ALONG_K || sizes.wide % VECTOR == 0) "the operands are aligned worse than at its capacity"
//kr let SUM_BYTES = max(KR_ACC_BYTES, 4)
/* Each element that is read costs THIN multiplications, so the thin side must be short for memory
 * to set the time. */
//kr let MAX_THIN = ALONG_K ? 8 : 16
//kr applies THIN <= MAX_THIN "m or n must be at most 8, or 16 where k is the slow axis"
//kr applies KR_BATCH <= MAX_GRID_Z "the batch is too large"

/* ROWS is the rows of a thread for dot. For axpy it is the width of the tile, in units of
 * ROW_LANES threads. The larger splits are fractions and multiples of 132, the number of
 * multiprocessors of an H100 or H200. */
//kr tune WARPS = 2, 4, 8, 16, 32
//kr tune ROWS = 1, 2, 4, 8
//kr tune UNROLL = 1, 2, 4, 8
//kr tune SPLIT = 1, 2, 3, 4, 6, 8, 12, 16, 24, 33, 48, 66, 99, 132, 198, 264, 396, 528
//kr let ROW_LANES = 16
//kr let THREADS = 32 * WARPS
//kr let SHARE = ceil_div(KR_K, SPLIT)
//kr let LANES = min(THREADS, ALONG_K ? next_pow2(ceil_div(SHARE, VECTOR * UNROLL)) \
//kr     : min(ROW_LANES * ROWS, next_pow2(ceil_div(WIDE, VECTOR))))
//kr let TILE = ALONG_K ? THREADS / LANES * ROWS : LANES * VECTOR
//kr let SLICES = ALONG_K ? ceil_div(LANES, 32) : THREADS / LANES
//kr let STRIDE = UNROLL * (ALONG_K ? LANES * VECTOR : SLICES)
//kr let CHUNK = round_up(SHARE, ALONG_K ? CACHE_LINE_VECTORS * VECTOR : UNROLL)
//kr let TILES = ceil_div(WIDE, TILE)
//kr let BLOCKS = TILES * SPLIT * KR_BATCH
//kr let LOADS = UNROLL * (ALONG_K ? ROWS : 1)
//kr let SUMS = ALONG_K ? ROWS * (THIN + VECTOR) : (VECTOR + UNROLL) * THIN
/* An estimate of a thread's registers, with an allowance for addresses and counters. Its limit
 * leaves a margin below the hardware's 255. */
//kr let OTHER_REGISTERS = 24
//kr let MAX_REGISTERS = 240
//kr let REGISTERS = OTHER_REGISTERS + LOADS * ceil_div(VECTOR * KR_A_BYTES, 4) + \
//kr     SUMS * SUM_BYTES / 4
/* More than half of a tile is used, unless it is the smallest. */
//kr require ALONG_K || ROWS == 1 || ROW_LANES / 2 * ROWS * VECTOR < WIDE
//kr require REGISTERS <= min(MAX_REGISTERS, SM_REGISTERS / THREADS)
/* This bounds the length of the unrolled loop. */
//kr let MAX_UNROLLED_FMAS = 512
//kr require LOADS * VECTOR * THIN <= MAX_UNROLLED_FMAS || LOADS == 1
/* Every block has some of k, and more than half a stride of it unless the block is the smallest. */
//kr require (SPLIT - 1) * CHUNK < KR_K
//kr require STRIDE < 2 * CHUNK || (WARPS == 2 && UNROLL == 1 && SPLIT == 1)
/* A split costs a second launch, so it is not tried for a full device or for short chunks. */
//kr let MAX_SPLIT_BLOCKS_PER_SM = 16
//kr let MIN_SPLIT_CHUNK = 256
//kr require SPLIT == 1 || (BLOCKS <= MAX_SPLIT_BLOCKS_PER_SM * KR_SMS && CHUNK >= MIN_SPLIT_CHUNK)

/* The preferences only decide where the search begins. They are points without a unit, and their
 * values are empirical, as are the limits above that are not the hardware's: a comment gives the
 * effect that a constant stands for, and no derivation of its value. */

/* Bytes in flight hide the memory's latency, until each multiprocessor has enough of them. */
//kr let SATURATING_BYTES = 96 << 10
//kr let IN_FLIGHT_BYTES_PER_POINT = 1024
//kr let BLOCKS_PER_SM = min(KR_THREADS_PER_SM, SM_REGISTERS / REGISTERS) / THREADS
//kr let RESIDENT = min(BLOCKS, max(BLOCKS_PER_SM, 1) * KR_SMS)
//kr prefer min(RESIDENT * THREADS * LOADS * VECTOR * KR_A_BYTES / KR_SMS, SATURATING_BYTES) / \
//kr     IN_FLIGHT_BYTES_PER_POINT
/* The blocks should spread evenly over the multiprocessors, and a chunk should be whole strides. */
//kr let EVEN_BLOCKS_GAIN = 100
//kr let WHOLE_STRIDES_GAIN = 30
//kr prefer EVEN_BLOCKS_GAIN * BLOCKS / round_up(BLOCKS, KR_SMS)
//kr prefer WHOLE_STRIDES_GAIN * CHUNK / round_up(CHUNK, STRIDE)
/* A split costs its launch, and a point for each partial sum to 1000 terms of the wide operand. */
//kr let SECOND_LAUNCH_LOSS = 25
//kr let MAX_PARTIALS_LOSS = 100
//kr prefer SPLIT == 1 ? 0 : -SECOND_LAUNCH_LOSS - \
//kr     min(MAX_PARTIALS_LOSS, 1000 * SPLIT * THIN / KR_K)
/* For dot, a thread reads the thin operand again for every ROWS rows, but each row costs registers.
 * For axpy, a wider tile reads more consecutive bytes. */
//kr let REREAD_LOSS = 4
//kr let MAX_REREAD_LOSS = 200
//kr let ROW_LOSS = 3
//kr let ENOUGH_TILE_BYTES = 2048
//kr let TILE_BYTES_PER_POINT = 64
//kr prefer ALONG_K ? -min(MAX_REREAD_LOSS, REREAD_LOSS * THIN * THIN / ROWS) - ROW_LOSS * ROWS : \
//kr     min(TILE * KR_A_BYTES, ENOUGH_TILE_BYTES) / TILE_BYTES_PER_POINT
/* Ties go to a middling block and to more unrolling, by a point for each doubling. */
//kr let USUAL_WARPS = 8
//kr prefer -abs(log2(WARPS) - log2(USUAL_WARPS)) + log2(UNROLL)

//kr workspace SPLIT > 1 ? SPLIT * KR_BATCH * WIDE * THIN * SUM_BYTES : 0
//kr launch skinny grid(ceil_div(sizes.wide, TILE), SPLIT, sizes.batch) block(THREADS) \
//kr     shared(SLICES * TILE * THIN * SUM_BYTES)
/* A block of the second launch takes 32 results, and its warps share their parts. */
//kr let MAX_SUM_WARPS = 16
//kr launch skinny_sum grid(ceil_div(sizes.wide * sizes.thin, 32), 1, sizes.batch) \
//kr     block(32 * min(SPLIT, MAX_SUM_WARPS)) overlap(1) if(SPLIT > 1)
//kr describe streams the wide operand once: {BLOCKS} blocks of {THREADS} threads, each {TILE} \
//kr     rows by {CHUNK} of k, with {LOADS} loads of {VECTOR * KR_A_BYTES} bytes in flight

#include "operations/gemm/kernels/skinny_products.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    skinny(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias, const float *slopes,
           sum_t *workspace, unsigned *, kr_sizes sizes) {
    extern __shared__ sum_t partials[]; /* [SLICES][THIN][TILE] */
    if constexpr (SPLIT > 1)
        kr_allow_next_launch();
    prefetch_bias(bias, (long long)blockIdx.x * TILE, TILE, sizes);
    a += (long long)blockIdx.z * sizes.a_batch_step;
    b += (long long)blockIdx.z * sizes.b_batch_step;
    long long first_k = (long long)blockIdx.y * CHUNK;
    portion work = {(long long)blockIdx.x * TILE, first_k,
                    SPLIT == 1 ? (long long)KR_K : min(first_k + CHUNK, (long long)KR_K)};
#if FLIPPED
    multiply(b, a, work, partials, sizes);
#else
    multiply(a, b, work, partials, sizes);
#endif
    __syncthreads();
    for (int i = threadIdx.x; i < TILE * sizes.thin; i += THREADS) {
        sum_t sum = 0;
#pragma unroll 8
        for (int slice = 0; slice < SLICES; slice++)
            sum += partials[slice * TILE * THIN + i];
        long long wide = work.first_row + i % TILE;
        if (wide < sizes.wide && SPLIT == 1)
            store_result(sum, d, bias, slopes, wide, i / TILE, sizes);
        else if (wide < sizes.wide)
            workspace[(((long long)blockIdx.z * SPLIT + blockIdx.y) * sizes.thin + i / TILE) *
                          sizes.wide +
                      wide] = sum;
    }
}

#if SPLIT > 1
/* A block adds up the shares of 32 results, always in the same order. */
extern "C" __global__ void skinny_sum(const kr_a_t *, const kr_b_t *, kr_d_t *d,
                                      const kr_bias_t *bias, const float *slopes,
                                      const sum_t *workspace, unsigned *, kr_sizes sizes) {
    constexpr int warps = SPLIT < MAX_SUM_WARPS ? SPLIT : MAX_SUM_WARPS;
    const long long results = (long long)sizes.wide * sizes.thin;
    __shared__ sum_t sums[warps][32];
    long long i = (long long)blockIdx.x * 32 + threadIdx.x % 32;
    sum_t sum = 0;
    kr_wait_for_previous_launch();
#pragma unroll 8
    for (int share = threadIdx.x / 32; share < SPLIT && i < results; share += warps)
        sum += workspace[((long long)blockIdx.z * SPLIT + share) * results + i];
    sums[threadIdx.x / 32][threadIdx.x % 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32 || i >= results)
        return;
    for (int warp = 1; warp < warps; warp++)
        sum += sums[warp][threadIdx.x];
    store_result(sum, d, bias, slopes, i % sizes.wide, i / sizes.wide, sizes);
}
#endif
