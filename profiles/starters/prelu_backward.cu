// Each block takes one weight. It writes diff_src for the elements that use the weight, and sums
// their parts of its gradient.
//
//kr op prelu
//kr applies KR_BACKWARD "it computes only gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch backward grid(KR_OUTPUTS) block(BLOCK) \
//kr     args(src, weights, diff_dst, diff_src, diff_weights, KR_TERMS)

// kr_src_t and kr_weight_t are the problem's types, and kr_cast converts between any two. A kernel
// for one type can use float or __nv_bfloat16 instead.
__global__ void backward(const kr_src_t *src, const kr_weight_t *weights, const kr_src_t *diff_dst,
                         kr_src_t *diff_src, kr_weight_t *diff_weights, long long terms) {
    __shared__ double sums[BLOCK];
    // The three functions for offsets hold for any layout, and any axes that share a weight.
    kr_size_t first = kr_kept_offset(blockIdx.x), own = kr_weight_offset(first);
    double weight = kr_cast<double>(weights[own]), sum = 0;
    for (long long term = threadIdx.x; term < terms; term += BLOCK) {
        kr_size_t at = first + kr_reduced_offset(term);
        double x = kr_cast<double>(src[at]), gradient = kr_cast<double>(diff_dst[at]);
        diff_src[at] = kr_cast<kr_src_t>(x > 0 ? gradient : gradient * weight);
        sum += x > 0 ? 0 : x * gradient;
    }
    sums[threadIdx.x] = sum;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        diff_weights[own] = kr_cast<kr_weight_t>(sums[0]);
}
