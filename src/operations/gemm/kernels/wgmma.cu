/* 16-bit GEMMs of any alignment, and tf32 and fp8 ones, on Hopper's tensor cores in one launch.
 *
 * Helper warps fill a ring of stages in shared memory, by TMA where an operand is aligned.
 * CONSUMERS warpgroups multiply them with wgmma. Tiles of ROWS x COLUMNS are cut to fill the
 * multiprocessors, and where they are few, the blocks of a cluster split k. */
//kr op gemm
//kr arch sm_90a
//kr varies m, n, k, batch, steps
//kr takes a_scales, b_scales
//kr let IS_TF32 = KR_SHORTCUT != KR_SHORTCUT_NONE
//kr let IS_FP8 = KR_A_TYPE == KR_E4M3 || KR_A_TYPE == KR_E5M2
//kr applies (KR_A_BYTES == 2 || IS_TF32 || IS_FP8) && KR_D_BYTES <= 4 && !KR_COMPLEX && \
//kr     KR_MATH != KR_MATH_PEDANTIC "it needs f16, bf16, tf32 or fp8 operands and tensor cores"
//kr applies !IS_FP8 || min(sizes.a_align, sizes.b_align) >= 16 && KR_TA && !KR_TB \
//kr     "fp8 operands must be aligned to 16 bytes, and both must run along k"
//kr applies !IS_TF32 || min(sizes.a_align, sizes.b_align) >= 16 && (KR_TA || !KR_TB) \
//kr     "tf32 operands must be aligned to 16 bytes, and one must run along k"
//kr applies max(max(KR_M, KR_N), KR_K) < 1 << 30 "a side is too long"

/* The hardware's limits. CUDA keeps some shared memory of each block for itself. */
//kr let MAX_CLUSTER_BLOCKS = 8
//kr let WARPGROUP_REGISTERS = 512
//kr let RESERVED_SHARED_BYTES = 1024

//kr let STAGE_K = 128 / KR_A_BYTES
/* Tensor cores keep only about 13 bits of an fp8 sum, so each stage's is promoted to f32. */
//kr let HAS_BLOCK_SCALES = KR_SCALING == KR_SCALING_BLOCK
//kr let PROMOTES = IS_FP8 && (!KR_FAST_ACCUMULATE || HAS_BLOCK_SCALES)
//kr let A_ALONG_K = KR_TA != 0
//kr let B_ALONG_K = KR_TB == 0
//kr let A_LINE_STEP = A_ALONG_K ? sizes.a_row_step : sizes.a_column_step
//kr let B_LINE_STEP = B_ALONG_K ? sizes.b_column_step : sizes.b_row_step

/* The alignment that the code counts on. One that varies is either checked or not counted on. */
//kr tune ANY_ALIGNMENT = 0, 1 optional
//kr require !ANY_ALIGNMENT || \
//kr     KR_A_BYTES == 2 && (varies(a_align) || varies(b_align) || varies(d_align))
//kr let A_ALIGN = ANY_ALIGNMENT && varies(a_align) ? 2 : min(KR_A_ALIGN, 16)
//kr let B_ALIGN = ANY_ALIGNMENT && varies(b_align) ? 2 : min(KR_B_ALIGN, 16)
//kr let D_ALIGN = KR_D_BYTES > 2 ? KR_D_BYTES : \
//kr     ANY_ALIGNMENT && varies(d_align) ? 2 : min(KR_D_ALIGN, 16)
//kr require sizes.a_align >= A_ALIGN && sizes.b_align >= B_ALIGN && sizes.d_align >= D_ALIGN \
//kr     "the operands are aligned worse than at its capacity"
/* An operand that TMA cannot load needs further helpers, to shift it into place. */
//kr let HAS_SHIFTERS = A_ALIGN < 16 || B_ALIGN < 16

/* With FLIP it computes the transposed product, so that wgmma's rows lie along n. */
//kr tune FLIP = 0, 1
/* wgmma cannot transpose tf32, so rows that do not run along k pass through registers. */
//kr require !IS_TF32 || (FLIP ? A_ALONG_K : B_ALONG_K)
//kr let ROWS_IN_REGISTERS = IS_TF32 && A_ALONG_K != B_ALONG_K
//kr let ALL_ROWS = FLIP ? KR_N : KR_M
//kr let ALL_COLUMNS = FLIP ? KR_M : KR_N
/* The blocks along m and along n that share their loads by multicast. */
//kr tune CLUSTER_M = 1, 2
//kr tune CLUSTER_N = 1, 2
//kr require (CLUSTER_M == 1 || B_ALIGN == 16) && (CLUSTER_N == 1 || A_ALIGN == 16)
//kr let CLUSTER_DOWN = FLIP ? CLUSTER_N : CLUSTER_M
//kr let CLUSTER_ACROSS = FLIP ? CLUSTER_M : CLUSTER_N

/* wgmma computes a slab of 64 rows, and each consumer has SLABS of them. Fewer rows are loaded only
 * to spread one wave over more blocks. */
//kr tune ROWS = 16, 24, 32, 40, 48, 56, 64, 128, 192, 256
//kr require ROWS * CLUSTER_DOWN < ALL_ROWS + max(ROWS, 64) && ROWS < ALL_ROWS + 64
//kr require ROWS >= 64 || (FLIP ? B_ALONG_K : A_ALONG_K) && ROWS % (8 * CLUSTER_ACROSS) == 0 && \
//kr     ceil_div(ALL_ROWS, ROWS) * KR_BATCH <= KR_SMS && ROWS < ALL_ROWS + 8
//kr let CONSUMERS = ROWS == 192 ? 3 : ROWS > 64 ? 2 : 1
//kr let SLABS = ROWS == 256 ? 2 : 1

/* Of the widths that give the same number of tiles, only the narrowest is tried. Each block's
 * slice of a multicast is a multiple of 8 lines. */
//kr tune COLUMNS = 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, \
//kr     152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256
//kr let COLUMN_MULTIPLE = (FLIP ? A_ALONG_K : B_ALONG_K) ? 8 * CLUSTER_DOWN : 8
//kr let ACROSS = round_up(ceil_div(ALL_COLUMNS, COLUMNS), CLUSTER_ACROSS)
//kr require COLUMNS == round_up(ceil_div(ALL_COLUMNS, ACROSS), COLUMN_MULTIPLE) || \
//kr     COLUMNS % 32 == 0 && COLUMNS < ALL_COLUMNS && (FLIP ? varies(m) : varies(n))
//kr require (ACROSS - 1) * COLUMNS < ALL_COLUMNS

/* An item is the tiles that one cluster computes at a time. */
//kr let TILE_M = FLIP ? COLUMNS : ROWS
//kr let TILE_N = FLIP ? ROWS : COLUMNS
//kr let ITEMS_M = ceil_div(sizes.m, TILE_M * CLUSTER_M)
//kr let ITEMS_N = ceil_div(sizes.n, TILE_N * CLUSTER_N)
//kr let ITEMS = sizes.items_m * sizes.items_n * sizes.batch
//kr require ITEMS < 1 << 30
/* Consecutive blocks run in one GPC, whose multiprocessors seem to share what they load at the same
 * time. So the order of the items matters. */
//kr tune BAND = 1, 4, 16
//kr require BAND == 1 || ITEMS_M > 1 && ITEMS_N > BAND / 4
//kr let A_LINES = round_up(TILE_M, !A_ALONG_K ? STAGE_K : A_ALIGN < 16 ? 32 : 8)
//kr let B_LINES = round_up(TILE_N, !B_ALONG_K ? STAGE_K : B_ALIGN < 16 ? 32 : 8)
//kr let SHIFTED_LINES = (A_ALIGN < 16) * A_LINES + (B_ALIGN < 16) * B_LINES
/* A tile starts at a multiple of TILE_M, so this many of its rows of A always share a scale. */
//kr let SCALE_ROWS = gcd(TILE_M, 128)
//kr let SCALE_BYTES = HAS_BLOCK_SCALES * 4 * (TILE_N + TILE_M / SCALE_ROWS)
//kr let STAGE_BYTES = round_up(128 * (A_LINES + B_LINES) + 16 * SHIFTED_LINES + SCALE_BYTES, 1024)

//kr tune SPLIT = 1, 2, 3, 4, 6, 8
//kr require sizes.k > (SPLIT - 1) * STAGE_K
//kr let CLUSTER = SPLIT * CLUSTER_M * CLUSTER_N
//kr let K_STAGES = ceil_div(ceil_div(KR_K, STAGE_K), SPLIT)
//kr require SPLIT == 1 || CLUSTER <= MAX_CLUSTER_BLOCKS && K_STAGES > 1 && \
//kr     ITEMS * CLUSTER <= 2 * KR_SMS

/* The blocks that a multiprocessor holds at once. They share its registers and shared memory. */
//kr tune RESIDENT = 1, 2
/* A warp takes long over a shift, so a second warpgroup helps where the registers allow it. */
//kr let SHIFTERS = HAS_SHIFTERS * \
//kr     (RESIDENT == 1 && ROWS <= 128 && COLUMNS < (CONSUMERS == 1 ? 160 : 96) ? 2 : 1)
//kr let HELPERS = 1 + SHIFTERS
//kr let THREADS = 128 * (CONSUMERS + HELPERS)
//kr let LAUNCH_REGISTERS = min(WARPGROUP_REGISTERS / RESIDENT / (CONSUMERS + HELPERS), 255) / 8 * 8
//kr let SLAB_REGISTERS = COLUMNS / 2 + 16 * ROWS_IN_REGISTERS
//kr let FACTORS = HAS_BLOCK_SCALES * (FLIP ? 2 * COLUMNS / SCALE_ROWS : COLUMNS / 4)
//kr let SUMS = (SLABS + PROMOTES) * SLAB_REGISTERS + FACTORS
/* Where the sums leave a consumer few registers, the helpers give it all that they can spare. */
//kr let IS_TIGHT = SUMS + 48 > LAUNCH_REGISTERS
//kr let SHIFTER_REGISTERS = !HAS_SHIFTERS ? 0 : IS_TIGHT ? 64 : LAUNCH_REGISTERS
//kr let OTHER_REGISTERS = (CONSUMERS + HELPERS) * LAUNCH_REGISTERS - \
//kr     SHIFTERS * SHIFTER_REGISTERS
//kr let CONSUMER_REGISTERS = \
//kr     min((OTHER_REGISTERS - (IS_TIGHT ? 40 : LAUNCH_REGISTERS)) / CONSUMERS / 8 * 8, 248)
//kr let LOADER_REGISTERS = min(OTHER_REGISTERS - CONSUMERS * CONSUMER_REGISTERS, LAUNCH_REGISTERS)
//kr require !HAS_SHIFTERS || LAUNCH_REGISTERS >= 64
//kr require SUMS + 32 <= CONSUMER_REGISTERS
/* ptxas wants the registers at the launch to suffice for any one instruction. */
//kr require SLAB_REGISTERS + 26 <= LAUNCH_REGISTERS

/* A line of staged results has a chunk to spare, and an odd number spreads lines over the banks. */
//kr let IS_STAGED = SPLIT == 1 && KR_D_BYTES == 2
//kr require !IS_STAGED || D_ALIGN == 16 || FLIP
//kr let IS_DENSE = KR_LDC == KR_M && COLUMNS >= KR_M && !varies(m) && !varies(d_column_step)
//kr let STAGED_PITCH = 16 * ((D_ALIGN < 16 ? COLUMNS : 64) / 8 + 1 | 1)
//kr let STAGED_BYTES = IS_STAGED * (FLIP ? 64 : min(COLUMNS, 64)) * STAGED_PITCH
//kr let BARRIER_BYTES = 1024
/* wgmma reads 64 lines of the last stage, however few it has. */
//kr let OTHER_BYTES = max(CONSUMERS * STAGED_BYTES, 64 * 128 - STAGE_BYTES) + BARRIER_BYTES
//kr let ROOM_BYTES = (KR_SHARED_BYTES + RESERVED_SHARED_BYTES) / RESIDENT - RESERVED_SHARED_BYTES

/* Clusters of over two blocks leave some multiprocessors of each GPC without one. */
//kr let USABLE_PERCENT = CLUSTER <= 2 ? 100 : CLUSTER == 3 ? 89 : CLUSTER == 6 ? 78 : 91
//kr let USABLE_SMS = max(KR_SMS * USABLE_PERCENT / 100, 1)
//kr let CLUSTERS = SPLIT > 1 ? ITEMS : min(ITEMS, max(USABLE_SMS * RESIDENT / CLUSTER, 1))
//kr let IS_PERSISTENT = CLUSTERS < ITEMS
/* More loads in flight than this slow the memory down. */
//kr let MAX_STAGES = 12
//kr let STAGES = min(min((ROOM_BYTES - OTHER_BYTES) / STAGE_BYTES, MAX_STAGES), \
//kr     max(K_STAGES * ceil_div(ITEMS, CLUSTERS), 2))
//kr require STAGES >= 2
/* The partial sums from other blocks lie after the ring if that costs no stage, or else in it. */
//kr let RECEIVED_BYTES = SPLIT > 1 ? round_up(ROWS, 16) * round_up(COLUMNS, 8 * SPLIT) * 4 : 0
//kr let RING_END = STAGES * STAGE_BYTES + OTHER_BYTES - BARRIER_BYTES
//kr let RECEIVED_AT = \
//kr     SPLIT > 1 && RING_END + RECEIVED_BYTES + BARRIER_BYTES <= ROOM_BYTES ? RING_END : 0
//kr let SHARED = max(RING_END, RECEIVED_AT + RECEIVED_BYTES) + BARRIER_BYTES
//kr require SHARED <= ROOM_BYTES

/* The search begins where this estimate of the time, in ns, is least. Its rates are empirical. */
//kr let WAVES = ceil_div(ITEMS * CLUSTER, USABLE_SMS)
//kr let TENSOR_NS = CONSUMERS * SLABS * max(COLUMNS, COLUMNS / 2 + 36) * 4 / 5 + 36 + \
//kr     PROMOTES * (CONSUMERS == 1) * (60 + COLUMNS / 2) + SLABS * FACTORS
/* TMA is slow on lines that do not start at a multiple of 128 bytes. */
//kr let SLOW_LINES = (!A_ALONG_K && TILE_M % STAGE_K && TILE_M < KR_M) * A_LINES + \
//kr     (!B_ALONG_K && TILE_N % STAGE_K && TILE_N < KR_N) * B_LINES
//kr let STAGE_NS = max(TENSOR_NS + 5 * SHIFTED_LINES / 2, \
//kr     (A_LINES + B_LINES) * 4 / 5 + 3 * SLOW_LINES / 2)
//kr let SM_NS = WAVES * K_STAGES * STAGE_NS * (2 * STAGES * STAGES + 3) / (2 * STAGES * STAGES)
/* A GPC runs about NEAR items, over NEAR_M x NEAR_N places, and reads each of their lines once, or
 * twice if it is not aligned. Clusters go to the eight GPCs in turn, so their items lie apart. */
//kr let NEAR = 16 / CLUSTER
//kr let NEAR_N = min(ITEMS_N, CLUSTER > 1 ? NEAR : max(BAND, ceil_div(NEAR, ITEMS_M)))
//kr let NEAR_M = min(ITEMS_M, CLUSTER == 1 ? ceil_div(NEAR, NEAR_N) : \
//kr     BAND == 1 && 8 % ITEMS_M == 0 ? ceil_div(min(NEAR, ITEMS_M), 2) : NEAR)
//kr let GPC_LINES = SPLIT * max(NEAR / (ITEMS_M * ITEMS_N), 1) * \
//kr     (NEAR_M * CLUSTER_M * min(TILE_M, KR_M) * (A_ALIGN < 16 ? 2 : 1) + \
//kr      NEAR_N * CLUSTER_N * min(TILE_N, KR_N) * (B_ALIGN < 16 ? 2 : 1))
//kr let L2_NS = max(ITEMS * CLUSTER, USABLE_SMS) * K_STAGES * GPC_LINES / USABLE_SMS / 10
//kr let DRAM_NS = KR_BATCH * (KR_M + KR_N) * KR_K * KR_A_BYTES / 4500
//kr let RESULT_NS = ceil_div(WAVES, RESIDENT) * (100 + ROWS * COLUMNS / (SPLIT > 1 ? 5 : 24)) * \
//kr     (KR_D_BYTES == 2 && D_ALIGN < 16 && !IS_DENSE ? 3 : 2) / 2
//kr let CLUSTER_NS = (SPLIT > 1) * 350 + (CLUSTER > SPLIT) * 180
//kr let LONGEST_NS = max(max(SM_NS, L2_NS), DRAM_NS)
//kr prefer -(3 * LONGEST_NS / 4 + (SM_NS + L2_NS + DRAM_NS) / 4 + RESULT_NS + CLUSTER_NS + \
//kr     (RESIDENT > WAVES) * 500)

//kr map A_TILES a if(A_ALIGN == 16) element(KR_A_BYTES) tf32(IS_TF32) swizzle(128) promote(128) \
//kr     sizes(A_ALONG_K ? sizes.k : sizes.m, A_ALONG_K ? sizes.m : sizes.k, \
//kr         sizes.a_batch_step ? sizes.batch : 1) \
//kr     steps(sizes.a_line_step, sizes.a_batch_step) \
//kr     box(STAGE_K, (A_ALONG_K ? A_LINES : STAGE_K) / CLUSTER_N, 1)
//kr map B_TILES b if(B_ALIGN == 16) element(KR_A_BYTES) tf32(IS_TF32) swizzle(128) promote(128) \
//kr     sizes(B_ALONG_K ? sizes.k : sizes.n, B_ALONG_K ? sizes.n : sizes.k, \
//kr         sizes.b_batch_step ? sizes.batch : 1) \
//kr     steps(sizes.b_line_step, sizes.b_batch_step) \
//kr     box(STAGE_K, (B_ALONG_K ? B_LINES : STAGE_K) / CLUSTER_M, 1)
//kr launch wgmma grid(min(sizes.items, CLUSTERS) * CLUSTER) block(THREADS) shared(SHARED) \
//kr     cluster(CLUSTER > 1 ? CLUSTER : 0)
//kr describe {CLUSTERS * CLUSTER} blocks multiply tiles of {TILE_M} x {TILE_N} with wgmma, \
//kr     through {STAGES} stages
//kr describe if(SPLIT > 1) with k split {SPLIT} ways in a cluster
//kr describe if(PROMOTES) promoting the sums to f32 after each 128 terms
//kr describe if(HAS_SHIFTERS) after aligning the operands in shared memory

#include "operations/gemm/kernels/hopper/products.cuh"
#include "operations/gemm/kernels/hopper/tiles.cuh"
#include "operations/gemm/kernels/hopper/unaligned_loads.cuh"
#include "operations/gemm/kernels/hopper/unaligned_stores.cuh"

constexpr int tma_bytes = 128 * (A_LINES + B_LINES - SHIFTED_LINES);

template <class Barrier>
KR_DEVICE void load_aligned(const kr_maps &maps, tile at, int k, char *stage, Barrier barrier,
                            kr_sizes sizes) {
    if constexpr (A_ALIGN == 16)
        load_by_tma<operand_a>(&maps.a_tiles, at, k, stage, barrier, sizes);
    if constexpr (B_ALIGN == 16)
        load_by_tma<operand_b>(&maps.b_tiles, at, k, stage, barrier, sizes);
}

KR_DEVICE void load_tiles(const kr_a_t *a, const kr_a_t *b, operand_scales scales,
                          const kr_maps &maps, kr_sizes sizes) {
    unsigned turn = kr_warp();
    bool is_first_warp = turn % 4 == 0;
    if (!HAS_SHIFTERS && !is_first_warp)
        return;
    fill_ring(sizes, [&](tile at, int k, ring_cursor cursor) {
        if (tma_bytes && is_first_warp && kr_elect()) {
            kr_barrier_expect(&cursor.barriers->full, tma_bytes);
            load_aligned(maps, at, k, cursor.memory, &cursor.barriers->full, sizes);
        }
        if constexpr (HAS_BLOCK_SCALES)
            copy_scales(scales, at, k, cursor);
        if constexpr (HAS_SHIFTERS) {
            bool has_stored = copy_lines<operand_a>(a, at, k, cursor.memory, turn, sizes);
            has_stored |= copy_lines<operand_b>(b, at, k, cursor.memory, turn, sizes);
            /* Only an ordinary arrival publishes plain stores. */
            if (has_stored) {
                ptx_wait_for_copies();
                kr_barrier_arrive(&cursor.barriers->landed);
            } else {
                kr_barrier_arrive_after_copies(&cursor.barriers->landed);
            }
            turn -= SHIFTED_LINES / 32;
        }
    });
    if constexpr (HAS_SHIFTERS || HAS_BLOCK_SCALES)
        ptx_wait_for_copies();
}

KR_DEVICE void shift_tiles(const kr_a_t *a, const kr_a_t *b, kr_sizes sizes) {
    unsigned turn = kr_warp();
    rework_ring(sizes, [&](tile at, char *stage) {
        shift_lines<operand_a>(a, at, stage, turn, sizes);
        shift_lines<operand_b>(b, at, stage, turn, sizes);
        turn -= SHIFTED_LINES / 32;
    });
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    wgmma(const kr_a_t *a, const kr_a_t *b, kr_d_t *d, const kr_bias_t *__restrict__ bias,
          const float *slopes, const float *a_scales, const float *b_scales, void *, unsigned *,
          kr_sizes sizes, const __grid_constant__ kr_maps maps) {
    /* The maps and the first stage are on their way while the barriers are set up. */
    if (tma_bytes && kr_warp() == 4 * CONSUMERS + 1 && kr_elect()) {
        if (A_ALIGN == 16)
            kr_tma_prefetch_map(&maps.a_tiles);
        if (B_ALIGN == 16)
            kr_tma_prefetch_map(&maps.b_tiles);
        tile at = tile_of(blockIdx.x / CLUSTER, sizes);
        load_aligned(maps, at, at.first_k, nullptr, nullptr, sizes);
    }
    open_ring(128, (tma_bytes > 0) + 128 * SHIFTERS + 32 * HAS_BLOCK_SCALES);
    operand_scales scales = {a_scales, b_scales, sizes};
    int helper = kr_warp() / 4 - CONSUMERS;
    if (helper == 0) {
        kr_change_registers<LAUNCH_REGISTERS, LOADER_REGISTERS>();
        load_tiles(a, b, scales, maps, sizes);
        leave_ring();
    } else if (HAS_SHIFTERS && helper > 0) {
        kr_change_registers<LAUNCH_REGISTERS,
                            HAS_SHIFTERS ? SHIFTER_REGISTERS : LAUNCH_REGISTERS>();
        shift_tiles(a, b, sizes);
        leave_ring();
    } else {
        kr_change_registers<LAUNCH_REGISTERS, CONSUMER_REGISTERS>();
        ring_cursor cursor;
        float whole_scale = scales.of_whole_product();
        for_each_tile(sizes, [&](tile at) {
            tile_output output = {d, bias, slopes, sizes, at};
            /* Left unset, they would stay live from tile to tile, and the stores would spill. */
            tile_sums sums = {};
            output.prefetch_bias();
            if constexpr (KR_SCALING == KR_SCALING_ROW)
                prefetch_row_scales(scales, at);
            multiply_tile<COLUMNS>(at, first_line_of_warpgroup(), cursor, sums);
            if constexpr (KR_SCALING == KR_SCALING_ROW)
                apply_row_scales(scales, at, sums);
            if constexpr (IS_FP8)
                UNROLLED(i, SLABS * COLUMNS / 2)
                    sums[i % SLABS][i / SLABS] *= whole_scale;
            if constexpr (SPLIT > 1)
                store_across_cluster(sums, output);
            else if constexpr (!IS_STAGED)
                store_directly(sums, output);
            else if constexpr (D_ALIGN == 16)
                store_aligned(sums, output);
            else
                store_unaligned(sums, output);
        });
        if constexpr (IS_STAGED && D_ALIGN < 16 && IS_DENSE)
            kr_tma_wait_for_stores();
    }
}
