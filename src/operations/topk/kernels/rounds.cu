// Top-k of short rows, such as a router's. A team of LANES threads, at most a warp, holds a row in
// registers. Each thread sorts its own entries, and in each of k rounds the team takes the best of
// its threads' first ones. row_parts.cuh defines the words piece and edge, and entries.cuh the word
// entry.
//
//kr op topk
//kr varies rows, columns
//kr let MAX_K = 128
//kr applies KR_K <= MAX_K "it takes a round for each of the k"
//
// Elements in a piece. More than EVEN_VEC leaves edges, which only a row of several pieces repays.
//kr tune VEC = 1, 2, 4, 8
//kr let MAX_LOAD_BYTES = 16
//kr let EVEN_VEC = gcd(KR_COLUMNS | varies(columns), MAX_LOAD_BYTES / KR_SRC_BYTES)
//kr let MIN_EDGED_PIECES = 8
//kr let PIECE_BYTES = VEC * KR_SRC_BYTES
//kr require PIECE_BYTES <= MAX_LOAD_BYTES && \
//kr     (VEC <= EVEN_VEC || KR_COLUMNS >= MIN_EDGED_PIECES * VEC)
//kr let SHIFTS = VEC > EVEN_VEC && KR_ROWS > 1
//kr let PIECES = KR_COLUMNS / VEC
//kr let ROW_EDGES = varies(columns) ? 2 * (VEC - 1) : KR_COLUMNS % VEC + SHIFTS * VEC
//
//kr tune LANES = 1, 2, 4, 8, 16, 32
//kr require LANES <= next_pow2(PIECES)
//kr let ROW_THREADS = LANES
//kr let UNROLL = ceil_div(PIECES, LANES)
//kr let EDGES = ceil_div(ROW_EDGES, LANES)
//kr let ENTRIES = UNROLL * VEC + EDGES
//kr let MAX_ENTRIES = 34
//kr require ENTRIES <= MAX_ENTRIES "a warp cannot hold the row"
//
//kr tune BLOCK = 64, 128, 256
//kr launch rounds grid(ceil_div(sizes.rows * LANES, BLOCK)) block(BLOCK)
//
// The preferences only decide where the search begins. They count the instructions of a thread: to
// load and sort its entries, and in each round to find the best and move the others up.
//kr let LOAD_INSTRUCTIONS = 8
//kr let SORT_INSTRUCTIONS = 4 + log2(ENTRIES) * log2(ENTRIES)
//kr let MERGE_INSTRUCTIONS = LANES == 32 ? 6 : 4 * log2(LANES)
//kr let OTHER_INSTRUCTIONS = 40
//kr let INSTRUCTIONS = LOAD_INSTRUCTIONS * (UNROLL + EDGES) + SORT_INSTRUCTIONS * ENTRIES + \
//kr     KR_K * (MERGE_INSTRUCTIONS + min(ENTRIES, KR_K)) + OTHER_INSTRUCTIONS
// With fewer threads than this on a multiprocessor, only the time of one thread counts.
//kr let BUSY_THREADS = 256
//kr prefer -INSTRUCTIONS * max(BUSY_THREADS, KR_ROWS * LANES / KR_SMS) - (BLOCK != 128)
//
//kr describe teams of {LANES}, each thread sorting {ENTRIES}

#include "operations/shared/kernels/row_parts.cuh"
#include "operations/topk/kernels/entries.cuh"

template <int Count> using Piece = Packed<kr_src_t, Count>;

/* Batcher's odd-even merge sort, the best first. This step belongs to the merging of runs of Run
 * entries. The compiler drops the comparisons that cannot reach the first k. */
template <int Run = 1, int Distance = 1> KR_DEVICE void sort(Entry (&entries)[ENTRIES]) {
    if constexpr (Run < ENTRIES) {
        UNROLLED(low, ENTRIES - Distance) {
            int high = low + Distance;
            if (!(low & Distance) == (Distance == Run) && low / (2 * Run) == high / (2 * Run)) {
                Entry a = entries[low], b = entries[high];
                entries[low] = max(a, b);
                entries[high] = min(a, b);
            }
        }
        sort<(Distance > 1 ? Run : 2 * Run), (Distance > 1 ? Distance / 2 : 2 * Run)>(entries);
    }
}

template <int Count>
KR_DEVICE Entry *append_entries(Entry *to, const Piece<Count> &piece, Place<Count> place) {
    UNROLLED(i, Count)
        to[i] = place.present ? entry_of(key_of(kr_widen(piece[i])), place.column + i) : 0;
    return to + Count;
}

KR_DEVICE void load_entries(const kr_src_t *src, long long row, kr_sizes sizes,
                            Entry (&entries)[ENTRIES]) {
    long long start = row * sizes.columns;
    Parts<Place> places = places_of(start, threadIdx.x % LANES, sizes.columns);
    Parts<Piece> pieces;
    FOR_EACH_PART(pieces[part] = load_packed<part.count, through_l1>(
                      src + start + places[part].column, places[part].present && row < sizes.rows));
    Entry *next = entries;
    FOR_EACH_PART(next = append_entries(next, pieces[part], places[part]));
}

/* Takes the team's best entry out of the list that has it. */
KR_DEVICE Entry take_best(Entry (&entries)[ENTRIES]) {
    constexpr int kept = ENTRIES < KR_K ? ENTRIES : KR_K;
    Entry best = merge_lanes<LANES>(Largest<Entry>{entries[0]}).value;
    bool is_own = LANES == 1 || entries[0] == best;
    UNROLLED(i, kept)
        entries[i] = !is_own ? entries[i] : i + 1 < kept ? entries[(i + 1) % ENTRIES] : 0;
    return best;
}

extern "C" __global__ void __launch_bounds__(BLOCK) rounds(PARAMETERS) {
    const long long row = (long long)blockIdx.x * (BLOCK / LANES) + threadIdx.x / LANES;
    const unsigned lane = threadIdx.x % LANES;
    Entry entries[ENTRIES];
    load_entries(src, row, sizes, entries);
    sort(entries);
    /* Each lane keeps the winner of one round, so that one store serves many. */
    constexpr int unrolled_stores = KR_K <= 16 ? KR_K : 1;
#pragma unroll unrolled_stores
    for (int first = 0; first < KR_K; first += LANES) {
        Entry won = 0;
        UNROLLED(round, LANES)
            if (first + round < KR_K) {
                Entry best = take_best(entries);
                won = lane == round ? best : won;
            }
        if (first + lane < KR_K && row < sizes.rows)
            ROW(row).write(first + lane, won);
    }
}
