// Reductions and PReLU weight gradients whose fastest axis is reduced, such as the sums of a
// matrix's rows. fold.cuh defines the words term, piece and fold.
//
// An output's terms lie in runs of consecutive elements. A team of LANES threads, from one thread
// to a block, reads the runs in aligned pieces. The few elements that are left over at either end
// of a run are its edges, and are read singly. A team takes several short rows at a time, and long
// ones are split among blocks.
//
//kr op reduce prelu
//kr varies outputs, terms, steps
//kr applies KR_OP == KR_OP_REDUCE || KR_BACKWARD "the forward pass sums nothing"
//kr applies KR_REDUCED_RANK && (!KR_KEPT_RANK || KR_REDUCED_STEP_0 < KR_KEPT_STEP_0) \
//kr     "the fastest axis is not reduced"
//kr applies !varies(steps) || (KR_REDUCED_RANK == 1 && KR_REDUCED_STEP_0 == 1) \
//kr     "steps can vary only where each output's terms are one run"
//
// The hardware's widest load, the least that it fetches from L2, and its largest portable cluster.
//kr let MAX_LOAD_BYTES = 16
//kr let SECTOR_BYTES = 32
//kr let MAX_CLUSTER_BLOCKS = 8
// The launch bounds ask for this many threads on a multiprocessor, which leaves each 64 registers.
//kr let SM_THREADS = 1024
// A thread that adds up split outputs loads this many words at once, as in mailbox.cuh.
//kr let READER_WORDS = 8
//
//kr let INPUTS = 1 + KR_BACKWARD
//kr let BYTES = KR_ELEMENTS * KR_SRC_BYTES * INPUTS
//kr let ONE_RUN = KR_REDUCED_RANK == 1 && KR_REDUCED_STEP_0 == 1
//kr let RUN = ONE_RUN ? sizes.terms : KR_REDUCED_STEP_0 == 1 ? KR_REDUCED_SIZE_0 : 1
//kr let RUNS = ONE_RUN ? 1 : sizes.terms / RUN
//kr let RUN_VARIES = ONE_RUN && varies(terms)
// Every run starts at a multiple of any power of two that divides STARTS.
//kr let STARTS = KR_KEPT_STEP_0 | KR_KEPT_STEP_1 | KR_KEPT_STEP_2 | KR_KEPT_STEP_3 | \
//kr     KR_KEPT_STEP_4 | KR_KEPT_STEP_5 | KR_KEPT_STEP_6 | KR_REDUCED_STEP_1 | \
//kr     KR_REDUCED_STEP_2 | KR_REDUCED_STEP_3 | KR_REDUCED_STEP_4 | KR_REDUCED_STEP_5 | \
//kr     KR_REDUCED_STEP_6 | KR_REDUCED_STEP_7 | varies(steps)
//kr let EVEN_VEC = gcd(STARTS | RUN | RUN_VARIES, MAX_LOAD_BYTES / KR_SRC_BYTES)
//kr let FOLD_WORDS = (KR_ACC_BYTES == 8 ? 2 : 1) + KR_WRITES_INDICES * (KR_TERMS >> 31 ? 2 : 1)
//
// Elements in a piece. More than EVEN_VEC leaves edges, which only a run of several pieces repays.
//kr tune VEC = 1, 2, 4, 8, 16
//kr let MIN_EDGED_PIECES = 4
//kr let PIECE_BYTES = VEC * KR_SRC_BYTES
//kr require PIECE_BYTES <= MAX_LOAD_BYTES && \
//kr     (VEC == EVEN_VEC || (VEC > EVEN_VEC && RUN >= MIN_EDGED_PIECES * VEC))
//kr let SHIFTS = STARTS % VEC != 0
//kr let RUN_PIECES = sizes.run / VEC
//kr let RUN_EDGES = (RUN_VARIES ? VEC - 1 : RUN % VEC) + SHIFTS * VEC
//kr let PIECES = sizes.runs * sizes.run_pieces
//
// A team reads at least a sector at a time, unless it gets through a run in a few loads anyway.
//kr tune BLOCK = 128, 256, 512, 1024
//kr tune LANES = 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024
//kr let MAX_NARROW_LOADS = 4
//kr require LANES <= BLOCK && LANES <= next_pow2(PIECES)
//kr require LANES * PIECE_BYTES >= SECTOR_BYTES || LANES * MAX_NARROW_LOADS >= RUN_PIECES
//
// Splits the outputs until the grid is this many times what the device holds at once, or for 0 not
// at all. Part of the grid is left for the collectors, whose threads take at least half of
// READER_WORDS each.
//kr tune WAVES = 0, 1, 2, 4, 8, 16, 32, 64
//kr require !WAVES || LANES == BLOCK
//kr let RESIDENT = KR_SMS * SM_THREADS / BLOCK
//kr let MAX_WORKERS = WAVES * RESIDENT - \
//kr     ceil_div(WAVES * RESIDENT * FOLD_WORDS, READER_WORDS / 2 * BLOCK)
//kr require !WAVES || (MAX_WORKERS >= 2 * KR_OUTPUTS && PIECES > LANES && \
//kr     (WAVES == 1 || KR_OUTPUTS * PIECES > WAVES * RESIDENT * BLOCK))
//
// Whether the splits are added up in the shared memory of a cluster instead of by mailbox.cuh.
// Once half as many waves fill the largest cluster, more would only repeat a configuration.
//kr tune CLUSTER = 0, 1
//kr require !CLUSTER || (KR_ARCH >= 90 && WAVES && \
//kr     (WAVES == 1 || MAX_WORKERS < 2 * MAX_CLUSTER_BLOCKS * KR_OUTPUTS))
//kr let WANTED = max(1, min(MAX_WORKERS / KR_OUTPUTS, CLUSTER ? MAX_CLUSTER_BLOCKS : MAX_WORKERS))
//kr let STEPS = ceil_div(PIECES, LANES * WANTED)
// Rounding errors grow with the number of pieces that one thread adds in sequence.
//kr let MAX_SUM_STEPS = 32768
//kr require KR_SELECTS || STEPS <= MAX_SUM_STEPS \
//kr     "one thread's sum would be too long to be accurate"
//
// About how many pieces a thread has in flight. They may fill half of its registers, and even a
// narrow piece is counted as two registers.
//kr tune DEPTH = 2, 4, 8, 16
//kr let MAX_THREAD_BYTES = 128
//kr let MIN_COUNTED_BYTES = 8
//kr require DEPTH * INPUTS * max(PIECE_BYTES, MIN_COUNTED_BYTES) <= MAX_THREAD_BYTES
// In a loop of few rounds a part-filled last one matters, so the steps are shared evenly among the
// rounds, which may then be a quarter deeper.
//kr let FEW_ROUNDS = 4
//kr let UNROLL = STEPS > FEW_ROUNDS * DEPTH ? DEPTH : \
//kr     ceil_div(STEPS, ceil_div(STEPS, DEPTH + DEPTH / 4))
//kr let BATCHES = ceil_div(PIECES, LANES * UNROLL)
//kr let ROUNDS = ceil_div(BATCHES, WANTED)
//kr let SPLITS = ceil_div(BATCHES, ROUNDS)
//kr require !WAVES || SPLITS > 1
// Outputs that a team takes at once, and edges that a thread loads at once. Each costs registers.
//kr let MAX_ROWS = 8
//kr let MAX_EDGE_LOADS = 8
//kr let ROWS = WAVES ? 1 : max(1, min(min(DEPTH / UNROLL, MAX_ROWS), KR_OUTPUTS * LANES / BLOCK))
// Up to 5/8 of DEPTH is left to the next smaller DEPTH, which reaches that with its extra quarter.
//kr require DEPTH == 2 || 8 * ROWS * UNROLL > 5 * DEPTH
//kr let EDGE_UNROLL = ceil_div(RUNS * RUN_EDGES, ROUNDS * SPLITS * LANES)
//kr require EDGE_UNROLL * ROWS * INPUTS <= MAX_EDGE_LOADS
// Fewer terms take fewer rounds, as long as those reach all the edges.
//kr let CALL_ROUNDS = max(ceil_div(sizes.pieces, SPLITS * LANES * UNROLL), \
//kr     ceil_div(sizes.runs * RUN_EDGES, SPLITS * LANES * max(1, EDGE_UNROLL)))
//
// An estimate of the registers that hold data, among them the best piece so far where an index is
// sought. Above MAX_DATA_REGISTERS too few of the 64 are left for addresses, so the launch bounds
// ask for half as many threads.
//kr let BEST_PIECE_WORDS = 4
//kr let MAX_DATA_REGISTERS = 46
//kr let REGISTERS = ROWS * (INPUTS * (UNROLL * ceil_div(PIECE_BYTES, 4) + 2 * EDGE_UNROLL) + \
//kr     FOLD_WORDS + KR_WRITES_INDICES * (BEST_PIECE_WORDS + UNROLL)) + \
//kr     (RUNS > 1 || SHIFTS) * ROWS * UNROLL
//kr let MANY_REGISTERS = REGISTERS > MAX_DATA_REGISTERS
//kr require !MANY_REGISTERS || BLOCK <= SM_THREADS / 2
//
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//
// The grid, in the terms of mailbox.cuh. Its slots may take 4 MiB, half of a call's counters.
//kr let MAX_SLOTS = 1 << 19
//kr let GROUPS = ceil_div(sizes.outputs, BLOCK / LANES * ROWS)
//kr let WORKERS = sizes.groups * SPLITS
//kr let USES_MAILBOX = SPLITS > 1 && !CLUSTER
//kr let READERS = min(BLOCK, next_pow2(ceil_div(SPLITS, READER_WORDS / FOLD_WORDS)))
//kr let SLOTS = USES_MAILBOX * KR_OUTPUTS * round_up(SPLITS, READERS) * FOLD_WORDS
//kr require SLOTS <= MAX_SLOTS "the partial results would need too many counters"
//kr counters 2 * SLOTS + USES_MAILBOX
//kr let COLLECTORS = USES_MAILBOX * ceil_div(sizes.outputs * READERS, BLOCK)
//kr launch rows grid(sizes.workers + sizes.collectors) block(BLOCK) cluster(CLUSTER * SPLITS)
// Whether a thread can do without asking if its outputs, and its pieces, exist.
//kr let ALL_OUTPUTS_EXIST = !varies(outputs) && KR_OUTPUTS % (BLOCK / LANES * ROWS) == 0
//kr let ALL_PIECES_EXIST = !varies(terms) && ROUNDS * SPLITS * UNROLL * LANES == PIECES
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time. Their values are empirical, as are the limits above that are not the hardware's:
// a comment gives the effect that a constant stands for, and no derivation of its value.
//
// Each halving of a piece doubles the load instructions, and edges are loaded one by one.
//kr let NARROW_LOAD_LOSS = 100
//kr let ALL_EDGES_LOSS = 600
//kr prefer -NARROW_LOAD_LOSS * log2(MAX_LOAD_BYTES / PIECE_BYTES)
//kr prefer -ALL_EDGES_LOSS * RUN_EDGES / (RUN_PIECES + RUN_EDGES)
// A team should read two cache lines at a time, or its whole run. The loss is for each halving.
//kr let COALESCED_BYTES = 256
//kr let SCATTERED_LOSS = 40
//kr prefer -SCATTERED_LOSS * \
//kr     log2(max(1, min(COALESCED_BYTES, RUN * KR_SRC_BYTES) / (LANES * PIECE_BYTES)))
// The share of the threads' loads that have a piece to fetch.
//kr let BUSY_LANES_GAIN = 200
//kr prefer BUSY_LANES_GAIN * PIECES / (ROUNDS * SPLITS * UNROLL * LANES)
// The memory's latency is hidden once each multiprocessor has about this many bytes in flight.
//kr let SATURATING_BYTES = 60000
//kr let SATURATED_GAIN = 600
//kr let IN_FLIGHT = min(WORKERS, RESIDENT) * BLOCK * ROWS * UNROLL * PIECE_BYTES * INPUTS
//kr prefer min(SATURATED_GAIN, SATURATED_GAIN * IN_FLIGHT / min(BYTES, KR_SMS * SATURATING_BYTES))
// Nine in ten multiprocessors should have a block, as long as each block has enough to read.
//kr let MIN_BLOCK_BYTES = 8192
//kr let ENOUGH_BLOCKS = min(KR_SMS * 9 / 10 + 1, ceil_div(BYTES, MIN_BLOCK_BYTES))
//kr let BUSY_SMS_GAIN = 200
//kr prefer min(BUSY_SMS_GAIN, BUSY_SMS_GAIN * WORKERS / ENOUGH_BLOCKS)
// The last wave leaves multiprocessors idle, which counts for less the more waves there are. A
// single wave cannot even out its blocks' speeds, and loses a thousandth for each 4 MiB, up to 30.
//kr let LAST_WAVE_LOSS = 60
//kr let SINGLE_WAVE_LOSS = min(30, BYTES / (4 << 20))
//kr prefer WORKERS > RESIDENT ? -LAST_WAVE_LOSS * RESIDENT / WORKERS : -SINGLE_WAVE_LOSS
// Merging a team takes a shuffle for each halving of it, which costs three times as much with an
// index, and beyond a warp a barrier. The loss is shared among a thread's loads for that output.
//kr let SHUFFLE_LOSS = KR_WRITES_INDICES ? 12 : 4
//kr let BARRIER_LOSS = 16
//kr prefer -(SHUFFLE_LOSS * log2(LANES) + BARRIER_LOSS * (LANES > 32)) / (ROUNDS * UNROLL)
// Adding up splits takes trips to L2 or across the cluster. They are set against the time of the
// whole call, which is estimated with round figures for a Hopper GPU.
//kr let EMPTY_CALL_NS = 1500
//kr let BYTES_PER_NS = 4000
//kr let CALL_NS = EMPTY_CALL_NS + BYTES / BYTES_PER_NS
//kr let TRIP_NS = 300
//kr let SPLIT_LOSS = 4
//kr let TRIPS = USES_MAILBOX ? 1 + ceil_div(SPLITS, READER_WORDS / FOLD_WORDS * READERS) : CLUSTER
//kr prefer -1000 * TRIPS * TRIP_NS / CALL_NS - SPLIT_LOSS * (SPLITS > 1)
// Ties go to a middling block; the loss is for each doubling or halving from it.
//kr let USUAL_BLOCK = 256
//kr let UNUSUAL_BLOCK_LOSS = 4
//kr prefer -UNUSUAL_BLOCK_LOSS * abs(log2(BLOCK) - log2(USUAL_BLOCK))
// Half as many threads hide less latency, and a multiprocessor that holds only one block idles
// between that one and the next.
//kr let MANY_REGISTERS_LOSS = 20
//kr let LONE_BLOCK_LOSS = 20
//kr prefer -MANY_REGISTERS_LOSS * MANY_REGISTERS
//kr prefer -LONE_BLOCK_LOSS * (BLOCK == SM_THREADS && WORKERS > RESIDENT)
// The widest loads of a team of several threads should bypass L1, and all others go through it.
//kr let OTHER_HINT_LOSS = 30
//kr prefer -OTHER_HINT_LOSS * (HINT != (PIECE_BYTES == MAX_LOAD_BYTES && LANES > 1))
//
//kr describe teams of {LANES}, {ROWS * UNROLL} x {PIECE_BYTES} bytes in flight a thread
//kr describe if(ROWS > 1) over {ROWS} outputs
//kr describe if(USES_MAILBOX) in each of {SPLITS} blocks
//kr describe if(CLUSTER) in each block of a cluster of {SPLITS}

#include "operations/shared/kernels/mailbox.cuh"

constexpr int teams = BLOCK / LANES;

/* Where a piece or an edge is. */
struct Place {
    kr_size_t offset;
    Index term;
    bool present;
};

/* Item number `item` among the pieces, or the edges, of the output at `base`. */
template <bool IsEdge>
KR_DEVICE Place place_of(kr_size_t base, kr_size_t item, bool exists, kr_sizes sizes) {
    constexpr bool all_items_exist = !IsEdge && ALL_PIECES_EXIST;
    const kr_size_t per_run = IsEdge ? RUN_EDGES + !RUN_EDGES : sizes.run_pieces;
    kr_size_t run = RUNS > 1 ? item / per_run : 0, number = item - run * per_run;
    kr_size_t start = base + group_offset<RUN>(run);
    kr_size_t head = SHIFTS ? -start % VEC : 0;
    if constexpr (RUN_VARIES)
        head = min(head, (kr_size_t)sizes.run);
    kr_size_t body = (sizes.run - head) / VEC * VEC;
    kr_size_t within = !IsEdge ? head + number * VEC : number < head ? number : number + body;
    bool fits = IsEdge ? within < sizes.run : !SHIFTS || number * VEC < body;
    return {start + within, (Index)(run * RUN + within),
            exists && fits && (all_items_exist || item < sizes.runs * per_run)};
}

/* A thread's next `Unroll` loads for each of its team's outputs. All are started before any is
 * used. */
template <int Count, int Unroll, bool IsEdge> struct Batch {
    Place places[ROWS][Unroll + !Unroll];
    Piece<Count> pieces[ROWS][Unroll + !Unroll];

    __device__ __forceinline__ void load(const Operands &operands, kr_size_t output,
                                         kr_size_t batch) {
        UNROLLED(row, ROWS) {
            bool exists = ALL_OUTPUTS_EXIST || output + row * teams < operands.sizes.outputs;
            kr_size_t base = kr_kept_offset(output + row * teams, operands.sizes);
            UNROLLED(i, Unroll) {
                kr_size_t item = (batch * Unroll + i) * LANES + threadIdx.x % LANES;
                Place place = places[row][i] = place_of<IsEdge>(base, item, exists, operands.sizes);
                pieces[row][i] = load_piece<Count, HINT>(operands, place.offset, place.present);
            }
        }
    }

    __device__ __forceinline__ void use(const Operands &operands, const Slope (&slopes)[ROWS][VEC],
                                        Scan<Count> (&scans)[ROWS]) const {
        UNROLLED(row, ROWS)
            UNROLLED(i, Unroll) {
                const Place &place = places[row][i];
                scans[row].add(pieces[row][i], place.term);
                write_piece(operands, place.offset, pieces[row][i], slopes[row], place.present);
            }
    }
};

/* This thread's share of the outputs `output`, `output + teams`, ... */
KR_DEVICE void fold_share(const Operands &operands, kr_size_t output, unsigned split,
                          Fold (&folds)[ROWS]) {
    Slope slopes[ROWS][VEC] = {};
    UNROLLED(row, ROWS) {
        bool exists = ALL_OUTPUTS_EXIST || output + row * teams < operands.sizes.outputs;
        load_slopes<1>(operands, kr_kept_offset(exists ? output + row * teams : 0), slopes[row]);
        UNROLLED(i, VEC)
            slopes[row][i] = slopes[row][0];
    }
    Scan<VEC> piece_scans[ROWS];
    Scan<1> edge_scans[ROWS];
#pragma unroll 1
    for (kr_size_t round = 0; round < operands.sizes.call_rounds; round++) {
        Batch<VEC, UNROLL, false> pieces;
        Batch<1, EDGE_UNROLL, true> edges;
        pieces.load(operands, output, round * SPLITS + split);
        edges.load(operands, output, round * SPLITS + split);
        pieces.use(operands, slopes, piece_scans);
        edges.use(operands, slopes, edge_scans);
    }
    UNROLLED(row, ROWS) {
        folds[row] = piece_scans[row].result();
        if constexpr (EDGE_UNROLL > 0)
            folds[row] = merge(folds[row], edge_scans[row].result());
    }
}

#if CLUSTER
/* Adds up the splits of an output in the cluster's first block. Every block has arrived at the
 * cluster's barrier once already, to show that it has started. */
KR_DEVICE void finish_in_cluster(const Operands &operands, kr_size_t output, unsigned split,
                                 Fold fold) {
    __shared__ Fold by_split[SPLITS];
    kr_ptx_cluster_wait();
    if (threadIdx.x == 0)
        *kr_cluster_map(&by_split[split], 0) = fold;
    kr_cluster_sync();
    if (split != 0 || threadIdx.x != 0)
        return;
    UNROLLED(other, SPLITS - 1)
        fold = merge(fold, by_split[other + 1]);
    finish<1>(operands, output, &fold);
}
#endif

KR_DEVICE void work(const Operands &operands, unsigned *counters) {
#if CLUSTER
    kr_ptx_cluster_arrive_relaxed();
#endif
    /* Blocks that run together read neighbouring memory. */
    constexpr bool splits_adjoin = RUNS == 1 || CLUSTER || SPLITS == 1;
    unsigned group = splits_adjoin ? blockIdx.x / SPLITS : blockIdx.x % operands.sizes.groups;
    unsigned split = splits_adjoin ? blockIdx.x % SPLITS : blockIdx.x / operands.sizes.groups;
    kr_size_t output = (kr_size_t)group * (teams * ROWS) + threadIdx.x / LANES;
    Fold folds[ROWS];
    fold_share(operands, output, split, folds);
    merge_teams<LANES, BLOCK>(folds);
#if CLUSTER
    finish_in_cluster(operands, output, split, folds[0]);
#else
    /* Lane number r of a team delivers its row r, so that one store serves many rows. */
    constexpr int at_once = LANES < ROWS ? LANES : ROWS;
    unsigned lane = threadIdx.x % LANES;
    UNROLLED(pass, (ROWS + at_once - 1) / at_once) {
        unsigned row = pass * at_once + lane;
        Fold fold = folds[pass * at_once];
        UNROLLED(i, at_once)
            if (pass * at_once + i < ROWS && lane == i)
                fold = folds[pass * at_once + i];
        if (lane < at_once && row < ROWS && output + row * teams < operands.sizes.outputs)
            deliver(operands, counters, output + row * teams, split, fold);
    }
#endif
}

extern "C" __global__ void __launch_bounds__(BLOCK, SM_THREADS / (MANY_REGISTERS ? 2 : 1) / BLOCK)
    rows(PARAMETERS) {
    work_or_collect(OPERANDS, counters, [&] { work(OPERANDS, counters); });
}
