// Reductions and PReLU weight gradients whose outputs are neighbours in memory, or nearly, such as
// the sums of a matrix's columns. fold.cuh defines the words term, piece and fold.
//
// The tensor is seen as lines of consecutive elements. A block takes a tile of the line, and every
// thread folds the same few pieces of line after line. The block then merges what belongs to each
// output.
//
// A line is a row of cells, and a cell is CELL_TERMS terms of CELL_OUTPUTS outputs:
//   form 0: a cell is one element of the fastest axis, which is kept;
//   form 1: a cell holds the fastest reduced axis, which is short, and any kept axis inside it;
//   form 2: the line is one cell, of as many narrow rows as it takes to fill whole pieces.
//
//kr op reduce prelu
//kr varies outputs, terms, steps
//kr applies KR_OP == KR_OP_REDUCE || KR_BACKWARD "the forward pass sums nothing"
//
// The hardware's widest load, and the least that it fetches from L2.
//kr let MAX_LOAD_BYTES = 16
//kr let SECTOR_BYTES = 32
// The launch bounds ask for this many threads on a multiprocessor, which leaves each 64 registers.
//kr let SM_THREADS = 1024
// A thread that adds up split outputs loads this many words at once, as in mailbox.cuh.
//kr let READER_WORDS = 8
// A cell lies within one tile, so it has at most an element for each thread of the largest block.
//kr let MAX_CELL = 1024
//
//kr let KEPT_FIRST = !KR_REDUCED_RANK || (KR_KEPT_RANK && KR_KEPT_STEP_0 < KR_REDUCED_STEP_0)
//kr let INNER = KEPT_FIRST ? KR_KEPT_SIZE_0 : 1
//kr let DENSE = KR_REDUCED_STEP_0 == INNER && (!KEPT_FIRST || KR_KEPT_STEP_0 == 1)
//kr let NESTED = DENSE && KR_REDUCED_SIZE_0 * INNER <= MAX_CELL && \
//kr     KR_REDUCED_SIZE_0 * INNER == (KEPT_FIRST ? KR_KEPT_STEP_1 : KR_KEPT_STEP_0)
//kr applies KEPT_FIRST || NESTED "the fastest axis is reduced, and long"
//kr applies !varies(steps) || (KEPT_FIRST && KR_REDUCED_RANK == 1 && KR_KEPT_RANK == 2 && \
//kr     !varies(kept_step_0) && !varies(reduced_step_0)) "only the slowest kept step can vary"
//kr let INPUTS = 1 + KR_BACKWARD
//kr let BYTES = KR_ELEMENTS * KR_SRC_BYTES * INPUTS
//kr let FOLD_WORDS = (KR_ACC_BYTES == 8 ? 2 : 1) + KR_WRITES_INDICES * (KR_TERMS >> 31 ? 2 : 1)
//kr let OUTER_STARTS = KR_KEPT_STEP_2 | KR_KEPT_STEP_3 | KR_KEPT_STEP_4 | KR_KEPT_STEP_5 | \
//kr     KR_KEPT_STEP_6 | KR_KEPT_STEP_7 | KR_REDUCED_STEP_1 | KR_REDUCED_STEP_2 | \
//kr     KR_REDUCED_STEP_3 | KR_REDUCED_STEP_4 | KR_REDUCED_STEP_5 | KR_REDUCED_STEP_6
//
//kr tune FORM = 0, 1, 2
//kr require FORM == 0 ? KEPT_FIRST : FORM == 1 ? NESTED : KEPT_FIRST && DENSE
//kr let SPACING = FORM == 0 ? max(1, KR_KEPT_STEP_0) : 1
//kr let CELL_OUTPUTS = FORM == 0 ? 1 : INNER
// The sizes within a cell cannot vary.
//kr require FORM != 1 || !(varies(steps) || (varies(terms) && KR_REDUCED_RANK == 1))
//kr require FORM != 2 || !(varies(outputs) && KR_KEPT_RANK == 1)
//kr let CELL_AXIS = FORM == 1 && KEPT_FIRST
//kr let CELLS_VARY = varies(outputs) && KR_KEPT_RANK == CELL_AXIS + 1
//kr let CELLS = CELLS_VARY ? sizes.outputs / CELL_OUTPUTS : FORM == 2 ? 1 : \
//kr     CELL_AXIS ? KR_KEPT_SIZE_1 : KR_KEPT_SIZE_0
// Every line starts at a multiple of any power of two that divides STARTS.
//kr let STARTS = OUTER_STARTS | (FORM == 0 ? KR_REDUCED_STEP_0 : 0) | \
//kr     (CELL_AXIS ? 0 : KR_KEPT_STEP_1)
//
// Elements in a piece. Pieces that are not aligned are shifted into place, a word at a time.
//kr tune VEC = 1, 2, 4, 8, 16
//kr let PIECE_BYTES = VEC * KR_SRC_BYTES
//kr require PIECE_BYTES <= MAX_LOAD_BYTES && (SPACING == 1 || VEC == 1)
//kr let CELL_TERMS = FORM == 0 ? 1 : FORM == 1 ? KR_REDUCED_SIZE_0 : VEC / gcd(INNER, VEC)
//kr require FORM != 2 || (CELL_TERMS > 1 && CELL_TERMS <= KR_TERMS && \
//kr     (KR_REDUCED_RANK == 1 || KR_REDUCED_SIZE_0 % CELL_TERMS == 0))
//kr let CELL = CELL_TERMS * CELL_OUTPUTS
//kr let LINES = sizes.terms / CELL_TERMS
// Every line also ends at such a multiple of this. A step that varies follows the reduced one.
//kr let ENDS = STARTS | (CELLS_VARY ? CELL : CELLS * CELL) | varies(steps) * KR_REDUCED_STEP_0
//kr let SHIFTS = ENDS % VEC != 0
//kr require SHIFTS || !varies(steps) || sizes.kept_step_1 % VEC == 0 \
//kr     "the lines are aligned worse than at its capacity"
//kr require !SHIFTS || (KR_OP == KR_OP_REDUCE && PIECE_BYTES >= 4)
// A narrow piece is tried only where one of twice the size would not be aligned.
//kr require PIECE_BYTES >= MAX_LOAD_BYTES / 2 || SPACING > 1 || ENDS % (2 * VEC) || FORM == 2
//
// About how many pieces a thread has in flight. They may fill half of its registers, or twice that
// where each takes two loads. The greatest depth is only for pieces of less than a word.
//kr tune DEPTH = 2, 4, 8, 16, 32
//kr let MAX_THREAD_WORDS = SHIFTS ? 64 : 32
//kr let LOAD_WORDS = (INPUTS + SHIFTS) * ceil_div(PIECE_BYTES, 4)
//kr require DEPTH * LOAD_WORDS <= MAX_THREAD_WORDS && (DEPTH < 32 || PIECE_BYTES < 4)
// With fewer lines than that, a thread takes SPREAD pieces of each line, as long as its folds fit
// into registers and the line still occupies two warps.
//kr let MAX_THREAD_FOLDS = 16
//kr let MIN_SPREAD_LANES = 64
//kr let SPREAD = max(1, min(min(DEPTH / LINES, MAX_THREAD_FOLDS / VEC), \
//kr     CELLS * CELL / (MIN_SPREAD_LANES * VEC)))
// An estimate of the registers that hold data. Above MAX_DATA_REGISTERS too few of the 64 are left
// for addresses, so the launch bounds ask for half as many threads. The second limit is for the 128
// registers that those have.
//kr let MAX_DATA_REGISTERS = 44
//kr let MAX_DATA_REGISTERS_OF_128 = 104
//kr let REGISTERS = SPREAD * (min(DEPTH, LINES) * (LOAD_WORDS + SHIFTS + KR_BACKWARD) + \
//kr     VEC * (FOLD_WORDS + KR_BACKWARD))
//kr let MANY_REGISTERS = REGISTERS > MAX_DATA_REGISTERS
//kr let RESIDENT_THREADS = MANY_REGISTERS ? SM_THREADS / 2 : SM_THREADS
//kr require REGISTERS <= MAX_DATA_REGISTERS_OF_128
//
// The most threads across a tile. A tile is a multiple of GRAIN cells, which makes whole pieces,
// and in form 0 as many of the widest ones as fill a cache line.
//kr tune WIDTH = 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024
//kr let CACHE_LINE_PIECES = 8
//kr let GRAIN = FORM == 0 ? min(WIDTH, CACHE_LINE_PIECES) * VEC * SPREAD : \
//kr     min(CELLS, VEC / gcd(CELL, VEC))
//kr require GRAIN * CELL <= WIDTH * VEC * SPREAD
//kr let FEWEST_TILES = ceil_div(CELLS, WIDTH * VEC * SPREAD / (GRAIN * CELL) * GRAIN)
//kr let TILE_CELLS = min(CELLS, round_up(ceil_div(CELLS, FEWEST_TILES), GRAIN))
//kr let TILES = ceil_div(sizes.cells, TILE_CELLS)
//kr let TILE_OUTPUTS = TILE_CELLS * CELL_OUTPUTS
//kr let LANES = ceil_div(TILE_CELLS * CELL, VEC * SPREAD)
// A WIDTH or a BLOCK of which no more than half is used is left to the next smaller one.
//kr require (2 * LANES > WIDTH || WIDTH == 2) && \
//kr     (TILES == 1 || WIDTH * PIECE_BYTES >= SECTOR_BYTES)
//kr let GROUPS = (CELLS_VARY ? 1 : sizes.outputs / (CELLS * CELL_OUTPUTS)) * sizes.tiles
//
//kr tune BLOCK = 128, 256, 512, 1024
//kr require WIDTH <= BLOCK && BLOCK <= RESIDENT_THREADS
//kr let ROWS = SPREAD > 1 ? 1 : min(BLOCK / LANES, LINES)
//kr require BLOCK == 128 || 2 * ROWS * LANES > BLOCK
//kr let RESIDENT = KR_SMS * RESIDENT_THREADS / BLOCK
//
// Splits the lines until the grid is this many times what the device holds at once, or for 0 not at
// all. Part of the grid is left for the collectors, whose threads take between half of READER_WORDS
// and all of them.
//kr tune WAVES = 0, 1, 2, 4, 8, 16
//kr let COLLECTOR_WORDS = READER_WORDS * 3 / 4 * BLOCK
//kr let MAX_WORKERS = WAVES * RESIDENT * COLLECTOR_WORDS / \
//kr     (COLLECTOR_WORDS + TILE_OUTPUTS * FOLD_WORDS) - 1
//kr let WANTED = max(1, MAX_WORKERS / GROUPS)
//kr let STEPS = ceil_div(LINES, ROWS * WANTED)
// Rounding errors grow with the number of terms that one thread adds in sequence.
//kr let MAX_SUM_STEPS = 32768
//kr require KR_SELECTS || STEPS <= MAX_SUM_STEPS \
//kr     "one thread's sum would be too long to be accurate"
// In a loop of few rounds a part-filled last one matters, so the steps are shared evenly among the
// rounds. Those may then be a quarter deeper, where there are registers to spare and, for pieces of
// several elements, DEPTH is not among the greatest.
//kr let FEW_ROUNDS = 4
//kr let MAX_SLACK_REGISTERS = 40
//kr let MAX_SLACK_DEPTH = 8
//kr let SLACK = REGISTERS <= MAX_SLACK_REGISTERS && (DEPTH <= MAX_SLACK_DEPTH || VEC == 1) ? \
//kr     DEPTH / 4 : 0
//kr let UNROLL = STEPS > FEW_ROUNDS * DEPTH ? DEPTH : \
//kr     ceil_div(STEPS, ceil_div(STEPS, DEPTH + SLACK))
// Up to 5/8 of DEPTH is left to the next smaller DEPTH, which reaches that with its extra quarter.
//kr require DEPTH == 2 || 8 * SPREAD * UNROLL > 5 * DEPTH
//kr let BATCHES = ceil_div(LINES, ROWS * UNROLL)
//kr let ROUNDS = ceil_div(BATCHES, WANTED)
//kr let SPLITS = ceil_div(BATCHES, ROUNDS)
//kr let CALL_ROUNDS = ceil_div(sizes.lines, SPLITS * ROWS * UNROLL)
//kr let ALL_LINES_EXIST = !varies(terms) && ROUNDS * SPLITS * UNROLL * ROWS == LINES
//kr require !WAVES || (SPLITS > 1 && (WAVES == 1 || STEPS > 1))
//
// Whether a thread that has whole outputs writes them itself. Otherwise the partial results pass
// through static shared memory, which holds 48 KiB in all. Padding spreads the rows over its banks.
//kr tune DIRECT = 0, 1
//kr let MAX_PARTIAL_BYTES = 47 << 10
//kr let PADDING = 4
//kr let WHOLE = FORM == 0 && ROWS == 1 && SPLITS == 1 && \
//kr     (VEC == 1 || (CELLS % VEC == 0 && !CELLS_VARY && KR_OUT_STEP_0 == 1))
//kr require !DIRECT || WHOLE
//kr require DIRECT || \
//kr     ROWS * (LANES * VEC * SPREAD + PADDING) * next_pow2(FOLD_WORDS) * 4 <= MAX_PARTIAL_BYTES
// The threads that merge one output's partial results: a power of two, and at most a warp.
//kr let TEAM = min(min(32, next_pow2(ROWS * CELL_TERMS)), 1 << log2(max(1, BLOCK / TILE_OUTPUTS)))
//
// How loads use the caches; see stream_ptx.cuh. Shifted pieces read each word twice, so need L1.
//kr tune HINT = 0, 1, 2
//kr require !SHIFTS || HINT == 0
//
// Whether 8-bit extremes are sought in pairs, which takes one instruction from sm_90 on. A few
// steps would not repay the unpacking, and a step's number must fit into a byte.
//kr let MIN_PAIRED_STEPS = 4
//kr let PAIRED = KR_SELECTS && KR_SRC_BYTES == 1 && VEC >= 4 && KR_ARCH >= 90 && \
//kr     ROUNDS * UNROLL >= MIN_PAIRED_STEPS && (!KR_WRITES_INDICES || ROUNDS * UNROLL <= 256)
//
// The grid, in the terms of mailbox.cuh. Its slots may take 4 MiB, half of a call's counters.
//kr let MAX_SLOTS = 1 << 19
//kr let WORKERS = sizes.groups * SPLITS
//kr let READERS = min(BLOCK, next_pow2(ceil_div(SPLITS, READER_WORDS / FOLD_WORDS)))
//kr let SLOTS = (SPLITS > 1) * KR_OUTPUTS * round_up(SPLITS, READERS) * FOLD_WORDS
//kr require SLOTS <= MAX_SLOTS "the partial results would need too many counters"
//kr counters 2 * SLOTS + (SPLITS > 1)
//kr let COLLECTORS = (SPLITS > 1) * ceil_div(sizes.outputs * READERS, BLOCK)
//kr launch columns grid(sizes.workers + sizes.collectors) block(BLOCK)
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time. Their values are empirical, as are the limits above that are not the hardware's:
// a comment gives the effect that a constant stands for, and no derivation of its value.
//
// Each halving of a piece doubles the load instructions, as does shifting. A piece of less than a
// word also wastes part of its register.
//kr let NARROW_LOAD_LOSS = 60
//kr let SHIFT_LOSS = 80
//kr let SUBWORD_LOSS = 100
//kr prefer -NARROW_LOAD_LOSS * log2(MAX_LOAD_BYTES / PIECE_BYTES) - SHIFT_LOSS * SHIFTS - \
//kr     SUBWORD_LOSS * (PIECE_BYTES < 4)
// Each jump in a block's addresses costs as much as reading a few more bytes, and several times
// that where it cuts a sector.
//kr let JUMP_BYTES = 4
//kr let CUT_SECTOR_FACTOR = 4
//kr let ADJACENT_PIECES = TILES == 1 && DENSE && FORM != 1 ? ROWS * LANES : SPREAD * LANES
//kr prefer -1000 * JUMP_BYTES / (ADJACENT_PIECES * PIECE_BYTES) * \
//kr     (ADJACENT_PIECES * PIECE_BYTES % SECTOR_BYTES || SHIFTS ? CUT_SECTOR_FACTOR : 1)
// The share of the threads' loads that have a piece to fetch.
//kr let BUSY_LANES_GAIN = 200
//kr let USED_PER_MILLE = KR_ELEMENTS * 1000 / (WORKERS * ROUNDS * UNROLL * BLOCK * VEC * SPREAD)
//kr prefer BUSY_LANES_GAIN * USED_PER_MILLE / 1000
// The memory's latency is hidden once each multiprocessor has about this many bytes in flight.
//kr let SATURATING_BYTES = 56000
//kr let SATURATED_GAIN = 600
//kr let LOADS = SPREAD * UNROLL
//kr let IN_FLIGHT = min(WORKERS, RESIDENT) * BLOCK * LOADS * PIECE_BYTES * INPUTS * \
//kr     USED_PER_MILLE / 1000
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
// Merging in shared memory costs this for each word of partial results that a loaded word becomes.
// The loss is shared among the lines that a thread reads.
//kr let MERGE_LOSS = 60
//kr prefer -!DIRECT * MERGE_LOSS * FOLD_WORDS * max(1, 4 / KR_SRC_BYTES) / \
//kr     (ROUNDS * UNROLL * INPUTS)
// Adding up splits takes a fixed time, which is set against that of the whole call, estimated with
// round figures for a Hopper GPU. Each slot adds 8 bytes written and 8 read to the traffic.
//kr let EMPTY_CALL_NS = 1500
//kr let BYTES_PER_NS = 4000
//kr let CALL_NS = EMPTY_CALL_NS + BYTES / BYTES_PER_NS
//kr let COLLECT_NS = 700
//kr let SPLIT_LOSS = 4
//kr let SLOT_TRAFFIC_BYTES = 16
//kr prefer -(SPLITS > 1) * (SPLIT_LOSS + 1000 * COLLECT_NS / CALL_NS)
//kr prefer -1000 * SLOTS * SLOT_TRAFFIC_BYTES / BYTES
// Ties go to a middling block; the loss is for each doubling or halving from it.
//kr let USUAL_BLOCK = 256
//kr let UNUSUAL_BLOCK_LOSS = 4
//kr prefer -UNUSUAL_BLOCK_LOSS * abs(log2(BLOCK) - log2(USUAL_BLOCK))
// Half as many threads hide less latency, and a multiprocessor that holds only one block idles
// between that one and the next.
//kr let MANY_REGISTERS_LOSS = 10
//kr let LONE_BLOCK_LOSS = 20
//kr prefer -MANY_REGISTERS_LOSS * MANY_REGISTERS
//kr prefer -LONE_BLOCK_LOSS * (BLOCK == SM_THREADS && WORKERS > RESIDENT)
// The widest aligned loads should bypass L1, and all others go through it.
//kr let OTHER_HINT_LOSS = 30
//kr prefer -OTHER_HINT_LOSS * (HINT != (PIECE_BYTES == MAX_LOAD_BYTES && !SHIFTS))
//
//kr describe tiles of {TILE_OUTPUTS} on {LANES} x {ROWS} threads, {LOADS} x {PIECE_BYTES} bytes \
//kr     in flight a thread
//kr describe if(SHIFTS) and realigned in registers
//kr describe if(SPLITS > 1) in each of {SPLITS} blocks

#include "operations/shared/kernels/mailbox.cuh"

#if SHIFTS
constexpr int words = Piece<VEC>::word_count;

KR_DEVICE kr_size_t aligned_end_of(const Operands &operands) {
    return operands.sizes.span / VEC * VEC;
}

/* The elements after the tensor's last whole aligned piece, padded with neutral ones. They are only
 * loaded if this thread, whose last piece is at `last`, can reach them. */
KR_DEVICE Piece<VEC> load_tail(const Operands &operands, kr_size_t last) {
    const kr_size_t aligned_end = aligned_end_of(operands);
    const unsigned char *bytes = (const unsigned char *)(operands.src + aligned_end);
    Piece<VEC> tail = neutral_piece<VEC>();
#pragma unroll 1
    for (int at = last + VEC > aligned_end ? operands.sizes.span % VEC * KR_SRC_BYTES : 0; at--;) {
        UNROLLED(i, words - 1)
            tail.words[words - 1 - i] =
                __funnelshift_l(tail.words[words - 2 - i], tail.words[words - 1 - i], 8);
        tail.words[0] = tail.words[0] << 8 | bytes[at];
    }
    return tail;
}

/* A piece at any offset, cut from the two aligned ones around it. */
struct Fetch {
    unsigned both[2 * words];

    __device__ __forceinline__ void start(const Operands &operands, kr_size_t offset, bool present,
                                          const Piece<VEC> &tail) {
        const kr_size_t first = offset / VEC * VEC, aligned_end = aligned_end_of(operands);
        UNROLLED(i, 2 * words)
            both[i] = present ? tail.words[i % words] : neutral_piece<VEC>().words[i % words];
        const kr_src_t *from = operands.src + first;
        ptx_load_if<PIECE_BYTES, HINT>(present && first + VEC <= aligned_end, from, both);
        ptx_load_if<PIECE_BYTES, HINT>(present && first != offset && first + 2 * VEC <= aligned_end,
                                       from + VEC, both + words);
    }

    __device__ __forceinline__ Piece<VEC> piece(kr_size_t offset) {
        unsigned shift = offset % VEC * KR_SRC_BYTES;
#pragma unroll
        for (int step = words / 2; step > 0; step /= 2)
            UNROLLED(i, words + step)
                both[i] = shift & 4 * step ? both[i + step] : both[i];
        Piece<VEC> cut;
        UNROLLED(i, words)
            cut.words[i] =
                KR_SRC_BYTES < 4 ? __funnelshift_r(both[i], both[i + 1], 8 * shift) : both[i];
        return cut;
    }
};
#else
KR_DEVICE Piece<VEC> load_tail(const Operands &, kr_size_t) {
    return {};
}

struct Fetch {
    Piece<VEC> loaded;

    __device__ __forceinline__ void start(const Operands &operands, kr_size_t offset, bool present,
                                          const Piece<VEC> &) {
        loaded = load_piece<VEC, HINT>(operands, offset, present);
    }

    __device__ __forceinline__ Piece<VEC> piece(kr_size_t) const {
        return loaded;
    }
};
#endif

struct Tile {
    kr_size_t first_output;
    unsigned cells, split;

    /* Where in the tile this thread's piece number `s` begins, and whether there is one. */
    __device__ __forceinline__ unsigned position(int s) const {
        return (threadIdx.x % LANES + s * LANES) * VEC;
    }

    __device__ __forceinline__ bool has(int s) const {
        return position(s) < cells * CELL;
    }
};

/* In a round, a row of threads takes this line and every ROWS-th after it, UNROLL in all. */
KR_DEVICE kr_size_t first_line_of(const Tile &tile, unsigned row, kr_size_t round) {
    return (round * SPLITS + tile.split) * (UNROLL * ROWS) + row;
}

/* Folds this thread's pieces of its lines; it has at least one. A fold's index is the first term
 * of its cell. Where a piece ends beyond the tile, that is folded too, and never looked at. */
KR_DEVICE void fold_lines(const Operands &operands, const Tile &tile, unsigned row,
                          Fold (&folds)[SPREAD][VEC]) {
    const kr_sizes sizes = operands.sizes;
    kr_size_t bases[SPREAD];
    Slope slopes[SPREAD][VEC] = {};
    UNROLLED(s, SPREAD) {
        bases[s] = kr_kept_offset(tile.first_output, sizes) + tile.position(s) * (kr_size_t)SPACING;
        load_slopes<VEC>(operands, tile.has(s) ? bases[s] : bases[0], slopes[s]);
        UNROLLED(j, VEC)
            folds[s][j] = empty_fold();
    }
    Piece<VEC> tail =
        load_tail(operands, bases[SPREAD - 1] + group_offset<CELL_TERMS>(sizes.lines - 1));
#if PAIRED
    ByteExtremes<VEC> extremes[SPREAD];
#endif
#pragma unroll 1
    for (kr_size_t round = 0; round < sizes.call_rounds; round++) {
        kr_size_t first_line = first_line_of(tile, row, round);
        kr_size_t offsets[LOADS];
        [[maybe_unused]] kr_size_t terms[LOADS];
        bool present[LOADS];
        Fetch fetches[LOADS];
        UNROLLED(i, LOADS) {
            kr_size_t line = first_line + i / SPREAD * ROWS;
            present[i] = (ALL_LINES_EXIST || line < sizes.lines) &&
                         (i % SPREAD == 0 || tile.has(i % SPREAD));
            terms[i] = line * CELL_TERMS;
            offsets[i] = bases[i % SPREAD] + group_offset<CELL_TERMS>(line);
            fetches[i].start(operands, offsets[i], present[i], tail);
        }
        UNROLLED(i, LOADS) {
            Piece<VEC> piece = fetches[i].piece(offsets[i]);
#if PAIRED
            extremes[i % SPREAD].add(piece, round * UNROLL + i / SPREAD);
#else
            UNROLLED(j, VEC)
                append(folds[i % SPREAD][j], term_of(piece, j), terms[i]);
#endif
            write_piece(operands, offsets[i], piece, slopes[i % SPREAD], present[i]);
        }
    }
#if PAIRED
    UNROLLED(s, SPREAD)
        UNROLLED(j, VEC) {
            unsigned step = extremes[s].step_at(j), round = ROUNDS > 1 ? step / UNROLL : 0;
            kr_size_t line = first_line_of(tile, row, round) + (step - round * UNROLL) * ROWS;
            folds[s][j] = fold_of(extremes[s].value_at(j), line * CELL_TERMS);
        }
#endif
}

#if !DIRECT
typedef StoredFold Partials[ROWS][SPREAD * LANES * VEC + PADDING];

template <bool Indexed> KR_DEVICE FoldOf<Indexed> later_by(FoldOf<Indexed> fold, unsigned terms) {
    if constexpr (Indexed)
        fold.index += terms;
    return fold;
}

/* One lane's share of what the block has for output number `local` of its tile. */
KR_DEVICE Fold fold_partials(const Operands &operands, const Tile &tile, const Partials &partials,
                             unsigned local, unsigned lane) {
    constexpr int count = ROWS * CELL_TERMS;
    unsigned position = local / CELL_OUTPUTS * CELL + local % CELL_OUTPUTS;
    Fold fold = empty_fold();
#pragma unroll 8
    for (unsigned first = 0; first < count; first += TEAM) {
        unsigned row = (first + lane) / CELL_TERMS, term = (first + lane) % CELL_TERMS;
        if (count % TEAM == 0 || row < ROWS)
            fold = merge(fold,
                         later_by(restored(partials[row][position + term * CELL_OUTPUTS]), term));
    }
    const kr_size_t terms = operands.sizes.terms;
    if (terms % CELL_TERMS != 0 && tile.split == 0) { /* too few rows left to fill a cell */
        kr_size_t base = kr_kept_offset(tile.first_output + local, operands.sizes);
        for (kr_size_t term = terms - terms % CELL_TERMS + lane; term < terms; term += TEAM)
            fold = merge(fold, fold_of(visit(operands, base + kr_reduced_offset(term)), term));
    }
    return fold;
}

KR_DEVICE void deliver_tile(const Operands &operands, unsigned *counters, const Tile &tile,
                            const Partials &partials) {
#pragma unroll 4
    for (unsigned first = 0; first < TILE_OUTPUTS; first += BLOCK / TEAM) {
        unsigned local = first + threadIdx.x / TEAM, lane = threadIdx.x % TEAM;
        bool exists = local < tile.cells * CELL_OUTPUTS;
        Fold fold = exists ? fold_partials(operands, tile, partials, local, lane) : empty_fold();
        fold = merge_lanes<TEAM>(fold);
        if (exists && lane == 0)
            deliver(operands, counters, tile.first_output + local, tile.split, fold);
    }
}
#endif

KR_DEVICE void work(const Operands &operands, unsigned *counters) {
    const kr_sizes sizes = operands.sizes;
    kr_size_t first_cell = (kr_size_t)(blockIdx.x % sizes.tiles) * TILE_CELLS;
    kr_size_t outer = blockIdx.x / sizes.tiles / SPLITS;
    kr_size_t cells = CELLS_VARY || CELLS % TILE_CELLS
                          ? min(sizes.cells - first_cell, (kr_size_t)TILE_CELLS)
                          : TILE_CELLS;
    Tile tile = {(outer * CELLS + first_cell) * CELL_OUTPUTS, (unsigned)cells,
                 blockIdx.x / sizes.tiles % SPLITS};
    unsigned row = ROWS > 1 ? threadIdx.x / LANES : 0;
#if !DIRECT
    __shared__ __align__(16) Partials partials;
#endif
    if (threadIdx.x < ROWS * LANES && tile.has(0)) {
        Fold folds[SPREAD][VEC];
        fold_lines(operands, tile, row, folds);
        UNROLLED(s, SPREAD) {
#if DIRECT
            if (tile.has(s))
                finish<VEC>(operands, tile.first_output + tile.position(s), folds[s]);
#else
            UNROLLED(j, VEC)
                partials[row][tile.position(s) + j] = stored(folds[s][j]);
#endif
        }
    }
#if !DIRECT
    __syncthreads();
    deliver_tile(operands, counters, tile, partials);
#endif
}

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT_THREADS / BLOCK) columns(PARAMETERS) {
    work_or_collect(OPERANDS, counters, [&] { work(OPERANDS, counters); });
}
