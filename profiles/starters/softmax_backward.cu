// Each block takes one row, and reads it twice: for the sum that all its gradients share, and to
// write them. dst is the result of the forward pass.
//
//kr op softmax
//kr applies KR_BACKWARD "it computes only gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch backward grid(KR_ROWS) block(BLOCK) args(dst, diff_dst, diff_src, KR_COLUMNS)

// kr_src_t is the problem's type, and kr_cast converts between any two. A kernel for one type can
// use float or __nv_bfloat16 instead.
__global__ void backward(const kr_src_t *dst, const kr_src_t *diff_dst, kr_src_t *diff_src,
                         long long columns) {
    __shared__ float sums[BLOCK];
    long long first = blockIdx.x * columns + threadIdx.x, end = (blockIdx.x + 1) * columns;

    float sum = 0;
    for (long long at = first; at < end; at += BLOCK)
        sum += kr_cast<float>(diff_dst[at]) * (KR_LOG ? 1 : kr_cast<float>(dst[at]));
    sums[threadIdx.x] = sum;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();

    for (long long at = first; at < end; at += BLOCK) {
        float y = kr_cast<float>(dst[at]), dy = kr_cast<float>(diff_dst[at]);
        diff_src[at] = kr_cast<kr_src_t>(KR_LOG ? dy - expf(y) * sums[0] : y * (dy - sums[0]));
    }
}
