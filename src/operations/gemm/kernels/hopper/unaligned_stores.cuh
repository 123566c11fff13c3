/* Stores 16-bit results by way of shared memory where D is not aligned to 16 bytes.
 *
 * FLIP is set, and a warp stages its 16 lines with D's own alignment. If they adjoin in D, as
 * IS_DENSE says, they are stored as one. */
#ifndef KERNRANK_HOPPER_UNALIGNED_STORES_CUH
#define KERNRANK_HOPPER_UNALIGNED_STORES_CUH

#include "kernel/include/stream_ptx.cuh"
#include "operations/gemm/kernels/hopper/staged_stores.cuh"

struct staged_line {
    kr_d_t *global, *shared;
    int length;

    /* The elements before the first aligned chunk, and up to the end of the last. */
    __device__ __forceinline__ int head() const {
        return min((int)(-(size_t)global % 16 / 2), length);
    }

    __device__ __forceinline__ int body_end() const {
        return length - (length - head()) % 8;
    }

    /* Eight lanes call each of these together. */
    __device__ __forceinline__ void store_ends() const {
        int lane = threadIdx.x % 8;
        if (lane < head())
            global[lane] = shared[lane];
        if (body_end() + lane < length)
            global[body_end() + lane] = shared[body_end() + lane];
    }

    __device__ __forceinline__ void store_body() const {
        int first = head() + threadIdx.x % 8 * 8;
        UNROLLED(i, (COLUMNS + 63) / 64) {
            if (first + 64 * i >= body_end())
                continue;
            /* The compiler would split some plain stores into words. */
            auto words = *(const kr_vector<unsigned, 4> *)(shared + first + 64 * i);
            ptx_store_if<16>(true, global + first + 64 * i, words.at);
        }
    }
};

KR_DEVICE void store_unaligned(const tile_sums &sums, const tile_output &output) {
    constexpr int width = D_ALIGN >= 4 ? 2 : 1;
    int lane = threadIdx.x % 32;
    char *staged = staging_of_warpgroup() + threadIdx.x / 32 % 4 * (STAGED_BYTES / 4);
    UNROLLED(slab, SLABS) {
        int rows = min(output.rows() - first_row_of_warp(slab), 16);
        if (rows <= 0 || output.columns() <= 0)
            continue;
        kr_d_t *corner = output.address({first_row_of_warp(slab), 0});
        auto line_of = [&](int row) {
            kr_d_t *global = corner + (long long)row * output.sizes.d_column_step;
            int offset = IS_DENSE ? 2 * row * KR_M + (size_t)corner % 16
                                  : row * STAGED_PITCH + (size_t)global % 16;
            return staged_line{global, (kr_d_t *)(staged + offset),
                               (IS_DENSE ? rows : row < rows) * output.columns()};
        };
        if constexpr (IS_DENSE)
            kr_tma_wait_for_stores();
        __syncwarp();
        tile_place first = first_place_of_lane({});
        kr_d_t *to[] = {line_of(first.row).shared, line_of(first.row + 8).shared};
        UNROLLED(i, COLUMNS / 2 / width) {
            int number = i * width, column = place_of_sum(first, number).column;
            kr_vector<kr_d_t, width> values;
            UNROLLED(j, width)
                values.at[j] = output.finish(sums, slab, number + j);
            if (!IS_DENSE || number / 4 < KR_M / 8 || column < KR_M)
                kr_store(to[number / 2 % 2] + column, values);
        }
        if constexpr (IS_DENSE)
            kr_fence_for_async();
        __syncwarp();
        if constexpr (IS_DENSE) {
            staged_line all = line_of(0);
            if (lane == 0 && all.body_end() > all.head())
                kr_tma_store(all.global + all.head(), all.shared + all.head(),
                             2 * (all.body_end() - all.head()));
            if (lane < 8)
                all.store_ends();
        } else {
            UNROLLED(i, 4) {
                staged_line line = line_of(4 * i + lane / 8);
                line.store_body();
                line.store_ends();
            }
        }
    }
}

#endif
