/* Merges partial results over the threads of a team, in a fixed order. A Fold is any type for which
 * there is a function merge(Fold, Fold). One with a quicker way also overloads merge_lanes. */
#ifndef KERNRANK_MERGE_CUH
#define KERNRANK_MERGE_CUH

#include "kernel/include/packed.cuh"

template <int Lanes, class Fold> KR_DEVICE Fold merge_by_shuffles(Fold fold) {
#pragma unroll
    for (int mask = 1; mask < Lanes; mask *= 2)
        fold = merge(fold, kr_shuffle_xor(fold, mask));
    return fold;
}

/* Merges over each run of Lanes neighbouring lanes; the whole warp calls it. */
template <int Lanes, class Fold> KR_DEVICE Fold merge_lanes(Fold fold) {
    return merge_by_shuffles<Lanes>(fold);
}

/* The same for several folds and for teams of any size, whose first warp gets the results. The
 * whole block calls it, once. */
template <int Lanes, int Block, class Fold, int Count>
KR_DEVICE void merge_teams(Fold (&folds)[Count]) {
    UNROLLED(i, Count)
        folds[i] = merge_lanes<(Lanes < 32 ? Lanes : 32)>(folds[i]);
    if constexpr (Lanes > 32) {
        constexpr int warps = Lanes / 32;
        __shared__ Fold by_warp[Count][Block / 32];
        if (threadIdx.x % 32 == 0)
            UNROLLED(i, Count)
                by_warp[i][threadIdx.x / 32] = folds[i];
        __syncthreads();
        if (__all_sync(0xffffffff, threadIdx.x % Lanes < 32)) /* uniform, as the compiler sees */
            UNROLLED(i, Count)
                folds[i] = merge_lanes<warps>(by_warp[i][threadIdx.x / 32 + threadIdx.x % warps]);
    }
}

/* Gives every thread the merged fold of its team. The whole block calls it, and numbers its calls
 * with `turn`: they alternate between two buffers, which spares a second barrier. */
template <int Lanes, int Block, class Fold>
KR_DEVICE Fold merge_for_all(Fold fold, unsigned turn = 0) {
    fold = merge_lanes<(Lanes < 32 ? Lanes : 32)>(fold);
    if constexpr (Lanes > 32) {
        constexpr int warps = Lanes / 32;
        __shared__ Fold by_warp[2][Block / 32];
        if (threadIdx.x % 32 == 0)
            by_warp[turn % 2][threadIdx.x / 32] = fold;
        __syncthreads();
        fold = merge_lanes<warps>(
            by_warp[turn % 2][threadIdx.x / Lanes * warps + threadIdx.x % warps]);
    }
    return fold;
}

#endif
