/* Walks through a block's tiles of a GEMM. The grid's clusters take the ITEMS in turn. */
#ifndef KERNRANK_HOPPER_TILES_CUH
#define KERNRANK_HOPPER_TILES_CUH

#include "operations/gemm/kernels/hopper/ring.cuh"

KR_DEVICE tile tile_of(unsigned item, kr_sizes sizes) {
    unsigned down = sizes.items_m, across = sizes.items_n;
    auto [row, column] = place_in_bands(item % (down * across), down, across);
    int stages = (sizes.k + STAGE_K - 1) / STAGE_K;
    return {(int)(row * CLUSTER_M + place_along_m()) * TILE_M,
            (int)(column * CLUSTER_N + place_along_n()) * TILE_N,
            (int)(item / (down * across)),
            stages * part_of_k() / SPLIT * STAGE_K,
            stages * (part_of_k() + 1) / SPLIT * STAGE_K,
            sizes.n};
}

template <class Visit> KR_DEVICE void for_each_tile(kr_sizes sizes, Visit visit) {
    unsigned item = blockIdx.x / CLUSTER;
    do
        visit(tile_of(item, sizes));
    while (IS_PERSISTENT && (item += gridDim.x / CLUSTER) < sizes.items);
}

/* Calls load(tile, k, cursor) for each stage of the block's tiles, once the stage is empty. */
template <class Load> KR_DEVICE void fill_ring(kr_sizes sizes, Load load) {
    ring_cursor cursor;
    for_each_tile(sizes, [&](tile at) {
#pragma unroll 1
        for (int k = at.first_k; k < at.end_k; k += STAGE_K, cursor.advance()) {
            kr_barrier_wait(&cursor.barriers->empty, cursor.parity ^ 1);
            load(at, k, cursor);
        }
    });
    /* The block must outlive its peers' arrivals at its barriers. */
#pragma unroll 1
    for (int i = 0; IS_PERSISTENT && peers > 1 && i < STAGES; i++, cursor.advance())
        kr_barrier_wait(&cursor.barriers->empty, cursor.parity ^ 1);
}

/* Calls rework(tile, stage) for each stage that has landed, and counts the thread towards `full`.
 * racecheck does not let one lane's arrival stand for the writes of its warp. */
template <class Rework> KR_DEVICE void rework_ring(kr_sizes sizes, Rework rework) {
    ring_cursor cursor;
    for_each_tile(sizes, [&](tile at) {
#pragma unroll 1
        for (int k = at.first_k; k < at.end_k; k += STAGE_K, cursor.advance()) {
            kr_barrier_wait(&cursor.barriers->landed, cursor.parity);
            rework(at, cursor.memory);
            kr_fence_for_async();
            kr_barrier_arrive(&cursor.barriers->full);
        }
    });
}

#endif
