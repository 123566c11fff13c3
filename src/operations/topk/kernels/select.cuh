/* How a block of BLOCK threads finds the k best of many entries. It collects those that reach a
 * threshold in shared memory, and puts them in order there. Where too many reach it, a radix
 * selection raises the threshold first.
 *
 * Entries come from a source, which has a method each(least, use). That calls `use` with each of
 * this thread's entries that is at least `least`, which is never 0.
 *
 * The whole block calls every function here. */
#ifndef KERNRANK_TOPK_SELECT_CUH
#define KERNRANK_TOPK_SELECT_CUH

#include "operations/topk/kernels/sort.cuh"

/* Few entries for each thread are ordered by counting those that beat each, and more by sorting. */
constexpr bool is_counted = KR_K <= 128 && KR_K * KR_K <= 32 * BLOCK;
/* A source is narrowed down to a long list, and that to a short one. */
constexpr int short_count =
    is_counted ? 256 : 1 << bits_to_count(KR_K > 256 ? KR_K : KR_K + KR_K / 2);
constexpr int long_count = 2 * (KR_K > 256 ? KR_K : 256);
constexpr int digit_bits = 8, digits = 1 << digit_bits;

/* Entries in memory, as a source. */
struct List {
    const Entry *entries;
    unsigned count;

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        for (unsigned i = threadIdx.x; i < count; i += BLOCK)
            if (entries[i] >= least)
                use(entries[i]);
    }
};

/* A threshold that k entries reach, if there are as many, from the key of each thread's best. Each
 * warp finds one that its share of k reach. With few threads it is 1, which all reach. */
KR_DEVICE Entry threshold_from(unsigned key) {
    constexpr int warps = BLOCK / 32, share = (KR_K + warps - 1) / warps;
    if constexpr (share > 24) {
        return 1;
    } else {
        unsigned own = (key & ~31U) | threadIdx.x % 32, reached = 0; /* no two lanes are equal */
#pragma unroll 4
        for (int i = 0; i < share; i++) {
            reached = merge_lanes<32>(Largest<unsigned>{own}).value;
            own = own == reached ? 0 : own;
        }
        unsigned lowest = ~merge_for_all<BLOCK, BLOCK>(Largest<unsigned>{~reached}).value;
        return max(entry_of(lowest & ~31U), (Entry)1);
    }
}

/* The digit of the k-th best entry, with the number of entries that have it or a higher one. */
struct Boundary {
    unsigned digit, above, within;
};

/* `above` entries, fewer than k, lie above all of the histogram. Each warp works it out. */
KR_DEVICE Boundary boundary_in(const unsigned (&histogram)[digits], unsigned above) {
    constexpr int per_lane = digits / 32;
    unsigned lane = threadIdx.x % 32, first = digits - per_lane * (lane + 1), own = 0;
    auto counts = *(const kr_vector<unsigned, per_lane> *)&histogram[first];
    UNROLLED(i, per_lane)
        own += counts.at[i];
    unsigned through = own;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned before = __shfl_up_sync(0xffffffff, through, distance);
        through += lane >= distance ? before : 0;
    }
    Boundary found = {};
    unsigned passed = above + through - own;
    UNROLLED(i, per_lane) {
        unsigned count = counts.at[per_lane - 1 - i];
        if (passed < KR_K)
            found = {first + per_lane - 1 - i, passed, count};
        passed += count;
    }
    int holder = __ffs(__ballot_sync(0xffffffff, passed >= KR_K)) - 1;
    return {__shfl_sync(0xffffffff, found.digit, holder),
            __shfl_sync(0xffffffff, found.above, holder),
            __shfl_sync(0xffffffff, found.within, holder)};
}

/* From a threshold that more than `most` entries reach, one that from k to `most` reach. */
template <class Source> KR_DEVICE Entry raised(Source &source, Entry least, unsigned most) {
    __shared__ __align__(16) unsigned histogram[digits];
    Entry start = 0; /* the k-th best entry differs from this only in its `open` lowest bits */
    unsigned above = 0;
#pragma unroll 1
    for (int open = 8 * sizeof(Entry); open > unused_bits;) {
        Entry span = ~(Entry)0 >> (8 * sizeof(Entry) - open);
        open -= digit_bits;
        __syncthreads();
        for (unsigned digit = threadIdx.x; digit < digits; digit += BLOCK)
            histogram[digit] = 0;
        __syncthreads();
        source.each(least, [&](Entry entry) {
            if (entry - start <= span)
                atomicAdd(&histogram[(entry - start) >> open], 1);
        });
        __syncthreads();
        Boundary boundary = boundary_in(histogram, above);
        start += (Entry)boundary.digit << open;
        least = max(least, start);
        above = boundary.above;
        if (above + boundary.within <= most)
            break;
    }
    return least;
}

/* Copies the entries that reach `least`, in no order. The count includes those without room. */
template <class Source>
KR_DEVICE List collect(Source &source, Entry least, Entry *list, unsigned room) {
    __shared__ unsigned count;
    __syncthreads();
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    source.each(least, [&](Entry entry) {
        unsigned at = atomicAdd(&count, 1);
        if (at < room)
            list[at] = entry;
    });
    __syncthreads();
    return {list, count};
}

/* Lists the entries that reach `least`, which it first raises if there is no room for them all. */
template <class Source>
KR_DEVICE List narrowed(Source &source, Entry &least, Entry *list, unsigned room) {
    List all = collect(source, least, list, room);
    if (__builtin_expect(all.count <= room, true))
        return all;
    least = raised(source, least, room);
    return collect(source, least, list, room);
}

/* A few neighbouring threads share the counting for each entry. */
template <class Emit> KR_DEVICE void emit_by_counting(List list, Emit emit) {
    constexpr int spare = BLOCK >> bits_to_count(2 * KR_K);
    constexpr int helpers = spare < 1 ? 1 : spare < 8 ? spare : 8;
    for (unsigned first = threadIdx.x / 32 * (32 / helpers); first < list.count;
         first += BLOCK / helpers) {
        unsigned at = first + threadIdx.x % 32 / helpers, place = 0;
        Entry own = at < list.count ? list.entries[at] : 0;
#pragma unroll 4
        for (unsigned other = threadIdx.x % helpers; other < list.count; other += helpers)
            place += list.entries[other] > own;
#pragma unroll
        for (int mask = 1; mask < helpers; mask *= 2)
            place += __shfl_xor_sync(0xffffffff, place, mask);
        if (own && place < KR_K && threadIdx.x % helpers == 0)
            emit(place, own);
    }
}

/* Calls emit(place, entry) in some thread for each of the k best entries. At least k must reach
 * `least`. */
template <class Source, class Emit>
KR_DEVICE void select_best(Source &source, Entry least, Emit emit) {
    __shared__ __align__(16) Entry long_list[long_count], short_list[short_count];
    List list = narrowed(source, least, long_list, long_count);
    if (list.count > short_count)
        list = collect(list, raised(list, least, short_count), short_list, short_count);
    if constexpr (is_counted)
        emit_by_counting(list, emit);
    else /* either list has room for that */
        emit_by_sorting<short_count>((Entry *)list.entries, list.count, emit);
}

#endif
