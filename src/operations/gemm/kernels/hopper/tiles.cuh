/* Which tiles of the result a block computes, and which part of k.
 *
 * A cluster is SPLIT parts of k, each of CLUSTER_M x CLUSTER_N blocks with a tile of TILE_M x
 * TILE_N. The grid's clusters take the ITEMS in turn. wgmma's rows lie along m, or with FLIP along
 * n. */
#ifndef KERNRANK_HOPPER_TILES_CUH
#define KERNRANK_HOPPER_TILES_CUH

#include "operations/gemm/kernels/gemm_epilogue.cuh"

constexpr int peers = CLUSTER_M * CLUSTER_N; /* the blocks that have the same part of k */

KR_DEVICE int cluster_rank() {
    return blockIdx.x % CLUSTER;
}

KR_DEVICE int part_of_k() {
    return cluster_rank() / peers;
}

KR_DEVICE int place_along_m() {
    return cluster_rank() % CLUSTER_M;
}

KR_DEVICE int place_along_n() {
    return cluster_rank() / CLUSTER_M % CLUSTER_N;
}

struct tile {
    int m, n, batch; /* where it starts */
    int first_k, end_k;
};

/* Items go across a band that is BAND of them wide, then down it along m, and then to the next. */
KR_DEVICE tile tile_of(unsigned item, kr_sizes sizes) {
    unsigned down = sizes.items_m, across = sizes.items_n, at = item % (down * across);
    unsigned first = at / (BAND * down) * BAND;
    at -= first * down;
    /* Where the sizes are constants, so is each divisor. */
    bool is_last = first + BAND >= across;
    unsigned last_width = (across - 1) % BAND + 1;
    unsigned row = is_last ? at / last_width : at / BAND;
    unsigned column = first + (is_last ? at % last_width : at % BAND);
    int stages = (sizes.k + STAGE_K - 1) / STAGE_K;
    return {(int)(row * CLUSTER_M + place_along_m()) * TILE_M,
            (int)(column * CLUSTER_N + place_along_n()) * TILE_N, (int)(item / (down * across)),
            stages * part_of_k() / SPLIT * STAGE_K, stages * (part_of_k() + 1) / SPLIT * STAGE_K};
}

template <class Visit> KR_DEVICE void for_each_tile(kr_sizes sizes, Visit visit) {
    unsigned item = blockIdx.x / CLUSTER;
    do
        visit(tile_of(item, sizes));
    while (IS_PERSISTENT && (item += gridDim.x / CLUSTER) < sizes.items);
}

#endif
