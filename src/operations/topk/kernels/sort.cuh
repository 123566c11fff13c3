/* Sorts entries, the best first: those of one thread, or those of a block of BLOCK threads. */
#ifndef KERNRANK_TOPK_SORT_CUH
#define KERNRANK_TOPK_SORT_CUH

#include "operations/topk/kernels/entries.cuh"

KR_DEVICE void order(Entry &first, Entry &second) {
    Entry best = max(first, second);
    second = sizeof(Entry) == 4 ? min(first, second) : first ^ second ^ best; /* one comparison */
    first = best;
}

/* Batcher's odd-even merge sort. This step belongs to the merging of runs of Run entries. */
template <int Run = 1, int Distance = 1, int Count>
KR_DEVICE void sort_own(Entry (&entries)[Count]) {
    if constexpr (Run < Count) {
        UNROLLED(low, Count - Distance) {
            int high = low + Distance;
            if (!(low & Distance) == (Distance == Run) && low / (2 * Run) == high / (2 * Run))
                order(entries[low], entries[high]);
        }
        sort_own<(Distance > 1 ? Run : 2 * Run), (Distance > 1 ? Distance / 2 : 2 * Run)>(entries);
    }
}

/* Sorts entries that first rise and then fall, or the reverse. Count is a power of two. */
template <int Count> KR_DEVICE void sort_bitonic(Entry (&entries)[Count]) {
    UNROLLED(level, bits_to_count(Count))
        UNROLLED(low, Count)
            if (int distance = Count / 2 >> level; !(low & distance))
                order(entries[low], entries[low + distance]);
}

/* Finds and sorts the best few, whose number is a power of two, taking that many at a time. */
template <int Few, int Count>
KR_DEVICE void sort_best(const Entry (&entries)[Count], Entry (&best)[Few]) {
    UNROLLED(group, (Count + Few - 1) / Few) {
        Entry next[Few];
        UNROLLED(i, Few)
            next[i] = group * Few + i < Count ? entries[(group * Few + i) % Count] : 0;
        sort_own(next);
        UNROLLED(i, Few)
            best[i] = group ? max(best[i], next[Few - 1 - i]) : next[i];
        if (group)
            sort_bitonic(best);
    }
}

/* A bitonic sort, in which each of the first Sorters threads has Each consecutive entries. */
template <int Sorters, int Each> struct BlockSort {
    Entry (*by_thread)[Sorters]; /* in shared memory, for exchanges between warps */
    Entry own[Each];

    __device__ __forceinline__ bool takes_part() const {
        return Sorters == BLOCK || __all_sync(0xffffffff, threadIdx.x < Sorters);
    }

    /* Compares with the thread whose number differs in the bits of `mask`, the highest of which is
     * `distance`. The first step of a merge takes that thread's entries in reverse. */
    __device__ __forceinline__ void exchange(int mask, int distance, bool reverses) {
        if (distance >= 32) {
            __syncthreads();
            if (takes_part())
                UNROLLED(i, Each)
                    by_thread[i][threadIdx.x] = own[i];
            __syncthreads();
        }
        if (!takes_part())
            return;
        Entry others[Each];
        UNROLLED(i, Each)
            others[reverses ? Each - 1 - i : i] = distance >= 32
                                                      ? by_thread[i][threadIdx.x ^ mask]
                                                      : __shfl_xor_sync(0xffffffff, own[i], mask);
        bool is_later = threadIdx.x & distance;
        UNROLLED(i, Each)
            own[i] = (own[i] < others[i]) != is_later ? others[i] : own[i];
    }

    /* Merges pairs of sorted runs, of that many threads each. */
    __device__ __forceinline__ void merge_runs(int threads) {
        exchange(2 * threads - 1, threads, true);
#pragma unroll
        for (int distance = threads / 2; distance > 0; distance /= 2)
            exchange(distance, distance, false);
        if (takes_part())
            sort_bitonic(own);
    }
};

/* Calls emit(place, entry) in some thread for each of the k best of the list's `count` entries. It
 * is in shared memory, and has room for Count, which is a power of two from 32. The whole block
 * calls it. Shuffles are slow, so a thread has Share entries even if that leaves others idle. */
template <int Count, int Share = 8, class Emit>
KR_DEVICE void emit_by_sorting(Entry *list, unsigned count, Emit emit) {
    constexpr int wanted = Count / Share < 32 ? 32 : Count / Share;
    constexpr int sorters = wanted < BLOCK ? wanted : BLOCK, each = Count / sorters;
    BlockSort<sorters, each> sort = {(Entry(*)[sorters])list};
    if (sort.takes_part()) {
        UNROLLED(i, each)
            sort.own[i] = i * sorters + threadIdx.x < count ? sort.by_thread[i][threadIdx.x] : 0;
        sort_own(sort.own);
    }
    UNROLLED(level, bits_to_count(sorters))
        sort.merge_runs(1 << level);
    __syncthreads();
    if (sort.takes_part())
        UNROLLED(i, each)
            list[threadIdx.x * each + i] = sort.own[i];
    __syncthreads();
    for (unsigned place = threadIdx.x; place < KR_K; place += BLOCK)
        emit(place, list[place]);
}

#endif
