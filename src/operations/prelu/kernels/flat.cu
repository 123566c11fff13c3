// The forward pass of PReLU. It treats the tensor as one array, and reads it in aligned pieces (see
// fold.cuh) whatever the length of a channel. A thread's pieces are STRIDE apart. Where that is a
// multiple of the period after which the slopes repeat, the thread looks them up only once.
//
//kr op prelu
//kr varies terms
//kr applies !KR_BACKWARD "it computes no gradients"
// The hardware's widest load, and how many of those fill a cache line.
//kr let MAX_LOAD_BYTES = 16
//kr let CACHE_LINE_PIECES = 8
//kr let PERIOD = max(1, max(KR_KEPT_SIZE_0 * KR_KEPT_STEP_0, \
//kr     max(KR_KEPT_SIZE_1 * KR_KEPT_STEP_1, KR_KEPT_SIZE_2 * KR_KEPT_STEP_2)))
//
// Elements in a piece, which is at least a word unless the tensor is tiny.
//kr tune VEC = 1, 2, 4, 8, 16
//kr let PIECE_BYTES = VEC * KR_SRC_BYTES
//kr require PIECE_BYTES <= MAX_LOAD_BYTES && VEC <= KR_ELEMENTS && \
//kr     (PIECE_BYTES >= 4 || KR_ELEMENTS < 4)
//kr let PIECES = sizes.elements / VEC
//kr let CYCLE = PERIOD / gcd(PERIOD, VEC)
//kr tune BLOCK = 128, 256, 512, 1024
//kr tune UNROLL = 1, 2, 4, 8
//kr require UNROLL == 1 || UNROLL * BLOCK <= PIECES
//
// Whether STRIDE is rounded up to whole cycles of the slopes. In a tensor of many cycles it is also
// rounded to whole cache lines, which can make it 8 times as long.
//kr tune PERIODIC = 0, 1
//kr require !PERIODIC || (BLOCK % CYCLE && UNROLL > 1 && 2 * CYCLE <= PIECES)
//kr let MANY_CYCLES = 32
//kr let LINED_CYCLE = CYCLE * MANY_CYCLES * UNROLL < PIECES ? \
//kr     CYCLE * CACHE_LINE_PIECES / gcd(CYCLE, CACHE_LINE_PIECES) : CYCLE
//kr let STRIDE = PERIODIC ? round_up(BLOCK, LINED_CYCLE) : BLOCK
//kr let SAME_SLOPES = STRIDE % CYCLE == 0
// The slopes may fill half of the 64 registers that the launch bounds leave a thread.
//kr let MAX_THREAD_SLOPES = 32
//kr require SAME_SLOPES || UNROLL * VEC <= MAX_THREAD_SLOPES
//
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//kr let THREADS = sizes.pieces / (STRIDE * UNROLL) * STRIDE + \
//kr     min(STRIDE, sizes.pieces % (STRIDE * UNROLL))
//kr let ALL_EXIST = !varies(terms) && PIECES % (STRIDE * UNROLL) == 0 && THREADS % BLOCK == 0
// Elements after the last piece are taken singly.
//kr let LOOSE = sizes.elements % VEC
//kr let HAS_LOOSE = (varies(terms) ? KR_OUTPUTS : KR_ELEMENTS) % VEC != 0
//kr launch flat grid(max(1, ceil_div(sizes.threads, BLOCK))) block(BLOCK)
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time. Their values are empirical, as are the limits above that are not the hardware's:
// a comment gives the effect that a constant stands for, and no derivation of its value.
//
// Each halving of a piece doubles the load instructions.
//kr let NARROW_LOAD_LOSS = 60
//kr prefer -NARROW_LOAD_LOSS * log2(MAX_LOAD_BYTES / PIECE_BYTES)
// Few bytes in flight leave the latency unhidden, and many cost registers. The best amount for a
// thread lies between these two, and the loss is for each factor of sqrt(2) away from it.
//kr let BEST_BYTES_LOW = 32
//kr let BEST_BYTES_HIGH = 64
//kr let DEPTH_LOSS = 12
//kr prefer -DEPTH_LOSS * \
//kr     abs(2 * log2(UNROLL * PIECE_BYTES) - log2(BEST_BYTES_LOW) - log2(BEST_BYTES_HIGH))
// What it takes to find a piece's slopes, counted in loads of up to SLOPE_LOAD_BYTES; the cases are
// those of load_slopes. The loss is for one such load to each byte of data.
//kr let CROSSING_LOADS = 3
//kr let SLOPE_LOAD_BYTES = 8
//kr let SLOPE_LOAD_LOSS = 160
//kr let SLOPE_LOADS = KR_KEPT_STEP_0 % VEC == 0 ? 1 : KR_KEPT_STEP_0 > VEC ? CROSSING_LOADS : \
//kr     (KR_KEPT_STEP_0 == 1 && (KR_KEPT_SIZE_0 % VEC == 0 || KR_TERMS == 1) ? 1 : \
//kr     VEC / gcd(KR_KEPT_STEP_0, VEC)) * max(1, VEC * KR_WEIGHT_BYTES / SLOPE_LOAD_BYTES)
//kr prefer -SLOPE_LOAD_LOSS * SLOPE_LOADS / (PIECE_BYTES * (SAME_SLOPES ? UNROLL : 1))
// A longer stride scatters a block's accesses.
//kr let PERIODIC_LOSS = 8
//kr prefer -PERIODIC_LOSS * PERIODIC
// Every multiprocessor should have several blocks.
//kr let ENOUGH_BLOCKS_PER_SM = 4
//kr let BUSY_SMS_GAIN = 200
//kr prefer min(BUSY_SMS_GAIN, BUSY_SMS_GAIN * THREADS / (BLOCK * KR_SMS * ENOUGH_BLOCKS_PER_SM))
// Ties go to a middling block; the loss is for each doubling or halving from it.
//kr let USUAL_BLOCK = 256
//kr let UNUSUAL_BLOCK_LOSS = 4
//kr prefer -UNUSUAL_BLOCK_LOSS * abs(log2(BLOCK) - log2(USUAL_BLOCK))
// The data is read once, so it should bypass L1.
//kr let OTHER_HINT_LOSS = 10
//kr prefer -OTHER_HINT_LOSS * (HINT != 1)
//
//kr describe {UNROLL} x {PIECE_BYTES} bytes a thread
//kr describe if(SAME_SLOPES && UNROLL > 1) with the same slopes

#include "operations/shared/kernels/fold.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK) flat(PARAMETERS) {
    constexpr int lookups = SAME_SLOPES ? 1 : UNROLL;
    kr_size_t thread = (kr_size_t)blockIdx.x * BLOCK + threadIdx.x;
    kr_size_t first = thread / STRIDE * STRIDE * UNROLL + thread % STRIDE;
    kr_size_t offsets[UNROLL];
    bool present[UNROLL];
    Piece<VEC> pieces[UNROLL];
    Slope slopes[lookups][VEC];
    UNROLLED(i, UNROLL) {
        kr_size_t piece = first + i * (kr_size_t)STRIDE;
        present[i] = ALL_EXIST || (thread < sizes.threads && piece < sizes.pieces);
        offsets[i] = piece * VEC;
        pieces[i] = load_piece<VEC, HINT>(OPERANDS, offsets[i], present[i]);
    }
    UNROLLED(i, lookups)
        load_slopes<VEC>(OPERANDS, present[i] ? offsets[i] : 0, slopes[i]);
    UNROLLED(i, UNROLL)
        write_piece(OPERANDS, offsets[i], pieces[i], slopes[i % lookups], present[i]);
#if HAS_LOOSE
    if (thread < sizes.loose)
        visit(OPERANDS, sizes.pieces * (kr_size_t)VEC + thread);
#endif
}
