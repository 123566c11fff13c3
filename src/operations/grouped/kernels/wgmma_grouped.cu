/* A grouped GEMM on Hopper's tensor cores, in one persistent launch that serves any routing.
 *
 * A tile is ROWS rows of one group's weights times up to COLUMNS of its tokens. One warp of each
 * block reads the groups' ends, takes the next tile that no block has taken, and fills the ring of
 * stages for it. CONSUMERS warpgroups multiply with the narrowest wgmma that holds its tokens. */
//kr op grouped
//kr arch sm_90a
//kr varies n, steps
//kr applies KR_K * KR_A_BYTES % 16 == 0 "a row of k terms must be a multiple of 16 bytes"
//kr applies max(max(KR_M, KR_N), KR_K) < 1 << 30 "a side is too long"

/* The hardware's limits. CUDA keeps some shared memory of each block for itself. */
//kr let WARPGROUP_REGISTERS = 512
//kr let RESERVED_SHARED_BYTES = 1024

/* How the shared pipeline is used here: wgmma's rows are the weights', and there is no cluster. */
//kr let IS_FP8 = KR_A_BYTES == 1
//kr let HAS_BLOCK_SCALES = KR_SCALING == KR_SCALING_BLOCK
//kr let PROMOTES = IS_FP8
//kr let STAGE_K = 128 / KR_A_BYTES
//kr let K_STAGES = ceil_div(KR_K, STAGE_K)
//kr let A_ALONG_K = 1
//kr let B_ALONG_K = 1
//kr let FLIP = 0
//kr let ROWS_IN_REGISTERS = 0
//kr let CLUSTER_M = 1
//kr let CLUSTER_N = 1
//kr let SPLIT = 1
//kr let CLUSTER = 1
//kr let RECEIVED_AT = 0
//kr let IS_PERSISTENT = 1

//kr tune ROWS = 64, 128, 192, 256
//kr require ROWS < KR_M + 64
//kr let CONSUMERS = ROWS == 192 ? 3 : ROWS > 64 ? 2 : 1
//kr let SLABS = ROWS == 256 ? 2 : 1
/* Tokens are loaded and multiplied in slices, four at a time where a tile has so many. */
//kr let SLICE = 16
//kr tune COLUMNS = 16, 32, 64, 96, 128, 192, 256
//kr require COLUMNS < 2 * KR_N || COLUMNS == SLICE
//kr let TILE_M = ROWS
//kr let TILE_N = COLUMNS
//kr let ITEMS_M = ceil_div(KR_M, ROWS)
//kr let MOST_ITEMS = ITEMS_M * (min(KR_GROUPS, sizes.n) + sizes.n / COLUMNS)
//kr require MOST_ITEMS < 1 << 30
//kr tune BAND = 4, 16
//kr require BAND == 4 || KR_N > 4 * COLUMNS
/* The tensor cores set the time of a group with over BALANCED_TOKENS, and memory that of the
 * others. With MIXES, tiles of the two kinds run side by side, which keeps both busy. */
//kr let BALANCED_TOKENS = 224
//kr tune MIXES = 1, 0
//kr require MIXES || KR_N > BALANCED_TOKENS

/* The blocks that a multiprocessor holds at once. They share its registers and shared memory. */
//kr tune RESIDENT = 1, 2
//kr let THREADS = 128 * (CONSUMERS + 1)
//kr let LAUNCH_REGISTERS = min(WARPGROUP_REGISTERS / RESIDENT / (CONSUMERS + 1), 255) / 8 * 8
//kr let SUMS = (SLABS + PROMOTES) * COLUMNS / 2 + HAS_BLOCK_SCALES * COLUMNS / 4
//kr let LOADER_REGISTERS = SUMS + 48 > LAUNCH_REGISTERS ? 56 : LAUNCH_REGISTERS
//kr let CONSUMER_REGISTERS = \
//kr     min(((CONSUMERS + 1) * LAUNCH_REGISTERS - LOADER_REGISTERS) / CONSUMERS / 8 * 8, 248)
//kr require SUMS + 32 <= CONSUMER_REGISTERS && COLUMNS / 2 + 26 <= LAUNCH_REGISTERS

//kr let A_LINES = ROWS
//kr let B_LINES = COLUMNS
//kr let SCALE_ROWS = gcd(ROWS, 128)
//kr let SCALE_BYTES = HAS_BLOCK_SCALES * 4 * (COLUMNS + ROWS / SCALE_ROWS)
//kr let STAGE_BYTES = round_up(128 * (ROWS + COLUMNS) + SCALE_BYTES, 1024)
//kr let IS_STAGED = KR_M % 8 == 0
/* Stores straight from this many sums would spill registers. */
//kr require IS_STAGED || SLABS * COLUMNS <= 128
//kr let STAGED_PITCH = 16 * 9
//kr let STAGED_BYTES = IS_STAGED * min(COLUMNS, 64) * STAGED_PITCH
//kr let ROUTING_BYTES = 3 * 4 * round_up(KR_GROUPS, 32)
//kr let BARRIER_BYTES = 1024
//kr let OTHER_BYTES = CONSUMERS * STAGED_BYTES + ROUTING_BYTES + BARRIER_BYTES
//kr let ROOM_BYTES = (KR_SHARED_BYTES + RESERVED_SHARED_BYTES) / RESIDENT - RESERVED_SHARED_BYTES
/* More loads in flight than this slow the memory down. */
//kr let MAX_STAGES = 12
//kr let STAGES = min((ROOM_BYTES - OTHER_BYTES) / STAGE_BYTES, MAX_STAGES / RESIDENT)
//kr require STAGES >= 3
//kr let SHARED = STAGES * STAGE_BYTES + OTHER_BYTES

/* The search begins where this estimate of the time at the problem's own routing, in ns, is least.
 * Its rates are those of wgmma.cu. */
//kr let TILES_N = KR_LARGEST_GROUP <= COLUMNS ? KR_USED_GROUPS : \
//kr     max(KR_N / COLUMNS + KR_USED_GROUPS / 2, KR_USED_GROUPS + KR_LARGEST_GROUP / COLUMNS)
//kr let WIDTH = min(ceil_div(KR_N, TILES_N) + SLICE / 2, COLUMNS)
//kr let TENSOR_NS = CONSUMERS * SLABS * max(WIDTH, WIDTH / 2 + 36) * 4 / 5 + 36 + \
//kr     PROMOTES * ((CONSUMERS == 1) * 60 + SLABS * WIDTH / 4)
//kr let TILE_NS = K_STAGES * max(TENSOR_NS, (ROWS + WIDTH) * 2) + 100 + ROWS * WIDTH / 24
//kr let SM_NS = (ITEMS_M * TILES_N + KR_SMS / 2) * TILE_NS / KR_SMS
//kr let DRAM_NS = (KR_USED_GROUPS * KR_M + KR_N) * KR_K * KR_A_BYTES / 3000
//kr prefer -(3 * max(SM_NS, DRAM_NS) + SM_NS + TILE_NS)

/* The weights come from memory, which is faster when asked for two lines of a row at once. */
//kr map A_TILES a element(KR_A_BYTES) swizzle(128) promote(256) sizes(KR_K, KR_M, KR_GROUPS) \
//kr     steps(KR_K, KR_M * KR_K) box(STAGE_K, ROWS, 1)
//kr map B_SLICE b element(KR_A_BYTES) swizzle(128) promote(128) sizes(KR_K, sizes.n) \
//kr     steps(KR_K) box(STAGE_K, SLICE)
//kr map B_SLICES b if(COLUMNS >= 4 * SLICE) element(KR_A_BYTES) swizzle(128) promote(128) \
//kr     sizes(KR_K, sizes.n) steps(KR_K) box(STAGE_K, 4 * SLICE)
//kr counters 1
//kr launch wgmma_grouped grid(min(sizes.most_items, KR_SMS * RESIDENT)) block(THREADS) \
//kr     shared(SHARED)
//kr describe persistent blocks multiply tiles of {ROWS} rows and up to {COLUMNS} tokens with \
//kr     wgmma, through {STAGES} stages

#include "operations/gemm/kernels/hopper/products.cuh"
#include "operations/gemm/kernels/hopper/staged_stores.cuh"
#include "operations/grouped/kernels/routing.cuh"

/* The loader leaves each tile with its first stage, in the barriers' part of shared memory. A tile
 * that ends at token 0 says that there are no more. */
KR_DEVICE tile &tile_in(ring_cursor cursor) {
    static_assert(STAGES * (sizeof(stage_barriers) + sizeof(tile)) <= BARRIER_BYTES, "they fit");
    return ((tile *)(shared_memory + SHARED) - STAGES)[cursor.stage];
}

KR_DEVICE int width_of(tile at) {
    return (at.end_n - at.n + SLICE - 1) / SLICE * SLICE;
}

/* A last slice may hold tokens of the next group, whose sums are never stored. */
KR_DEVICE void load_operands(const kr_maps &maps, tile at, int k, ring_cursor cursor,
                             kr_sizes sizes) {
    kr_barrier *full = &cursor.barriers->full;
    int width = width_of(at), line = 0;
    kr_barrier_expect(full, 128 * (ROWS + width));
    load_by_tma<operand_a>(&maps.a_tiles, at, k, cursor.memory, full, sizes);
    auto load_tokens = [&](const kr_tensor_map *map, int lines) {
#pragma unroll 1
        for (; line + lines <= width; line += lines)
            kr_tma_load(cursor.memory + 128 * (ROWS + line), map, {k, at.n + line}, full);
    };
    if constexpr (COLUMNS >= 4 * SLICE)
        load_tokens(&maps.b_slices, 4 * SLICE);
    load_tokens(&maps.b_slice, SLICE);
}

/* Every tile leads to one count, so the last leaves the counter at 0. */
KR_DEVICE unsigned take_item(unsigned *counter, unsigned items) {
    unsigned taken = threadIdx.x % 32 == 0 ? atomicInc(counter, items - 1) : 0;
    return gridDim.x + __shfl_sync(0xffffffff, taken, 0);
}

KR_DEVICE void load_tiles(const routing &groups, operand_scales scales, unsigned *counter,
                          const kr_maps &maps, kr_sizes sizes) {
    ring_cursor cursor;
    unsigned items = groups.items();
    for (unsigned item = blockIdx.x; item < items; item = take_item(counter, items)) {
        tile at = groups.tile_of(item);
#pragma unroll 1
        for (int k = 0; k < KR_K; k += STAGE_K, cursor.advance()) {
            kr_barrier_wait(&cursor.barriers->empty, cursor.parity ^ 1);
            if (kr_elect()) {
                if (k == 0)
                    tile_in(cursor) = at;
                load_operands(maps, at, k, cursor, sizes);
            }
            if constexpr (HAS_BLOCK_SCALES)
                copy_scales(scales, at, k, cursor);
        }
    }
    kr_barrier_wait(&cursor.barriers->empty, cursor.parity ^ 1);
    if (kr_elect()) {
        tile_in(cursor).end_n = 0;
        kr_barrier_arrive(&cursor.barriers->full);
    }
    if constexpr (HAS_BLOCK_SCALES) {
        ptx_wait_for_copies();
        kr_barrier_arrive(&cursor.barriers->full);
    }
}

#if COLUMNS > 16
DEFINE_PRODUCT(16)
#endif
#if COLUMNS > 32
DEFINE_PRODUCT(32)
DEFINE_PRODUCT(48)
#endif
#if COLUMNS > 64
DEFINE_PRODUCT(64)
DEFINE_PRODUCT(80)
#endif
#if COLUMNS > 96
DEFINE_PRODUCT(96)
DEFINE_PRODUCT(112)
#endif
#if COLUMNS > 128
DEFINE_PRODUCT(128)
DEFINE_PRODUCT(144)
DEFINE_PRODUCT(160)
DEFINE_PRODUCT(176)
#endif
#if COLUMNS > 192
DEFINE_PRODUCT(192)
DEFINE_PRODUCT(208)
DEFINE_PRODUCT(224)
DEFINE_PRODUCT(240)
#endif

template <int Width = SLICE>
KR_DEVICE void multiply_narrowly(int width, tile at, int first_line, ring_cursor &cursor,
                                 tile_sums &sums) {
    if (Width == COLUMNS || width == Width)
        multiply_tile<Width>(at, first_line, cursor, sums);
    else if constexpr (Width < COLUMNS)
        multiply_narrowly<Width + SLICE>(width, at, first_line, cursor, sums);
}

/* Only the lane that releases the stage reads it, since only its reads are then ordered before the
 * loader's next write. The shuffles also tell the compiler that the whole warp takes one branch. */
KR_DEVICE tile receive_tile(ring_cursor cursor) {
    tile at = threadIdx.x % 32 == 0 ? tile_in(cursor) : tile{};
    auto shared = [](int value) { return __shfl_sync(0xffffffff, value, 0); };
    return {shared(at.m), shared(at.n), 0, 0, KR_K, shared(at.end_n)};
}

KR_DEVICE void multiply_tiles(kr_d_t *d, kr_sizes sizes) {
    int first_line = first_line_of_warpgroup();
    tile_sums sums = {};
    for (ring_cursor cursor;;) {
        kr_barrier_wait(&cursor.barriers->full, cursor.parity);
        tile at = receive_tile(cursor);
        if (at.end_n == 0)
            return;
        tile_output output = {d, nullptr, nullptr, sizes, at};
        multiply_narrowly(width_of(at), at, first_line, cursor, sums);
        if constexpr (IS_STAGED)
            store_aligned(sums, output);
        else
            store_directly(sums, output);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    wgmma_grouped(const kr_a_t *, const kr_b_t *, kr_d_t *d, const int *ends, const float *a_scales,
                  const float *b_scales, void *, unsigned *counter, kr_sizes sizes,
                  const __grid_constant__ kr_maps maps) {
    auto &groups = *(routing *)(shared_memory + SHARED - BARRIER_BYTES - ROUTING_BYTES);
    int warp = kr_warp();
    if (warp == 4 * CONSUMERS)
        groups.read(ends, sizes.n);
    if (warp == 4 * CONSUMERS + 1 && kr_elect()) {
        kr_tma_prefetch_map(&maps.a_tiles);
        kr_tma_prefetch_map(&maps.b_slice);
        if (COLUMNS >= 4 * SLICE)
            kr_tma_prefetch_map(&maps.b_slices);
    }
    open_ring(1, 1 + 32 * HAS_BLOCK_SCALES);
    if (warp >= 4 * CONSUMERS) {
        kr_change_registers<LAUNCH_REGISTERS, LOADER_REGISTERS>();
        if (warp == 4 * CONSUMERS)
            load_tiles(groups, {a_scales, b_scales, sizes}, counter, maps, sizes);
    } else {
        kr_change_registers<LAUNCH_REGISTERS, CONSUMER_REGISTERS>();
        multiply_tiles(d, sizes);
    }
}
