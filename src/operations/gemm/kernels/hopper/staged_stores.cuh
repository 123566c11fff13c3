/* Stores 16-bit results by way of shared memory, so that they leave in chunks of 16 bytes. Each
 * consuming warpgroup has STAGED_BYTES after the ring, in lines that run along m. It stages up
 * to 64 x 64 results at a time, and D must be aligned to 16 bytes. */
#ifndef KERNRANK_HOPPER_STAGED_STORES_CUH
#define KERNRANK_HOPPER_STAGED_STORES_CUH

#include "operations/gemm/kernels/hopper/results.cuh"

KR_DEVICE char *staging_of_warpgroup() {
    return shared_memory + STAGES * STAGE_BYTES + threadIdx.x / 128 * STAGED_BYTES;
}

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
    /* Otherwise the compiler keeps the next tile's descriptors out of the uniform registers. */
    __syncwarp();
}

#endif
