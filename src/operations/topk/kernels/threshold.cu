// Top-k of long rows, such as a vocabulary's. entries.cuh defines the word entry.
//
// A piece is what a row has of 16 aligned bytes, and ranks as its best element does. The k best
// elements all lie in the k best pieces. So a block streams through a row, or a split of it, and
// keeps only each piece's key. The best keys of its threads give a threshold that few pieces reach,
// and only those are read again, to select from their elements. A row with several splits has a
// second launch for that, which first narrows down the pieces that the splits have found.
//
//kr op topk
//kr varies rows, columns
//
//kr let PIECE_BYTES = 16
//kr let BYTES = KR_ELEMENTS * KR_SRC_BYTES
//kr let VEC = PIECE_BYTES / KR_SRC_BYTES
// Whether a row's first and last pieces can be cut short, and its first one in particular.
//kr let HAS_EDGES = (KR_COLUMNS | varies(columns)) % VEC != 0
//kr let SHIFTS = HAS_EDGES && KR_ROWS > 1
//kr let PIECES = ceil_div(KR_COLUMNS + SHIFTS * (VEC - 1), VEC)
//
// The most pieces that a thread takes. Their keys are in shared memory.
//kr tune BLOCK = 32, 64, 128, 256, 512, 1024
//kr tune SHARE = 1, 2, 4, 8, 16, 32
//kr require BLOCK <= max(32, next_pow2(max(PIECES, KR_K)))
//kr require SHARE == 1 || 2 * PIECES > BLOCK * SHARE
//kr let SPLITS = ceil_div(PIECES, BLOCK * SHARE)
//kr let STEPS = ceil_div(PIECES, BLOCK * SPLITS)
//kr let KEYS_BYTES = STEPS * BLOCK * 4
//
// About how many of them it has in flight.
//kr tune DEPTH = 4, 8, 16
//kr require DEPTH == 4 || 2 * STEPS > DEPTH
//kr let UNROLL = ceil_div(STEPS, ceil_div(STEPS, DEPTH))
//
// A list has room for the pieces that usually reach the threshold, which is looser the more warps
// there are. Each split leaves its list in the workspace.
//kr let ENTRY_BYTES = 8
//kr let MAX_SLACK = 256
//kr let ROOM = KR_K + min(2 * KR_K, MAX_SLACK) + BLOCK / 4
//kr require SPLITS == 1 || BLOCK * STEPS >= 2 * ROOM
//kr let FOUND = SPLITS * ROOM
//kr let PITCH = round_up(FOUND, BLOCK)
//kr workspace (SPLITS > 1) * KR_ROWS * PITCH * ENTRY_BYTES
//
// Estimates of a thread's registers and of a block's shared memory, with the lists of select.cuh.
// The launch bounds follow from them.
//kr let SM_REGISTERS = 65536
//kr let MAX_SM_BLOCKS = 16
//kr let OTHER_REGISTERS = 24
//kr let REGISTERS = max(40, round_up(4 * UNROLL + OTHER_REGISTERS, 8))
//kr let BLOCK_BYTES = KEYS_BYTES + (ROOM + max(1024, 4 * KR_K)) * ENTRY_BYTES + 3584
//kr require REGISTERS * BLOCK <= SM_REGISTERS && BLOCK_BYTES <= KR_SHARED_BYTES
//kr let SM_BLOCKS = min(min(KR_THREADS_PER_SM / BLOCK, SM_REGISTERS / (REGISTERS * BLOCK)), \
//kr     min(MAX_SM_BLOCKS, KR_SHARED_BYTES / BLOCK_BYTES))
//
// How loads use the caches; see stream_ptx.cuh.
//kr tune HINT = 0, 1, 2
//kr launch threshold grid(sizes.rows * SPLITS) block(BLOCK) shared(KEYS_BYTES)
//kr launch threshold_merge grid(sizes.rows) block(BLOCK) overlap(1) if(SPLITS > 1)
//
// The preferences only decide where the search begins. Each _LOSS and _GAIN is in thousandths of
// the call's time, and is a rough guess at the effect that its comment names.
//
// The threshold is close only if there are a few threads for each of the k.
//kr let THREADS_PER_WINNER = 4
//kr let CLOSE_THRESHOLD_GAIN = 400
//kr prefer min(CLOSE_THRESHOLD_GAIN, CLOSE_THRESHOLD_GAIN * BLOCK / (THREADS_PER_WINNER * KR_K))
// Selecting takes about as long as a few loads by each thread.
//kr let SELECTING_LOSS = 400
//kr prefer -SELECTING_LOSS / (1 + STEPS)
// The memory's latency is hidden once each multiprocessor has about this many bytes in flight.
//kr let SATURATING_BYTES = 60000
//kr let SATURATED_GAIN = 400
//kr let IN_FLIGHT = min(KR_ROWS * SPLITS, KR_SMS * SM_BLOCKS) * BLOCK * UNROLL * PIECE_BYTES
//kr prefer min(SATURATED_GAIN, SATURATED_GAIN * IN_FLIGHT / min(BYTES, KR_SMS * SATURATING_BYTES))
// Nine in ten multiprocessors should have a block, as long as each block has enough to read.
//kr let MIN_BLOCK_BYTES = 16384
//kr let ENOUGH_BLOCKS = min(KR_SMS * 9 / 10 + 1, ceil_div(BYTES, MIN_BLOCK_BYTES))
//kr let BUSY_SMS_GAIN = 400
//kr prefer min(BUSY_SMS_GAIN, BUSY_SMS_GAIN * KR_ROWS * SPLITS / ENOUGH_BLOCKS)
// A multiprocessor that holds only one block loads nothing while that one selects.
//kr let LONE_BLOCK_LOSS = 150
//kr prefer -LONE_BLOCK_LOSS * (KR_ROWS * SPLITS > KR_SMS) / SM_BLOCKS
// Splits take another launch, which reads their lists.
//kr let SPLIT_LOSS = 50
//kr let ALL_FOUND_LOSS = 300
//kr prefer -(SPLITS > 1) * (SPLIT_LOSS + ALL_FOUND_LOSS * FOUND / PIECES)
//kr let OTHER_HINT_LOSS = 60
//kr prefer -OTHER_HINT_LOSS * (HINT != 0)
//
//kr describe {STEPS} x 16 bytes a thread, {UNROLL} in flight
//kr describe if(SPLITS > 1) in each of {SPLITS} blocks

#include "operations/topk/kernels/select.cuh"

/* The pieces of a row. The index in a piece's entry is its number. */
struct Pieces {
    const kr_src_t *row;
    long long shift, columns; /* the first piece starts `shift` elements before the row */

    __device__ __forceinline__ Pieces(const kr_src_t *src, unsigned number, kr_sizes sizes)
        : row(src + (long long)number * sizes.columns),
          shift(SHIFTS ? (long long)number * sizes.columns % VEC : 0), columns(sizes.columns) {
    }

    /* The whole pieces are those from the first of these up to the second. */
    __device__ __forceinline__ unsigned first_whole() const {
        return shift != 0;
    }

    __device__ __forceinline__ unsigned end_of_whole() const {
        return (columns + shift) / VEC;
    }

    __device__ __forceinline__ bool is_whole(unsigned piece) const {
        return piece >= first_whole() && piece < end_of_whole();
    }

    __device__ __forceinline__ long long column_of(unsigned piece, unsigned within) const {
        return (long long)piece * VEC + within - shift;
    }

    /* Any value unless `present`, which it clears if the row has no such column. */
    __device__ __forceinline__ Packed<kr_src_t, 1> load(long long column, bool &present) const {
        present &= !HAS_EDGES || (column >= 0 && column < columns);
        return load_packed<1, through_l1>(row + column, present);
    }
};

/* The keys of a split's pieces, as a source of entries. A key of 0 stands for no piece. */
struct Keys {
    unsigned (*by_step)[BLOCK];
    unsigned split;

    __device__ __forceinline__ unsigned piece_at(unsigned step) const {
        return (step * SPLITS + split) * BLOCK + threadIdx.x;
    }

    /* Gives the best of this thread's. */
    __device__ __forceinline__ unsigned read_whole(const Pieces &pieces) const {
        unsigned best = 0;
#pragma unroll 1
        for (unsigned first = 0; first < STEPS; first += UNROLL) {
            const kr_src_t *from = pieces.row + pieces.column_of(piece_at(first), 0);
            Packed<kr_src_t, VEC> loaded[UNROLL];
            UNROLLED(i, UNROLL)
                loaded[i] = load_packed<VEC, HINT>(from + 1LL * i * SPLITS * BLOCK * VEC,
                                                   pieces.is_whole(piece_at(first + i)));
            UNROLLED(i, UNROLL) {
                bool is_whole = pieces.is_whole(piece_at(first + i));
                unsigned key = is_whole ? key_of(largest_of(loaded[i])) : 0;
                best = max(best, key);
                if (STEPS % UNROLL == 0 || first + i < STEPS)
                    by_step[first + i][threadIdx.x] = key;
            }
        }
        return best;
    }

    /* The first threads also take an element each of the two pieces that may be cut short. */
    __device__ __forceinline__ unsigned read(const Pieces &pieces) const {
        unsigned edge = threadIdx.x < VEC ? 0 : pieces.end_of_whole();
        bool present = HAS_EDGES && threadIdx.x < 2 * VEC && !pieces.is_whole(edge) &&
                       edge / BLOCK % SPLITS == split;
        auto element = pieces.load(pieces.column_of(edge, threadIdx.x % VEC), present);
        unsigned best = read_whole(pieces);
        if (HAS_EDGES)
            __syncthreads();
        if (present)
            atomicMax(&by_step[edge / BLOCK / SPLITS][edge % BLOCK], key_of(kr_widen(element[0])));
        return best;
    }

    /* Few keys pass, so a warp goes through those that do and not through all its steps. */
    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        unsigned bar = max(key_in(least), 1), passed = 0;
        UNROLLED(step, STEPS)
            passed |= (unsigned)(by_step[step][threadIdx.x] >= bar) << step;
        for (; passed; passed &= passed - 1) {
            unsigned step = __ffs(passed) - 1;
            Entry entry = entry_of(by_step[step][threadIdx.x], piece_at(step));
            if (entry >= least)
                use(entry);
        }
    }
};

/* The elements of some pieces, as a source of entries. */
struct Elements {
    Pieces pieces;
    List chosen;

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        constexpr int at_once = 4;
#pragma unroll 1
        for (unsigned first = threadIdx.x; first < chosen.count * VEC; first += at_once * BLOCK) {
            Packed<kr_src_t, 1> elements[at_once];
            long long columns[at_once];
            bool present[at_once];
            UNROLLED(i, at_once) {
                unsigned place = (first + i * BLOCK) / VEC;
                present[i] = place < chosen.count;
                Entry piece = present[i] ? chosen.entries[place] : 0;
                columns[i] = pieces.column_of(index_in(piece), first % VEC);
                elements[i] = pieces.load(columns[i], present[i]);
            }
            UNROLLED(i, at_once) {
                Entry entry = entry_of(key_of(kr_widen(elements[i][0])), columns[i]);
                if (present[i] && entry >= least)
                    use(entry);
            }
        }
    }
};

/* Lists at least the k best pieces of the source, given the key of each thread's best. k elements
 * of them reach `least`, or else all do. */
template <class Source> KR_DEVICE List choose(Source &source, unsigned best, Entry &least) {
    __shared__ Entry chosen[ROOM];
    least = threshold_from(best);
    List list = narrowed(source, least, chosen, ROOM);
    least = max(entry_of(key_in(least)), (Entry)1);
    return list;
}

KR_DEVICE void write_row(const Row &row, Elements elements, Entry least) {
    select_best(elements, least, [&](unsigned place, Entry entry) { row.write(place, entry); });
}

/* The entries of a row's lists are numbered by their place and then by their split. Neighbours go
 * to different warps of the second launch, so that the warps get equally few of the empty places.
 */
constexpr unsigned warps = BLOCK / 32;

KR_DEVICE unsigned slot_of(unsigned number) {
    return number / BLOCK * BLOCK + number % warps * 32 + number / warps % 32;
}

extern "C" __global__ void __launch_bounds__(BLOCK, SM_BLOCKS) threshold(PARAMETERS) {
    extern __shared__ unsigned keys_by_step[][BLOCK];
    const unsigned row = blockIdx.x / SPLITS, split = blockIdx.x % SPLITS;
    if (SPLITS > 1)
        kr_allow_next_launch();
    Pieces pieces(src, row, sizes);
    Keys keys = {keys_by_step, split};
    Entry least;
    List chosen = choose(keys, keys.read(pieces), least);
    if constexpr (SPLITS == 1) {
        write_row(ROW(row), {pieces, chosen}, least);
    } else {
        Entry *slots = (Entry *)workspace + (long long)row * PITCH;
        for (unsigned place = threadIdx.x; place < ROOM; place += BLOCK)
            slots[slot_of(place * SPLITS + split)] =
                place < chosen.count ? chosen.entries[place] : 0;
    }
}

#if SPLITS > 1
/* The lists of a row's splits, as a source of entries. */
struct Found {
    const Entry *slots;

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        constexpr int at_once = PITCH / BLOCK < 8 ? PITCH / BLOCK : 8;
        unsigned own = threadIdx.x % 32 * warps + threadIdx.x / 32;
#pragma unroll 1
        for (unsigned first = 0; first < PITCH; first += at_once * BLOCK) {
            Entry entries[at_once];
            UNROLLED(i, at_once)
                entries[i] =
                    first + i * BLOCK + own < FOUND ? slots[first + i * BLOCK + threadIdx.x] : 0;
            UNROLLED(i, at_once)
                if (entries[i] >= least)
                    use(entries[i]);
        }
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, 1) threshold_merge(PARAMETERS) {
    Found found = {(const Entry *)workspace + (long long)blockIdx.x * PITCH};
    Entry best = 0, least;
    kr_wait_for_previous_launch();
    found.each(1, [&](Entry entry) { best = max(best, entry); });
    List chosen = choose(found, key_in(best), least);
    write_row(ROW(blockIdx.x), {Pieces(src, blockIdx.x, sizes), chosen}, least);
}
#endif
