/* Finds the scales of fp8 operands. */
#ifndef KERNRANK_OPERAND_SCALES_CUH
#define KERNRANK_OPERAND_SCALES_CUH

#include "kernel/include/stream_ptx.cuh"

/* A row or column past the edge, whose sums are never stored, gets the last one's scale. */
struct operand_scales {
    const float *a, *b;
    kr_sizes sizes;

    __device__ __forceinline__ const float *of_a(long long row, long long k,
                                                 long long batch) const {
        constexpr int rows_with_one = KR_SCALING == KR_SCALING_BLOCK ? 128 : 1;
        return a + (size_t)min(row, sizes.m - 1LL) / rows_with_one * sizes.a_scale_row_step +
               (size_t)k / 128 * sizes.a_scale_k_step + batch * sizes.a_scale_batch_step;
    }

    __device__ __forceinline__ const float *of_b(long long column, long long k,
                                                 long long batch) const {
        return b + min(column, sizes.n - 1LL) * sizes.b_scale_column_step +
               (size_t)k / 128 * sizes.b_scale_k_step + batch * sizes.b_scale_batch_step;
    }

    /* A problem's own scales of whole operands are a part of alpha, and the pointers are then null.
     * An application's call of cuBLASLt has them on the device. */
    __device__ __forceinline__ float of_whole_product() const {
        return IS_FP8 && KR_SCALING == KR_SCALING_TENSOR ? (a ? __ldg(a) : 1) * (b ? __ldg(b) : 1)
                                                         : 1;
    }
};

/* Starts an asynchronous copy. */
KR_DEVICE void copy_scale(float *shared, const float *scale) {
    ptx_copy_or_clear<sizeof *scale>(shared, scale, true);
}

#endif
