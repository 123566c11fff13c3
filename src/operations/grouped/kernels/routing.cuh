/* Numbers the tiles of a grouped GEMM from its groups' ends. One warp does all of it.
 *
 * A group's slices of tokens are shared evenly among as few tiles as hold them, so an empty group
 * has none. Groups are of two kinds, and the numbers interleave the tiles of both evenly. */
#ifndef KERNRANK_GROUPED_ROUTING_CUH
#define KERNRANK_GROUPED_ROUTING_CUH

#include "operations/gemm/kernels/hopper/tile.cuh"

enum group_kind { bound_by_memory, bound_by_arithmetic };

constexpr int warps_of_groups = (KR_GROUPS + 31) / 32, padded_groups = 32 * warps_of_groups;

KR_DEVICE unsigned tiles_across(unsigned tokens) {
    return (tokens + COLUMNS - 1) / COLUMNS;
}

/* The sum over this lane and the lower ones. */
KR_DEVICE unsigned running_sum(unsigned value) {
    UNROLLED(i, 5) {
        unsigned lower = __shfl_up_sync(0xffffffff, value, 1 << i);
        value += threadIdx.x % 32 >= 1 << i ? lower : 0;
    }
    return value;
}

struct routing {
    int ends[padded_groups];
    /* By kind, the tiles along n of all groups up to and with this one. */
    unsigned running_tiles[2][padded_groups];

    __device__ __forceinline__ int start_of(int group) const {
        return group ? ends[group - 1] : 0;
    }

    /* Whatever the ends are, no tile reaches outside the n tokens. */
    __device__ __forceinline__ void read(const int *given, int n) {
        int lane = threadIdx.x % 32;
        UNROLLED(i, warps_of_groups)
            ends[32 * i + lane] = min(max(__ldg(given + min(32 * i + lane, KR_GROUPS - 1)), 0), n);
        __syncwarp();
        unsigned before[2] = {};
#pragma unroll 4
        for (int i = 0; i < warps_of_groups; i++) {
            int group = 32 * i + lane, tokens = max(ends[group] - start_of(group), 0);
            int own = MIXES && tokens > BALANCED_TOKENS ? bound_by_arithmetic : bound_by_memory;
            UNROLLED(kind, 2) {
                unsigned sum = running_sum(kind == own ? tiles_across(tokens) : 0);
                running_tiles[kind][group] = before[kind] + sum;
                before[kind] += __shfl_sync(0xffffffff, sum, 31);
            }
        }
    }

    __device__ __forceinline__ unsigned items_of(group_kind kind) const {
        return running_tiles[kind][padded_groups - 1] * ITEMS_M;
    }

    __device__ __forceinline__ unsigned items() const {
        return items_of(bound_by_memory) + items_of(bound_by_arithmetic);
    }

    /* `number` counts the tiles of that kind. */
    __device__ __forceinline__ tile tile_of(group_kind kind, unsigned number) const {
        int group = 0;
        UNROLLED(i, warps_of_groups)
            group += running_tiles[kind][32 * i + threadIdx.x % 32] * ITEMS_M <= number;
        group = __reduce_add_sync(0xffffffff, group);
        int start = start_of(group), end = ends[group];
        unsigned across = tiles_across(end - start), slices = (end - start + SLICE - 1) / SLICE;
        auto [row, column] = place_in_bands(
            number - (running_tiles[kind][group] - across) * ITEMS_M, ITEMS_M, across);
        auto edge = [&](unsigned tiles) {
            return start + SLICE * (int)(slices / across * tiles + min(slices % across, tiles));
        };
        return {(int)row * ROWS, edge(column), group, 0, KR_K, min(edge(column + 1), end)};
    }

    __device__ __forceinline__ tile tile_of(unsigned item) const {
        unsigned long long large = items_of(bound_by_arithmetic);
        unsigned large_before = item * large / items();
        bool is_large = (item + 1) * large >= (large_before + 1ULL) * items();
        return tile_of(is_large ? bound_by_arithmetic : bound_by_memory,
                       is_large ? large_before : item - large_before);
    }
};

static_assert(sizeof(routing) == ROUTING_BYTES, "the directives leave room for it");

#endif
