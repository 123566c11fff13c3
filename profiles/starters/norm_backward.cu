// In the first launch each block takes one row, writes its diff_src, and leaves its mean and scale
// in the workspace. In the second each block takes one column, and sums the gradients of its weight
// and its bias.
//
//kr op norm
//kr applies KR_BACKWARD "it computes only gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The bytes that the launches share: a Statistics for each row.
//kr applies KR_ROWS * 8 <= KR_WORKSPACE_BYTES "the workspace is too small for so many rows"
//kr workspace KR_ROWS * 8
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch by_rows grid(KR_ROWS) block(BLOCK) \
//kr     args(src, weights, residual, diff_dst, diff_src, workspace, KR_COLUMNS, KR_EPS)
//kr launch by_columns grid(KR_COLUMNS) block(BLOCK) \
//kr     args(src, diff_dst, workspace, diff_weights, diff_bias, KR_ROWS, KR_COLUMNS)

struct Statistics {
    float mean, scale; // the mean is 0 in RMSNorm
};

// Adds up term(i) for each i below `count`, and gives all the block's threads the result.
template <class Term> __device__ float sum_of(long long count, Term term) {
    __shared__ double sums[BLOCK];
    double sum = 0;
    for (long long i = threadIdx.x; i < count; i += BLOCK)
        sum += term(i);
    __syncthreads(); // an earlier call may still be reading its result
    sums[threadIdx.x] = sum;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();
    return sums[0];
}

// kr_src_t and kr_weight_t are the problem's types, and kr_cast converts between any two. A kernel
// for one type can use float or __nv_bfloat16 instead.
__global__ void by_rows(const kr_src_t *src, const kr_weight_t *weights, const kr_src_t *residual,
                        const kr_src_t *diff_dst, kr_src_t *diff_src, Statistics *statistics,
                        long long columns, float eps) {
    long long start = blockIdx.x * columns;
    auto x = [&](long long i) { return kr_cast<float>(src[start + i]); };
    float mean = KR_LAYER ? sum_of(columns, x) / columns : 0;
    float squares = sum_of(columns, [&](long long i) { return (x(i) - mean) * (x(i) - mean); });
    float scale = rsqrtf(squares / columns + eps);
    if (threadIdx.x == 0)
        statistics[blockIdx.x] = {mean, scale};

    // g is the gradient of the normalised value.
    auto normal = [&](long long i) { return (x(i) - mean) * scale; };
    auto g = [&](long long i) {
        return kr_cast<float>(diff_dst[start + i]) * kr_cast<float>(weights[i]);
    };
    float g_mean = KR_LAYER ? sum_of(columns, g) / columns : 0;
    float product_mean = sum_of(columns, [&](long long i) { return g(i) * normal(i); }) / columns;
    for (long long i = threadIdx.x; i < columns; i += BLOCK) {
        float gradient = (g(i) - g_mean - normal(i) * product_mean) * scale;
        if (KR_RESIDUAL)
            gradient += kr_cast<float>(residual[start + i]);
        diff_src[start + i] = kr_cast<kr_src_t>(gradient);
    }
}

__global__ void by_columns(const kr_src_t *src, const kr_src_t *diff_dst,
                           const Statistics *statistics, kr_weight_t *diff_weights,
                           kr_weight_t *diff_bias, long long rows, long long columns) {
    auto dy = [&](long long row) { return kr_cast<float>(diff_dst[row * columns + blockIdx.x]); };
    float of_bias = KR_LAYER ? sum_of(rows, dy) : 0;
    float of_weight = sum_of(rows, [&](long long row) {
        float x = kr_cast<float>(src[row * columns + blockIdx.x]);
        return dy(row) * (x - statistics[row].mean) * statistics[row].scale;
    });
    if (threadIdx.x > 0)
        return;
    diff_weights[blockIdx.x] = kr_cast<kr_weight_t>(of_weight);
    if (KR_LAYER)
        diff_bias[blockIdx.x] = kr_cast<kr_weight_t>(of_bias);
}
