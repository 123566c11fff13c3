/* Stores 16-bit results by way of shared memory, so that they leave in chunks of 16 bytes. Each
 * consuming warpgroup has STAGED_BYTES after the ring, in lines that run along m. */
#ifndef KERNRANK_HOPPER_STAGED_STORES_CUH
#define KERNRANK_HOPPER_STAGED_STORES_CUH

#include "operations/gemm/kernels/hopper/results.cuh"

KR_DEVICE char *staging_of_warpgroup() {
    return shared_memory + STAGES * STAGE_BYTES + threadIdx.x / 128 * STAGED_BYTES;
}

/* ---- Where D is aligned, a warpgroup stages up to 64 x 64 results at a time. ---- */

/* The warp's 16 rows of 8 columns. Each of the first 16 lanes names a line of 16 bytes. */
KR_DEVICE void stage_piece(char *staged, int column, kr_vector<kr_d_t, 4> values) {
    auto words = kr_bits_as<kr_vector<unsigned, sizeof values / 4>>(values);
    int lane = threadIdx.x % 16, row = threadIdx.x / 32 % 4 * 16 + lane / 8 * 8;
    char *to =
        staged + ((FLIP ? row : column) + lane % 8) * STAGED_PITCH + 2 * (FLIP ? column : row);
#if FLIP
#define STORE_MATRICES "stmatrix.sync.aligned.m8n8.x2.shared.b16"
#else
#define STORE_MATRICES "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16"
#endif
    asm volatile(STORE_MATRICES " [%0], {%1, %2};" ::"r"(kr_shared_address(to)), "r"(words.at[0]),
                 "r"(words.at[1])
                 : "memory");
}

/* `length` elements of each of `lines` lines. */
KR_DEVICE void store_lines(const char *staged, kr_d_t *to, int lines, int length, kr_sizes sizes) {
    int first = threadIdx.x % 8 * 8;
    UNROLLED(i, ((FLIP ? 64 : min(COLUMNS, 64)) + 15) / 16) {
        int line = 16 * i + threadIdx.x % 128 / 8;
        const kr_d_t *from = (const kr_d_t *)(staged + line * STAGED_PITCH) + first;
        kr_d_t *chunk = to + (long long)line * sizes.d_column_step + first;
        if (line < lines && first + 8 <= length)
            *(uint4 *)chunk = *(const uint4 *)from;
        else if (sizes.m % 8 && line < lines)
#pragma unroll 1
            for (int j = 0; first + j < length; j++)
                chunk[j] = from[j];
    }
}

KR_DEVICE void store_aligned(const tile_sums &sums, const tile_output &output) {
    constexpr int batches = (COLUMNS + 63) / 64;
    char *staged = staging_of_warpgroup();
    UNROLLED(step, SLABS * batches) {
        int slab = step / batches, first = step % batches * 64;
        int rows = min(output.rows() - first_row_of_slab(slab), 64);
        int columns = min(output.columns() - first, 64);
        if (rows <= 0 || columns <= 0)
            continue;
        if (IS_PERSISTENT || step > 0)
            kr_sync_threads(1 + threadIdx.x / 128, 128);
        UNROLLED(piece, min(64, COLUMNS - first) / 8) {
            kr_vector<kr_d_t, 4> values;
            UNROLLED(i, 4)
                values.at[i] = output.finish(sums, slab, first / 2 + 4 * piece + i);
            stage_piece(staged, 8 * piece, values);
        }
        kr_sync_threads(1 + threadIdx.x / 128, 128);
        store_lines(staged, output.address({first_row_of_slab(slab), first}), FLIP ? rows : columns,
                    FLIP ? columns : rows, output.sizes);
    }
}

/* ---- Where it is not, FLIP is set, and a warp stages its 16 lines with D's own alignment. If they
 * adjoin in D, as IS_DENSE says, they are stored as one. ---- */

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
            uint4 words = *(const uint4 *)(shared + first + 64 * i);
            asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global + first + 64 * i),
                         "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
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
