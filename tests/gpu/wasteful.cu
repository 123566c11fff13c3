// Sums rows, with one kind of waste in each configuration for the hardware counters to show.
//
//kr op reduce
//kr let TWICE = 1
//kr let FEW_BLOCKS = 2
//kr let SPILLS = 3
//kr let CONFLICTS = 4
//kr let SHARED = 5
//kr tune WASTE = 0, 1, 2, 3, 4, 5
//kr launch sum_rows grid(KR_OUTPUTS) block(256) if(WASTE == TWICE)
//kr launch sum_rows grid(WASTE == FEW_BLOCKS ? 8 : KR_OUTPUTS) block(256) shared(WASTE == SHARED ? 45000 : 0)

extern "C" __global__ void sum_rows(const kr_src_t *src, kr_dst_t *dst) {
    __shared__ float by_warp[8];
    for (kr_size_t row = blockIdx.x; row < KR_OUTPUTS; row += gridDim.x) {
        const kr_src_t *terms = src + kr_kept_offset(row);
        float sum = 0;
#if WASTE == SPILLS
        float parts[64] = {};
        for (kr_size_t i = threadIdx.x; i < KR_TERMS; i += 256)
            parts[__float_as_uint(terms[i]) % 64] += terms[i];
        for (float part : parts)
            sum += part;
#elif WASTE == CONFLICTS
        __shared__ volatile float one_bank[256 * 32];
        one_bank[32 * threadIdx.x] = 0;
        for (kr_size_t i = threadIdx.x; i < KR_TERMS; i += 256)
            one_bank[32 * threadIdx.x] = one_bank[32 * threadIdx.x] + terms[i];
        sum = one_bank[32 * threadIdx.x];
#else
        for (kr_size_t i = threadIdx.x; i < KR_TERMS; i += 256)
            sum += terms[i];
#endif
        for (int mask = 16; mask > 0; mask /= 2)
            sum += kr_shuffle_xor(sum, mask);
        by_warp[threadIdx.x / 32] = sum;
        __syncthreads();
        sum = 0;
        for (float part : by_warp)
            sum += part;
        if (threadIdx.x == 0)
            dst[kr_out_offset(row)] = sum;
        __syncthreads();
    }
}
