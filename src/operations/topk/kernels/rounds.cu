// Top-k of short rows, such as a router's. A team of LANES threads, at most a warp, holds a row in
// registers. Each thread sorts its best entries, and in each of k rounds the team takes the best of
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
//kr let KEY_BITS = KR_SRC_TYPE == KR_F32 ? 32 : KR_SRC_TYPE == KR_F16 ? 19 : 16
//kr let ENTRY_BYTES = KEY_BITS + log2(next_pow2(KR_COLUMNS)) > 32 ? 8 : 4
//kr let MAX_HELD_BYTES = 272
//kr require ENTRIES * ENTRY_BYTES <= MAX_HELD_BYTES "a warp cannot hold the row"
//
// The entries that each thread keeps for the rounds, in static shared memory.
//kr tune BLOCK = 64, 128, 256
//kr let KEPT = min(ENTRIES, KR_K)
//kr let LEVELS = log2(next_pow2(KEPT))
//kr let MAX_SORT_STEPS = 272
//kr require ENTRIES * LEVELS <= MAX_SORT_STEPS "so long a sort would be slow to compile"
//kr let MAX_STATIC_BYTES = 49152
//kr require KEPT * BLOCK * ENTRY_BYTES <= MAX_STATIC_BYTES
//kr launch rounds grid(ceil_div(sizes.rows * LANES, BLOCK)) block(BLOCK)
//
// The preferences only decide where the search begins. They count the instructions of a thread: to
// load and sort its entries, and in each round to find the best. A load counts once more for each
// cache line that a warp's teams read, and entries of 8 bytes take three times as long to compare.
//kr let LOAD_INSTRUCTIONS = 4 + 32 / LANES
//kr let COMPARE_INSTRUCTIONS = ENTRY_BYTES == 8 ? 3 : 1
//kr let ENTRY_INSTRUCTIONS = 5 + (1 + LEVELS * (LEVELS + 3) / 3) * COMPARE_INSTRUCTIONS
//kr let ROUND_INSTRUCTIONS = 4 + (LANES == 32 ? 3 : 2 * log2(LANES)) * COMPARE_INSTRUCTIONS
//kr let STORE_INSTRUCTIONS = 12 + 32 / LANES
//kr let OTHER_INSTRUCTIONS = 30
//kr let INSTRUCTIONS = LOAD_INSTRUCTIONS * (UNROLL + EDGES) + ENTRY_INSTRUCTIONS * ENTRIES + \
//kr     ROUND_INSTRUCTIONS * KR_K + STORE_INSTRUCTIONS * ceil_div(KR_K, LANES) + OTHER_INSTRUCTIONS
// With fewer threads than this on a multiprocessor, only the time of one thread counts.
//kr let BUSY_THREADS = 256
//kr prefer -INSTRUCTIONS * max(BUSY_THREADS, KR_ROWS * LANES / KR_SMS) * (BLOCK == 128 ? 4 : 5)
//
//kr describe teams of {LANES}, each thread sorting {ENTRIES}

#include "operations/topk/kernels/held_entries.cuh"
#include "operations/topk/kernels/sort.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK) rounds(PARAMETERS) {
    const long long row = (long long)blockIdx.x * (BLOCK / LANES) + threadIdx.x / LANES;
    const unsigned lane = threadIdx.x % LANES;
    Entry entries[ENTRIES], sorted[1 << bits_to_count(KEPT)];
    load_entries(src, row, sizes, entries);
    sort_best(entries, sorted);
    /* In registers, taking a list's first entry would move all the others. */
    __shared__ Entry waiting[KEPT][BLOCK];
    static_assert(sizeof(Entry) == ENTRY_BYTES, "");
    UNROLLED(i, KEPT)
        waiting[i][threadIdx.x] = i + 1 < KEPT ? sorted[(i + 1) % KEPT] : 0;
    Entry head = sorted[0], *next = &waiting[0][threadIdx.x];
    /* Each lane keeps the winner of one round, so that one store serves many. */
    constexpr int unrolled_stores = KR_K <= 16 ? KR_K : 1;
#pragma unroll unrolled_stores
    for (int first = 0; first < KR_K; first += LANES) {
        Entry won = 0;
        UNROLLED(round, LANES)
            if (first + round < KR_K) {
                Entry best = merge_lanes<LANES>(Largest<Entry>{head}).value;
                won = lane == round ? best : won;
                if (head == best) {
                    head = *next;
                    next += BLOCK;
                }
            }
        if (first + lane < KR_K && row < sizes.rows)
            ROW(row).write(first + lane, won);
    }
}
