// Top-k with a large k, of rows that a block can hold in registers. The block bisects for a
// threshold that at least k entries reach and few more, and then sorts those. row_parts.cuh defines
// the words piece and edge, and entries.cuh the word entry.
//
//kr op topk
//kr varies rows, columns
//kr let MIN_K = 12
//kr applies KR_K >= MIN_K "it is for a large k"
//
// A piece has 16 bytes, and the rows that are not made of whole ones have edges.
//kr let VEC = 16 / KR_SRC_BYTES
//kr let SHIFTS = (KR_COLUMNS | varies(columns)) % VEC != 0 && KR_ROWS > 1
//kr let PIECES = KR_COLUMNS / VEC
//kr require sizes.columns >= KR_K "a row has fewer than k elements"
//kr let ROW_EDGES = varies(columns) ? 2 * (VEC - 1) : KR_COLUMNS % VEC + SHIFTS * VEC
//
//kr tune BLOCK = 32, 64, 128, 256, 512, 1024
//kr require BLOCK <= max(32, PIECES)
//kr let ROW_THREADS = BLOCK
//kr let UNROLL = ceil_div(PIECES, BLOCK)
//kr let EDGES = ROW_EDGES > 0
//kr let ENTRIES = UNROLL * VEC + EDGES
//
// The entries that are sorted. With some to spare, a threshold is found in fewer steps.
//kr tune SPARE = 0, 1
//kr let SORTED = max(32, next_pow2(KR_K)) << SPARE
//kr require !SPARE || SORTED < min(3 * KR_K, 2 * KR_COLUMNS)
// The fewest of them that a thread sorts.
//kr tune SHARE = 8, 2
//kr let SORTED_BY_EACH = max(SORTED / BLOCK, min(SORTED / 32, SHARE))
//kr require SHARE == 8 || SORTED_BY_EACH < min(SORTED / 32, 8)
//
// An estimate of a thread's registers, from which the launch bounds follow.
//kr let SM_REGISTERS = 65536
//kr let MAX_REGISTERS = 168
//kr let MAX_SM_BLOCKS = 16
//kr let KEY_BITS = KR_SRC_TYPE == KR_F32 ? 32 : KR_SRC_TYPE == KR_F16 ? 19 : 16
//kr let ENTRY_WORDS = KEY_BITS + log2(next_pow2(KR_COLUMNS)) > 32 ? 2 : 1
//kr let REGISTERS = round_up(max(ENTRIES, 2 * SORTED_BY_EACH) * ENTRY_WORDS + 32, 8)
//kr require REGISTERS <= min(MAX_REGISTERS, SM_REGISTERS / BLOCK) "a block cannot hold the row"
//kr let SM_BLOCKS = \
//kr     min(min(KR_THREADS_PER_SM / BLOCK, SM_REGISTERS / (REGISTERS * BLOCK)), MAX_SM_BLOCKS)
//kr launch bisection grid(sizes.rows) block(BLOCK)
//
// The preferences only decide where the search begins. They count the instructions of a block: in
// each step of the bisection, and to sort. Few blocks cannot hide each other's waits.
//kr let STEPS = 3 + log2(ceil_div(KR_K, SORTED - KR_K + 1))
//kr let STEP_INSTRUCTIONS = (1 + ENTRY_WORDS) * ENTRIES + (BLOCK > 32 ? 30 : 15)
//kr let INSTRUCTIONS = BLOCK * (STEPS * STEP_INSTRUCTIONS + 9 * ENTRIES + 60) + \
//kr     SORTED * log2(SORTED) * log2(SORTED) * ENTRY_WORDS
//kr let BUSY_THREADS = 512
//kr let THREADS = min(SM_BLOCKS, ceil_div(KR_ROWS, KR_SMS)) * BLOCK
//kr prefer -INSTRUCTIONS * max(BUSY_THREADS, THREADS) / THREADS
//
//kr describe {BLOCK} threads hold a row, and sort its best {SORTED} at most

#include "operations/topk/kernels/held_entries.cuh"
#include "operations/topk/kernels/sort.cuh"

static_assert(sizeof(Entry) == 4 * ENTRY_WORDS, "");

struct Count {
    unsigned value;
};

KR_DEVICE Count merge(Count a, Count b) {
    return {a.value + b.value};
}

#if KR_ARCH >= 80
template <int Lanes> KR_DEVICE Count merge_lanes(Count own) {
    return {__reduce_add_sync(0xffffffff, threadIdx.x % 32 < Lanes ? own.value : 0)};
}
#endif

struct Threshold {
    Entry least;
    unsigned own, all; /* how many entries reach it, of the thread and of the row */
};

/* One that from k to SORTED entries reach. Most winners are within a few powers of two of the best
 * value, so the first steps go down from there by one power, by two, and so on. */
KR_DEVICE Threshold threshold_of(const Entry (&entries)[ENTRIES]) {
    Largest<Entry> best = {};
    UNROLLED(i, ENTRIES)
        best.value = max(best.value, entries[i]);
    /* The k-th best entry is above `low`, and not above `high`. */
    Entry low = 0, high = merge_for_all<BLOCK, BLOCK>(best).value, reach = entry_of(1 << 23);
    for (unsigned turn = 0;; turn++) {
        reach = min(reach, (high - low) / 2);
        Entry least = high - reach;
        float own = 0; /* the floating-point units have nothing else to do */
        UNROLLED(i, ENTRIES)
            if (entries[i] >= least)
                own++;
        unsigned all = merge_for_all<BLOCK, BLOCK>(Count{(unsigned)own}, turn).value;
        if (all < KR_K)
            high = least - 1;
        else if (all > SORTED)
            low = least;
        else
            return {least, (unsigned)own, all};
        reach *= 2;
    }
}

extern "C" __global__ void __launch_bounds__(BLOCK, SM_BLOCKS) bisection(PARAMETERS) {
    __shared__ __align__(16) Entry list[SORTED];
    __shared__ unsigned taken;
    Entry entries[ENTRIES];
    load_entries(src, blockIdx.x, sizes, entries);
    if (threadIdx.x == 0)
        taken = 0;
    __syncthreads();
    Threshold threshold = threshold_of(entries);
    Entry *next = list + atomicAdd(&taken, threshold.own);
    /* Without the shuffle, each step would save its comparisons for here, in twice the time. */
    Entry least = __shfl_sync(0xffffffff, threshold.least, 0);
    UNROLLED(i, ENTRIES)
        if (entries[i] >= least)
            *next++ = entries[i];
    __syncthreads();
    emit_by_sorting<SORTED, SHARE>(list, threshold.all, [&](unsigned place, Entry entry) {
        ROW(blockIdx.x).write(place, entry);
    });
}
