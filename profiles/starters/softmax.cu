// Each block takes one row, and reads it three times: for its largest element, for the sum of the
// exponentials, and to write the result.
//
//kr op softmax
//kr applies !KR_BACKWARD "it computes no gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch softmax grid(KR_ROWS) block(BLOCK) args(src, dst, KR_COLUMNS)

// Joins a value from each of the block's threads, and gives all of them the result.
template <class Join> __device__ float join_block(float value, Join join) {
    __shared__ float values[BLOCK];
    __syncthreads();
    values[threadIdx.x] = value;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] = join(values[threadIdx.x], values[threadIdx.x + half]);
    }
    __syncthreads();
    return values[0];
}

// kr_src_t is the problem's type, and kr_cast converts between any two. A kernel for one type can
// use float or __nv_bfloat16 instead.
__global__ void softmax(const kr_src_t *src, kr_src_t *dst, long long columns) {
    src += blockIdx.x * columns;
    dst += blockIdx.x * columns;

    float largest = kr_cast<float>(src[0]), sum = 0;
    for (long long i = threadIdx.x; i < columns; i += BLOCK)
        largest = fmaxf(largest, kr_cast<float>(src[i]));
    largest = join_block(largest, [](float x, float y) { return fmaxf(x, y); });
    for (long long i = threadIdx.x; i < columns; i += BLOCK)
        sum += expf(kr_cast<float>(src[i]) - largest);
    sum = join_block(sum, [](float x, float y) { return x + y; });
    for (long long i = threadIdx.x; i < columns; i += BLOCK) {
        float x = kr_cast<float>(src[i]) - largest;
        dst[i] = kr_cast<kr_src_t>(KR_LOG ? x - logf(sum) : expf(x) / sum);
    }
}
