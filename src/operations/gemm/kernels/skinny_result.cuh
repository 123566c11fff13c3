/* Stores one result of skinny.cu or skinny_mma.cu, after alpha, beta and the epilogue. The
 * including file defines FLIPPED, which says that m is the short side. */
#ifndef KERNRANK_SKINNY_RESULT_CUH
#define KERNRANK_SKINNY_RESULT_CUH

#include "operations/gemm/kernels/gemm_epilogue.cuh"

/* Asked for when it is needed, the bias would add a trip to memory to a kernel that makes few. */
KR_DEVICE void prefetch_bias(const kr_bias_t *bias, long long first_wide, int tile,
                             kr_sizes sizes) {
    long long row = FLIPPED ? threadIdx.x : first_wide + threadIdx.x;
    if (KR_BIAS && (FLIPPED || threadIdx.x < tile) && row < sizes.m)
        prefetch_into_l1(bias + row);
}

KR_DEVICE void store_result(sum_t product, kr_d_t *d, const kr_bias_t *bias, const float *slopes,
                            long long wide, int thin, kr_sizes sizes = {}) {
    gemm_place at = {FLIPPED ? thin : wide, FLIPPED ? wide : thin, blockIdx.z};
    kr_d_t &result = d[result_offset(at, sizes)];
    result = apply_epilogue(apply_scalars(product, result), bias, slopes, at, sizes);
}

#endif
