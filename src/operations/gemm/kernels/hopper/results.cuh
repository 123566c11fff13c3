/* Takes a tile's sums from the registers of the consuming warpgroups to D. Each warpgroup has SLABS
 * slabs of 64 x COLUMNS sums. */
#ifndef KERNRANK_HOPPER_RESULTS_CUH
#define KERNRANK_HOPPER_RESULTS_CUH

#include "operations/gemm/kernels/hopper/ring.cuh"

typedef float slab_sums[COLUMNS / 2];
typedef slab_sums tile_sums[SLABS];

struct tile_place {
    int row, column;
};

KR_DEVICE int first_row_of_slab(int slab) {
    return 64 * (threadIdx.x / 128 * SLABS + slab);
}

KR_DEVICE int first_row_of_warp(int slab) {
    return first_row_of_slab(slab) + threadIdx.x / 32 % 4 * 16;
}

/* wgmma gives a warp 16 rows, and a lane four sums in each 8 columns of them. */
KR_DEVICE tile_place first_place_of_lane(tile_place of_warp) {
    int lane = threadIdx.x % 32;
    return {of_warp.row + lane / 4, of_warp.column + lane % 4 * 2};
}

KR_DEVICE tile_place place_of_sum(tile_place first, int number) {
    return {first.row + number / 2 % 2 * 8, first.column + number / 4 * 8 + number % 2};
}

KR_DEVICE tile_place place_in_slab(int slab, int number) {
    return place_of_sum(first_place_of_lane({first_row_of_warp(slab), 0}), number);
}

struct tile_output {
    kr_d_t *d;
    const kr_bias_t *bias;
    const float *slopes;
    kr_sizes sizes;
    tile at;

    __device__ __forceinline__ int rows() const {
        return min((int)(FLIP ? at.end_n - at.n : sizes.m - at.m), ROWS);
    }

    __device__ __forceinline__ int columns() const {
        return min((int)(FLIP ? sizes.m - at.m : at.end_n - at.n), COLUMNS);
    }

    __device__ __forceinline__ gemm_place in_d(tile_place place) const {
        return {(long long)at.m + (FLIP ? place.column : place.row),
                (long long)at.n + (FLIP ? place.row : place.column), at.batch};
    }

    __device__ __forceinline__ kr_d_t *address(tile_place place) const {
        return d + result_offset(in_d(place), sizes);
    }

    /* After alpha, beta and the epilogue. */
    __device__ __forceinline__ kr_d_t finish(float sum, tile_place place) const {
        sum_t value = apply_scalars(sum, *address(place));
        return apply_epilogue(value, bias, slopes, in_d(place), sizes);
    }

    /* A sum past the edge, which is never stored, reads its bias and the like at the edge. */
    __device__ __forceinline__ kr_d_t finish(const tile_sums &sums, int slab, int number) const {
        auto [row, column] = place_in_slab(slab, number);
        return finish(sums[slab][number], {min(row, rows() - 1), min(column, columns() - 1)});
    }

    /* Straight from the registers of a warp, whose sums start at that place. */
    template <int Count>
    __device__ __forceinline__ void store(const float (&sums)[Count], tile_place of_warp) const {
        tile_place first = first_place_of_lane(of_warp);
        int rows_left = rows() - first.row, columns_left = columns() - first.column;
        kr_d_t *to = address(first);
        UNROLLED(i, Count) {
            auto [down, across] = place_of_sum({}, i);
            if (down < rows_left && across < columns_left)
                to[result_offset({FLIP ? across : down, FLIP ? down : across}, sizes)] =
                    finish(sums[i], place_of_sum(first, i));
        }
    }

    /* Asked for when it is needed, the bias would add a trip to memory. */
    __device__ __forceinline__ void prefetch_bias() const {
        int row = 8 * threadIdx.x;
        if (KR_BIAS && row < TILE_M && at.m + row < sizes.m)
            prefetch_into_l1(bias + at.m + row);
    }
};

KR_DEVICE void store_directly(const tile_sums &sums, const tile_output &output) {
    UNROLLED(slab, SLABS)
        output.store(sums[slab], {first_row_of_warp(slab), 0});
}

/* Adds up the SPLIT parts of k in their order. A warp deals its sums to the blocks in pieces of 8
 * columns, and finishes those that its own block gets. Where RECEIVED_AT is 0 they go into the
 * rings, once all those are idle. */
KR_DEVICE void store_across_cluster(const tile_sums &sums, const tile_output &output) {
    constexpr int pieces = COLUMNS / 8, rounds = (pieces + SPLIT - 1) / SPLIT;
    typedef kr_vector<float, 4> quad;
    /* One for each strip of 16 rows. */
    auto received = (quad(*)[rounds][SPLIT][32])(shared_memory + RECEIVED_AT);
    kr_barrier *barrier = &ring_cursor().barriers->sums_received;
    unsigned lane = threadIdx.x % 32, part = part_of_k();
    auto strip_of = [](int slab) { return first_row_of_warp(slab) / 16U; };
    auto has_rows = [&](int slab) { return ROWS % 64 == 0 || first_row_of_warp(slab) < ROWS; };
    auto first_own = [&](int slab) { return (part + 16 * SPLIT - strip_of(slab)) % SPLIT; };
    UNROLLED(slab, SLABS) {
        unsigned own = has_rows(slab) * ((pieces + SPLIT - 1 - first_own(slab)) / SPLIT);
        if (lane == 0)
            kr_barrier_expect(barrier, own * (SPLIT - 1) * 32 * sizeof(quad));
    }
    if constexpr (!RECEIVED_AT)
        kr_ptx_cluster_arrive_relaxed();
    if constexpr (!RECEIVED_AT || peers == 1) {
        kr_ptx_cluster_wait();
        output.prefetch_bias(); /* that wait empties L1 */
    }
    if (!has_rows(0))
        return;
    UNROLLED(slab, SLABS)
        UNROLLED(first, SPLIT) {
            unsigned owner = (first + strip_of(slab)) % SPLIT;
            UNROLLED(round, rounds) {
                if (first + round * SPLIT >= pieces)
                    continue;
                const float *piece = &sums[slab][4 * (first + round * SPLIT)];
                quad *to = &received[strip_of(slab)][round][part][lane];
                if (owner == part)
                    *to = {piece[0], piece[1], piece[2], piece[3]};
                else
                    kr_cluster_send(to, piece, barrier, owner * peers + cluster_rank() % peers);
            }
        }
    kr_barrier_wait(barrier, 0);
    UNROLLED(slab, SLABS)
#pragma unroll 2
        for (int round = 0; round < rounds; round++) {
            float totals[4] = {};
            UNROLLED(other, SPLIT) {
                quad terms = received[strip_of(slab)][round][other][lane];
                UNROLLED(i, 4)
                    totals[i] += terms.at[i];
            }
            output.store(totals,
                         {first_row_of_warp(slab), 8 * (int)(first_own(slab) + round * SPLIT)});
        }
}

#endif
