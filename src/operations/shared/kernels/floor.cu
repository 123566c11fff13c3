// The kernel that measures a problem's floor: the time that it takes just to move the data. It
// reads as many bytes as the inputs hold and writes as many as the outputs do, in order, and
// computes nothing. Every tile takes the same share of each tensor.
//
//kr op gemm reduce prelu softmax norm topk grouped
//kr role floor
//kr takes a_scales, b_scales
//kr let IS_GEMM = KR_OP == KR_OP_GEMM
//kr let IS_GROUPED = KR_OP == KR_OP_GROUPED
//kr let IS_REDUCE = KR_OP == KR_OP_REDUCE
//kr let DATA = KR_ELEMENTS * KR_SRC_BYTES
//kr let IS_TOPK = KR_OP == KR_OP_TOPK
//kr let WEIGHTS = (KR_OP == KR_OP_NORM ? KR_COLUMNS : KR_OUTPUTS) * KR_WEIGHT_BYTES
//
// A batch may share its operands, so it is bounded by their span.
//kr let A_SPAN = (KR_M - 1) * KR_A_ROW_STEP + (KR_K - 1) * KR_A_COLUMN_STEP + \
//kr     (KR_BATCH - 1) * KR_A_BATCH_STEP + 1
//kr let B_SPAN = (KR_K - 1) * KR_B_ROW_STEP + (KR_N - 1) * KR_B_COLUMN_STEP + \
//kr     (KR_BATCH - 1) * KR_B_BATCH_STEP + 1
//kr let SLOPES = (KR_M - 1) * KR_SLOPE_ROW_STEP + (KR_N - 1) * KR_SLOPE_COLUMN_STEP + \
//kr     (KR_BATCH - 1) * KR_SLOPE_BATCH_STEP + 1
// The weights of an empty group are not read, and neither are their scales.
//kr let A_COUNT = IS_GROUPED ? KR_USED_GROUPS : KR_BATCH
//kr let B_COUNT = IS_GROUPED ? 1 : KR_BATCH
//kr let K_SCALES = KR_SCALING == KR_SCALING_BLOCK ? ceil_div(KR_K, 128) : KR_SCALING == KR_SCALING_ROW
//kr let A_SCALE_ROWS = KR_SCALING == KR_SCALING_BLOCK ? ceil_div(KR_M, 128) : KR_M
//kr let WRITE_0 = IS_GEMM || IS_GROUPED ? KR_M * KR_N * B_COUNT * KR_D_BYTES : \
//kr     IS_REDUCE ? KR_WRITES_VALUES * KR_OUTPUTS * KR_DST_BYTES : \
//kr     IS_TOPK ? KR_ROWS * KR_K * KR_SRC_BYTES : DATA
//kr let WRITE_1 = (KR_WRITES_INDICES * KR_OUTPUTS + KR_ROWS * KR_K) * KR_INDEX_BYTES + \
//kr     KR_BACKWARD * WEIGHTS
//kr let WRITE_2 = KR_BACKWARD ? KR_LAYER * WEIGHTS : KR_RESIDUAL * DATA
//kr let READ_0 = IS_GEMM ? min(KR_M * KR_K * KR_BATCH, A_SPAN) * KR_A_BYTES : \
//kr     IS_GROUPED ? KR_M * KR_K * A_COUNT * KR_A_BYTES : DATA
//kr let READ_1 = IS_GEMM ? min(KR_K * KR_N * KR_BATCH, B_SPAN) * KR_B_BYTES : \
//kr     IS_GROUPED ? KR_K * KR_N * KR_B_BYTES : WEIGHTS
//kr let READ_2 = KR_HAS_BETA * WRITE_0 + KR_BACKWARD * DATA + KR_GROUPS * 4
//kr let READ_3 = KR_BIAS * KR_M * KR_BIAS_BYTES + (KR_LAYER && !KR_BACKWARD) * WEIGHTS
//kr let READ_4 = IS_GEMM && KR_ACTIVATION == KR_ACTIVATION_PRELU ? SLOPES * 4 : KR_RESIDUAL * DATA
//kr let READ_5 = A_COUNT * A_SCALE_ROWS * K_SCALES * 4
//kr let READ_6 = B_COUNT * KR_N * K_SCALES * 4
// Only a gemm's pointers can be aligned to less than 16 bytes.
//kr let MAY_BE_SKEWED = IS_GEMM && (KR_A_ALIGN < 16 || KR_B_ALIGN < 16 || KR_D_ALIGN < 16)
//
// kernel/declared/floor.c takes the part between these marks for an operation of a user's.
// Any operation: begin
//kr let LARGEST = max(max(max(READ_0, READ_1), max(READ_2, READ_3)), \
//kr     max(max(max(READ_4, READ_5), READ_6), max(max(WRITE_0, WRITE_1), WRITE_2)))
//kr let READS = READ_0 + READ_1 + READ_2 + READ_3 + READ_4 + READ_5 + READ_6
//
// UNROLL is a thread's 16-byte loads from the largest tensor. Its loads from all of them must fit
// into the 64 registers that the launch bounds leave it by asking for SM_THREADS threads.
//kr tune BLOCK = 256, 512
//kr tune UNROLL = 1, 2, 4, 8
//kr let SM_THREADS = 1024
//kr let MAX_THREAD_LOADS = 10
//kr require UNROLL * READS <= MAX_THREAD_LOADS * LARGEST
//kr let TILES = ceil_div(LARGEST, 16 * BLOCK * UNROLL)
// Whether the grid is no larger than the device, and each block takes many tiles. A block takes
// them one after another, so each tile must keep several loads in flight.
//kr tune PERSISTENT = 0, 1
//kr let MIN_PERSISTENT_UNROLL = 4
//kr let RESIDENT = KR_SMS * SM_THREADS / BLOCK
//kr require !PERSISTENT || (TILES > RESIDENT && UNROLL >= MIN_PERSISTENT_UNROLL)
//kr let BLOCKS = PERSISTENT ? ceil_div(TILES, ceil_div(TILES, RESIDENT)) : TILES
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//kr launch floor_bytes grid(BLOCKS) block(BLOCK)
//
// The preferences only decide where the search begins. They are points without a unit, and their
// values are empirical, as are the limits above.
//
// A problem that writes much wants less unrolling than one that mostly reads, and a small one less
// still, so that it spreads over the device. The loss is for each factor of two from the best.
//kr let WRITING_UNROLL = 2
//kr let READING_UNROLL = 4
//kr let SM_BYTES_PER_UNROLL = 8192
//kr let BEST_UNROLL = min(2 * WRITE_0 > LARGEST ? WRITING_UNROLL : READING_UNROLL, \
//kr     ceil_div(LARGEST, KR_SMS * SM_BYTES_PER_UNROLL))
//kr let OTHER_UNROLL_LOSS = 2
//kr prefer -OTHER_UNROLL_LOSS * abs(log2(UNROLL) - log2(BEST_UNROLL))
// The smaller block comes first, with one tile each and loads that bypass L1.
//kr let LARGE_BLOCK_LOSS = 3
//kr let PERSISTENT_LOSS = 1
//kr let OTHER_HINT_LOSS = 2
//kr prefer -LARGE_BLOCK_LOSS * (BLOCK == 512) - PERSISTENT_LOSS * PERSISTENT - \
//kr     OTHER_HINT_LOSS * (HINT != 1)
//
//kr describe moves the bytes, {UNROLL} x 16 a thread

#include "kernel/include/packed.cuh"

constexpr bool may_be_skewed = MAY_BE_SKEWED;

/* The aligned chunks of one tensor, and fewer than 16 loose bytes at each end. */
template <long long Bytes> struct Stream {
    static constexpr long long share = ((Bytes / 16 + TILES - 1) / TILES + 31) / 32 * 32;
    static constexpr int steps = (share + BLOCK - 1) / BLOCK;
    unsigned char *data;
    long long head, chunks;
    Packed<unsigned, 4> loaded[steps + !steps];
    Packed<unsigned char, 1> loose = {};

    __device__ __forceinline__ Stream(const void *start) : data((unsigned char *)start) {
        head = may_be_skewed ? min((long long)(-(unsigned long long)start % 16), Bytes) : 0;
        chunks = (Bytes - head) / 16;
    }

    /* The address of a thread's chunk, and whether there is one. */
    __device__ __forceinline__ bool chunk(unsigned tile, int step, unsigned *&at) const {
        long long within = step * BLOCK + threadIdx.x, number = tile * share + within;
        at = (unsigned *)(data + head + 16 * number);
        return (share % BLOCK == 0 || within < share) &&
               ((!may_be_skewed && share * TILES == Bytes / 16) || number < chunks);
    }

    __device__ __forceinline__ bool loose_byte(unsigned tile, unsigned char *&at) const {
        long long number = threadIdx.x < head ? threadIdx.x : threadIdx.x + 16 * chunks;
        at = data + number;
        return tile == 0 && number < Bytes;
    }

    __device__ __forceinline__ void load(unsigned tile) {
        unsigned *at;
        UNROLLED(i, steps) {
            bool present = chunk(tile, i, at);
            loaded[i] = load_packed<4, HINT>(at, present);
        }
        if constexpr (Bytes % 16 != 0 || (may_be_skewed && Bytes > 0)) {
            unsigned char *byte;
            bool present = loose_byte(tile, byte);
            loose = load_packed<1, HINT>(byte, present);
        }
    }

    __device__ __forceinline__ unsigned digest() const {
        unsigned bits = loose.words[0];
        UNROLLED(i, steps)
            UNROLLED(j, 4)
                bits ^= loaded[i].words[j];
        return bits;
    }

    __device__ __forceinline__ void store(unsigned tile, unsigned bits) const {
        unsigned *at;
        UNROLLED(i, steps)
            if (chunk(tile, i, at))
                kr_store<4>(at, {{bits, ~bits, bits * 3, bits * 5}});
        if constexpr (Bytes % 16 != 0 || (may_be_skewed && Bytes > 0)) {
            unsigned char *byte;
            if (loose_byte(tile, byte))
                *byte = bits;
        }
    }
};

/* Pointers that are left out are null. */
KR_DEVICE void move(const void *const (&reads)[7], void *const (&writes)[3]) {
    Stream<READ_0> a(reads[0]);
    Stream<READ_1> b(reads[1]);
    Stream<READ_2> c(reads[2]);
    Stream<READ_3> d(reads[3]);
    Stream<READ_4> e(reads[4]);
    Stream<READ_5> f(reads[5]);
    Stream<READ_6> g(reads[6]);
    unsigned tile = blockIdx.x;
#pragma unroll 1
    do {
        a.load(tile), b.load(tile), c.load(tile), d.load(tile), e.load(tile), f.load(tile),
            g.load(tile);
        unsigned bits = a.digest() ^ b.digest() ^ c.digest() ^ d.digest() ^ e.digest() ^
                        f.digest() ^ g.digest();
        Stream<WRITE_0>(writes[0]).store(tile, bits);
        Stream<WRITE_1>(writes[1]).store(tile, bits);
        Stream<WRITE_2>(writes[2]).store(tile, bits);
        if (bits == 0x9e3779b9) /* any value; the test keeps the compiler from dropping loads */
            *(unsigned char *)writes[WRITE_0 ? 0 : 1] = 0;
        tile += BLOCKS;
    } while (PERSISTENT && tile < TILES);
}

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK, SM_THREADS / BLOCK) floor_bytes
// Any operation: end

#if IS_GEMM
KERNEL(const void *a, const void *b, void *d, const void *bias, const void *weights,
       const void *a_scales, const void *b_scales) {
    move({a, b, d, bias, weights, a_scales, b_scales}, {d});
}
#elif IS_GROUPED
KERNEL(const void *a, const void *b, void *d, const void *ends, const void *a_scales,
       const void *b_scales) {
    move({a, b, ends, nullptr, nullptr, a_scales, b_scales}, {d});
}
#elif KR_OP == KR_OP_SOFTMAX
KERNEL(const void *src, void *dst, const void *diff_dst, void *diff_src) {
    move({KR_BACKWARD ? dst : src, nullptr, diff_dst}, {KR_BACKWARD ? diff_src : dst});
}
#elif KR_OP == KR_OP_NORM
KERNEL(const void *src, const void *weights, const void *bias, const void *residual,
       const void *diff_dst, void *dst, void *sum, void *diff_src, void *diff_weights,
       void *diff_bias) {
    move({src, weights, diff_dst, bias, residual},
         {KR_BACKWARD ? diff_src : dst, diff_weights, KR_BACKWARD ? diff_bias : sum});
}
#elif IS_REDUCE || IS_TOPK
KERNEL(const void *src, void *dst, void *indices, void *, unsigned *) {
    move({src, nullptr, dst}, {dst, indices});
}
#else
KERNEL(const void *src, const void *weights, const void *diff_dst, void *dst, void *diff_src,
       void *diff_weights, void *, unsigned *) {
    move({src, weights, diff_dst}, {KR_BACKWARD ? diff_src : dst, diff_weights});
}
#endif
