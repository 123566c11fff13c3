// Top-k of long rows, such as a vocabulary's. A block holds a row, or a split of it, in registers.
// The best elements of its threads give a threshold that few others reach, and select.cuh orders
// those. A second launch does the same with the winners of a row's splits. row_parts.cuh defines
// the words piece and edge, and entries.cuh the word entry.
//
//kr op topk
//kr varies rows, columns
//
// The hardware's widest load, and its registers.
//kr let MAX_LOAD_BYTES = 16
//kr let SM_REGISTERS = 65536
//kr let BYTES = KR_ELEMENTS * KR_SRC_BYTES
//
//kr let VEC = KR_COLUMNS * KR_SRC_BYTES < MAX_LOAD_BYTES ? 1 : MAX_LOAD_BYTES / KR_SRC_BYTES
//kr let SHIFTS = (KR_COLUMNS | varies(columns)) % VEC != 0 && KR_ROWS > 1
//kr let PIECES = KR_COLUMNS / VEC
//kr let EDGES = (KR_COLUMNS | varies(columns)) % VEC != 0
//
// The most pieces that a thread holds.
//kr tune BLOCK = 32, 64, 128, 256, 512, 1024
//kr tune DEPTH = 1, 2, 4, 8, 16
//kr require BLOCK <= max(32, next_pow2(max(PIECES, KR_K)))
//kr require DEPTH == 1 || 2 * PIECES > BLOCK * DEPTH
//kr let BATCHES = ceil_div(PIECES, BLOCK * DEPTH)
//
// Whether a row that one block cannot hold is split among several. Their winners must fit in the
// workspace, and be few enough for one block. A block that still cannot hold its share goes over it
// in rounds, and reads it again for each step.
//kr tune SPLIT = 0, 1
//kr let ENTRY_BYTES = 8
//kr let MAX_WINNERS = 1 << 17
//kr let ROOM = min(MAX_WINNERS, KR_WORKSPACE_BYTES / ENTRY_BYTES / KR_ROWS / BLOCK * BLOCK) / KR_K
//kr let ROUNDS = ceil_div(BATCHES, SPLIT ? max(1, ROOM) : 1)
//kr let SPLITS = ceil_div(BATCHES, ROUNDS)
//kr require !SPLIT || (SPLITS > 1 && 2 * SPLITS * KR_K <= KR_COLUMNS)
//kr let ROW_THREADS = ROUNDS * SPLITS * BLOCK
//kr let UNROLL = ceil_div(PIECES, ROW_THREADS)
//kr let WINNERS = SPLITS * KR_K
//kr let PITCH = round_up(WINNERS, BLOCK)
//kr workspace SPLIT * KR_ROWS * PITCH * ENTRY_BYTES
//
// An estimate of a thread's registers, from which the launch bounds follow, and of the lists in
// shared memory.
//kr let OTHER_REGISTERS = 32
//kr let REGISTERS = round_up(4 * UNROLL + OTHER_REGISTERS, 8)
//kr require REGISTERS * BLOCK <= SM_REGISTERS
//kr let LIST_BYTES = max(8192, 5 * KR_K * ENTRY_BYTES + 2048)
//kr let MAX_SM_BLOCKS = 16
//kr let SM_BLOCKS = min(min(KR_THREADS_PER_SM / BLOCK, SM_REGISTERS / (REGISTERS * BLOCK)), \
//kr     max(1, min(MAX_SM_BLOCKS, KR_SHARED_BYTES / LIST_BYTES)))
//
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//kr launch threshold grid(sizes.rows * SPLITS) block(BLOCK)
//kr launch threshold_merge grid(sizes.rows) block(BLOCK) overlap(1) if(SPLIT)
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time, and is a rough guess at the effect that its comment names.
//
// The threshold is close only if there are a few threads for each of the k.
//kr let THREADS_PER_WINNER = 4
//kr let CLOSE_THRESHOLD_GAIN = 400
//kr prefer min(CLOSE_THRESHOLD_GAIN, CLOSE_THRESHOLD_GAIN * BLOCK / (THREADS_PER_WINNER * KR_K))
// Ordering a block's winners takes about as long as a few loads by each thread.
//kr let ORDERING_LOSS = 300
//kr prefer -ORDERING_LOSS / (1 + UNROLL * ROUNDS)
// Nine in ten multiprocessors should have a block, as long as each block has enough to read.
//kr let MIN_BLOCK_BYTES = 16384
//kr let ENOUGH_BLOCKS = min(KR_SMS * 9 / 10 + 1, ceil_div(BYTES, MIN_BLOCK_BYTES))
//kr let BUSY_SMS_GAIN = 600
//kr prefer min(BUSY_SMS_GAIN, BUSY_SMS_GAIN * KR_ROWS * SPLITS / ENOUGH_BLOCKS)
// A multiprocessor that holds only one block loads nothing while that one selects.
//kr let LONE_BLOCK_LOSS = 150
//kr prefer -LONE_BLOCK_LOSS * (KR_ROWS * SPLITS > KR_SMS) / SM_BLOCKS
// Rounds read the row again, and splits take another launch that reads their winners.
//kr let ROUNDS_LOSS = 300
//kr let SPLIT_LOSS = 50
//kr let ALL_WINNERS_LOSS = 4000
//kr prefer -ROUNDS_LOSS * (ROUNDS > 1) - SPLIT * (SPLIT_LOSS + ALL_WINNERS_LOSS * WINNERS / KR_COLUMNS)
//kr let OTHER_HINT_LOSS = 30
//kr prefer -OTHER_HINT_LOSS * (HINT != 1)
//
//kr describe {UNROLL} x {VEC * KR_SRC_BYTES} bytes a thread
//kr describe if(ROUNDS > 1) in {ROUNDS} rounds
//kr describe if(SPLIT) in each of {SPLITS} blocks

#include "operations/shared/kernels/row_parts.cuh"
#include "operations/topk/kernels/select.cuh"

template <int Count> using Piece = Packed<kr_src_t, Count>;

/* Most pieces and elements fail a comparison of floats, which NaN on either side passes. */
template <int Count, class Use>
KR_DEVICE void each_in(Piece<Count> &piece, Place<Count> &place, Entry least, Use use) {
    float bar = value_in(least);
    /* Whatever the compiler kept of each element from pass to pass would not fit in registers. */
    UNROLLED(i, piece.word_count)
        ptx_obscure(piece.words[i]);
    unsigned column = place.column;
    ptx_obscure(column);
    place.column = column;
    if (!place.present || largest_of(piece) < bar)
        return;
    UNROLLED(i, Count) {
        float value = kr_widen(piece[i]);
        if (!(value < bar) && entry_of(value, column + i) >= least)
            use(entry_of(value, column + i));
    }
}

/* A thread's share of a row, as a source of entries. It is held if there is only one round. */
struct Share {
    const kr_src_t *src;
    long long start;
    Column first_thread, columns;
    Parts<Place> places;
    Parts<Piece> pieces;

    __device__ __forceinline__ void load(Column round) {
        places = places_of(start, first_thread + round * (SPLITS * BLOCK), columns);
        FOR_EACH_PART(pieces[part] = load_packed<part.count, HINT>(src + start + places[part].column,
                                                                   places[part].present,
                                                                   minus_infinity_bits<kr_src_t>));
    }

    /* This comes first, since it does the loading. */
    __device__ __forceinline__ unsigned best_key() {
        float best = __uint_as_float(minus_infinity_bits<float>);
#pragma unroll 1
        for (Column round = 0; round < ROUNDS; round++) {
            load(round);
            FOR_EACH_PART(best = largest_of(best, largest_of(pieces[part])));
        }
        return key_of(best);
    }

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) {
#pragma unroll 1
        for (Column round = 0; round < ROUNDS; round++) {
            if (ROUNDS > 1)
                load(round);
            FOR_EACH_PART(each_in(pieces[part], places[part], least, use));
        }
    }
};

/* A row's winners are numbered by their place and then by their split. Those with neighbouring
 * numbers go to different warps of the second launch, so that each warp sees some of the best. */
constexpr unsigned warps = BLOCK / 32;

KR_DEVICE unsigned slot_of_winner(unsigned number) {
    return number / BLOCK * BLOCK + number % warps * 32 + number / warps % 32;
}

extern "C" __global__ void __launch_bounds__(BLOCK, SM_BLOCKS) threshold(PARAMETERS) {
    const unsigned row = blockIdx.x / SPLITS, split = blockIdx.x % SPLITS;
    if (SPLIT)
        kr_allow_next_launch();
    Share share = {src, (long long)row * sizes.columns, (Column)(split * BLOCK + threadIdx.x),
                   sizes.columns};
    Entry least = threshold_from(share.best_key());
    select_best<!SPLIT>(share, least, [&](unsigned place, Entry entry) {
        if (SPLIT)
            ((Entry *)workspace)[(long long)row * PITCH + slot_of_winner(place * SPLITS + split)] =
                entry;
        else
            ROW(row).write(place, entry);
    });
}

#if SPLIT
/* The winners of a row's splits, as a source of entries. */
struct Winners {
    const Entry *slots;

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        constexpr int steps = PITCH / BLOCK, at_once = steps < 8 ? steps : 8;
        unsigned own = threadIdx.x % 32 * warps + threadIdx.x / 32;
#pragma unroll 1
        for (unsigned first = 0; first < PITCH; first += at_once * BLOCK) {
            Entry entries[at_once];
            UNROLLED(i, at_once)
                entries[i] =
                    first + i * BLOCK + own < WINNERS ? slots[first + i * BLOCK + threadIdx.x] : 0;
            UNROLLED(i, at_once)
                if (entries[i] >= least)
                    use(entries[i]);
        }
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, 1) threshold_merge(PARAMETERS) {
    Winners winners = {(const Entry *)workspace + (long long)blockIdx.x * PITCH};
    Entry best = 0;
    kr_wait_for_previous_launch();
    winners.each(1, [&](Entry entry) { best = max(best, entry); });
    select_best<true>(winners, threshold_from(key_in(best)),
                      [&](unsigned place, Entry entry) { ROW(blockIdx.x).write(place, entry); });
}
#endif
