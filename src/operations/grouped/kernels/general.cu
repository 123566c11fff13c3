// The plain kernel for a grouped GEMM, which takes any problem. A warp computes one element of the
// result: it looks up its token's group, and multiplies a row of that group's weights with the
// token.
//
//kr op grouped
//kr role baseline if(KR_A_BYTES == 1 && (KR_ARCH != 90 || KR_N < 4 || KR_M % 8 || KR_K % 16))
//kr varies m, n, k, steps
//kr let WARPS = 8
// The grid is bounded, and its warps loop over the rest of a larger problem.
//kr let MAX_BLOCKS = 1 << 20
//kr let BLOCKS = min(ceil_div(sizes.m * sizes.n, WARPS), MAX_BLOCKS)
//kr launch general_product grid(sizes.blocks) block(32 * WARPS)
//kr describe a warp for each element

// The first group that ends after the token, or KR_GROUPS for a token past the last group. The
// routing may change from call to call, so it is read here.
KR_DEVICE int group_of(const int *ends, int token) {
    int low = 0, high = KR_GROUPS;
    while (low < high) {
        int middle = (low + high) / 2;
        if (ends[middle] > token)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// The scales are null unless the operands are e4m3.
extern "C" __global__ void general_product(const kr_a_t *a, const kr_b_t *b, kr_d_t *d,
                                           const int *ends, const float *a_scales,
                                           const float *b_scales, void *, unsigned *,
                                           kr_sizes sizes) {
    for (long long at = 1LL * blockIdx.x * WARPS + threadIdx.x / 32; at < 1LL * sizes.m * sizes.n;
         at += 1LL * sizes.blocks * WARPS) {
        long long row = at % sizes.m, token = at / sizes.m, group = group_of(ends, token);
        if (group == KR_GROUPS)
            return;
        const kr_a_t *weights = a + group * sizes.a_batch_step + row * sizes.a_row_step;
        const kr_b_t *input = b + token * sizes.b_column_step;
        float sum = 0;
#pragma unroll 4
        for (long long i = threadIdx.x % 32; i < sizes.k; i += 32) {
            float term = kr_cast<float>(weights[i]) * kr_cast<float>(input[i]);
            if (KR_SCALING == KR_SCALING_BLOCK)
                term *=
                    a_scales[group * sizes.a_scale_batch_step + row / 128 * sizes.a_scale_row_step +
                             i / 128 * sizes.a_scale_k_step] *
                    b_scales[token * sizes.b_scale_column_step + i / 128 * sizes.b_scale_k_step];
            sum += term;
        }
        for (int mask = 16; mask; mask /= 2)
            sum += kr_shuffle_xor(sum, mask);
        if (threadIdx.x % 32 == 0)
            d[row + token * sizes.d_column_step] = kr_cast<kr_d_t>(sum);
    }
}
