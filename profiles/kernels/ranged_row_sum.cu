// row_sum.cu for any number of rows up to a capacity, so that it can serve a range. Only the grid
// needs to know the number.
//
//     kernrank run --ranges --kernel ranged_row_sum.cu reduce shape=1,4096x4096 axes=1
//
//kr op reduce
//kr varies outputs
//kr applies KR_FUNC == KR_FUNC_SUM && KR_ACC_TYPE == KR_F32 "it only sums, in f32"
//kr applies KR_REDUCED_RANK == 1 && KR_REDUCED_STEP_0 == 1 "the terms must be neighbours"
//kr applies !KR_HAS_BETA "it does not read the old result"
//kr tune BLOCK = 32, 64, 128, 256, 512, 1024
//kr tune UNROLL = 1, 2, 4, 8
//kr const START = 0.0
//kr require BLOCK == 32 || BLOCK * UNROLL <= KR_TERMS
//kr require KR_TERMS / BLOCK <= 65536 "one thread's sum would be too long to be accurate"
//kr prefer UNROLL - abs(log2(BLOCK) - 8)
//kr launch ranged_row_sum_warp grid(sizes.outputs) block(32) if(BLOCK == 32)
//kr launch ranged_row_sum grid(sizes.outputs) block(BLOCK) shared(4 * BLOCK / 32) else
//kr describe {BLOCK} threads a row, unrolled by {UNROLL}

__device__ float warp_total(float sum) {
    for (int mask = 16; mask > 0; mask /= 2)
        sum += kr_shuffle_xor(sum, mask);
    return sum;
}

__device__ float warp_share(const kr_src_t *src) {
    const kr_src_t *row = src + kr_kept_offset(blockIdx.x);
    constexpr int unroll = UNROLL;
    float sum = 0;
#pragma unroll unroll
    for (kr_size_t i = threadIdx.x; i < KR_TERMS; i += BLOCK)
        sum += kr_cast<float>(row[i]);
    return warp_total(sum);
}

__device__ void write_total(kr_dst_t *dst, float sum) {
    if (threadIdx.x == 0)
        dst[kr_out_offset(blockIdx.x)] = kr_cast<kr_dst_t>((float)KR_ALPHA * (START + sum));
}

extern "C" __global__ void ranged_row_sum(const kr_src_t *src, kr_dst_t *dst, kr_index_t *indices,
                                          void *workspace, unsigned *counters) {
    extern __shared__ float by_warp[];
    float sum = warp_share(src);
    if (threadIdx.x % 32 == 0)
        by_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    write_total(dst, warp_total(threadIdx.x < BLOCK / 32 ? by_warp[threadIdx.x] : 0));
}

// One warp needs neither shared memory nor a barrier.
extern "C" __global__ void ranged_row_sum_warp(const kr_src_t *src, kr_dst_t *dst,
                                               kr_index_t *indices, void *workspace,
                                               unsigned *counters) {
    write_total(dst, warp_share(src));
}
