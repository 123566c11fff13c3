// Each block takes one row, and reads it for the mean, which only LayerNorm has, for the variance,
// and to write the result.
//
//kr op norm
//kr applies !KR_BACKWARD "it computes no gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch normalize grid(KR_ROWS) block(BLOCK) \
//kr     args(src, weights, bias, residual, dst, sum, KR_COLUMNS, KR_EPS)

// Adds up a value from each of the block's threads, and gives all of them the result.
__device__ float sum_block(float value) {
    __shared__ float values[BLOCK];
    __syncthreads();
    values[threadIdx.x] = value;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] += values[threadIdx.x + half];
    }
    __syncthreads();
    return values[0];
}

// kr_src_t and kr_weight_t are the problem's types, and kr_cast converts between any two. A kernel
// for one type can use float or __nv_bfloat16 instead.
__global__ void normalize(const kr_src_t *src, const kr_weight_t *weights, const kr_weight_t *bias,
                          const kr_src_t *residual, kr_src_t *dst, kr_src_t *sum, long long columns,
                          float eps) {
    long long start = blockIdx.x * columns;
    // With a residual, it is the sum that is normalised. Each thread reads only what it has written.
    for (long long at = start + threadIdx.x; KR_RESIDUAL && at < start + columns; at += BLOCK)
        sum[at] = kr_cast<kr_src_t>(kr_cast<float>(src[at]) + kr_cast<float>(residual[at]));
    const kr_src_t *row = (KR_RESIDUAL ? sum : src) + start;

    float mean = 0, squares = 0;
    if (KR_LAYER) {
        for (long long i = threadIdx.x; i < columns; i += BLOCK)
            mean += kr_cast<float>(row[i]);
        mean = sum_block(mean) / columns;
    }
    for (long long i = threadIdx.x; i < columns; i += BLOCK) {
        float x = kr_cast<float>(row[i]) - mean;
        squares += x * x;
    }
    float scale = rsqrtf(sum_block(squares) / columns + eps);
    for (long long i = threadIdx.x; i < columns; i += BLOCK) {
        float y = (kr_cast<float>(row[i]) - mean) * scale * kr_cast<float>(weights[i]);
        dst[start + i] = kr_cast<kr_src_t>(KR_LAYER ? y + kr_cast<float>(bias[i]) : y);
    }
}
