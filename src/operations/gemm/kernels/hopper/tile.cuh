/* A tile of the result, and a block's place in its cluster.
 *
 * A cluster is SPLIT parts of k, each of CLUSTER_M x CLUSTER_N blocks with a tile of TILE_M x
 * TILE_N. wgmma's rows lie along m, or with FLIP along n. */
#ifndef KERNRANK_HOPPER_TILE_CUH
#define KERNRANK_HOPPER_TILE_CUH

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
    int end_n; /* it has no results from here on */
};

struct band_place {
    unsigned row, column;
};

/* Numbers go across a band that is BAND wide, then down it along m, and then to the next band. */
KR_DEVICE band_place place_in_bands(unsigned number, unsigned down, unsigned across) {
    unsigned first = number / (BAND * down) * BAND, at = number - first * down;
    /* Where the sizes are constants, so is each divisor. */
    bool is_last = first + BAND >= across;
    unsigned last_width = (across - 1) % BAND + 1;
    return {is_last ? at / last_width : at / BAND, first + (is_last ? at % last_width : at % BAND)};
}

#endif
