// Each thread computes one element of D = activation(alpha A B + beta D + bias). The kernel always
// sees the problem in column-major form: for order=row, A and B have changed places, as have m and n.
//
//kr op gemm
//kr applies !KR_COMPLEX "it multiplies only real numbers"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 128, 256, 512
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch product grid(ceil_div(KR_M * KR_N * KR_BATCH, BLOCK)) block(BLOCK) \
//kr     args(a, b, d, bias, weights, a_scales, b_scales, KR_M, KR_N, KR_K)

// Sums are f32, except for problems in f64 or in integers.
#if KR_ACC_TYPE == KR_F16 || KR_ACC_TYPE == KR_F32
typedef float sum_t;
#else
typedef double sum_t;
#endif

// kr_a_t and its like are the problem's types, and kr_cast converts between any two. A kernel for
// one type can use float or __nv_bfloat16 instead.
__global__ void product(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias,
                        const float *slopes, const float *a_scales, const float *b_scales,
                        long long m, long long n, long long k) {
    long long at = 1LL * blockIdx.x * BLOCK + threadIdx.x;
    long long row = at % m, column = at / m % n, batch = at / m / n;
    if (batch >= KR_BATCH)
        return;
    // The steps count elements, and take transposes and leading dimensions into account.
    a += row * KR_A_ROW_STEP + batch * KR_A_BATCH_STEP;
    b += column * KR_B_COLUMN_STEP + batch * KR_B_BATCH_STEP;
    d += row * KR_D_ROW_STEP + column * KR_D_COLUMN_STEP + batch * KR_D_BATCH_STEP;

    sum_t sum = 0;
    for (long long i = 0; i < k; i++) {
        sum_t term = kr_cast<sum_t>(a[i * KR_A_COLUMN_STEP]) * kr_cast<sum_t>(b[i * KR_B_ROW_STEP]);
        // fp8 can have a scale for each row and column, or for each block of 128.
        if (KR_SCALING != KR_SCALING_TENSOR) {
            long long a_row = KR_SCALING == KR_SCALING_BLOCK ? row / 128 : row;
            term *= a_scales[a_row * KR_A_SCALE_ROW_STEP + i / 128 * KR_A_SCALE_K_STEP +
                             batch * KR_A_SCALE_BATCH_STEP] *
                    b_scales[column * KR_B_SCALE_COLUMN_STEP + i / 128 * KR_B_SCALE_K_STEP +
                             batch * KR_B_SCALE_BATCH_STEP];
        }
        sum += term;
    }

    sum_t x = (sum_t)KR_ALPHA * sum;
    if (KR_HAS_BETA) // otherwise D may hold anything
        x += (sum_t)KR_BETA * kr_cast<sum_t>(*d);
    if (KR_BIAS)
        x += kr_cast<sum_t>(bias[row]);
    if (KR_ACTIVATION == KR_ACTIVATION_RELU && x < 0)
        x = 0;
    if (KR_ACTIVATION == KR_ACTIVATION_GELU)
        x = 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
    if (KR_ACTIVATION == KR_ACTIVATION_PRELU && !(x > 0))
        x *= slopes[row * KR_SLOPE_ROW_STEP + column * KR_SLOPE_COLUMN_STEP +
                    batch * KR_SLOPE_BATCH_STEP];
    *d = kr_cast<kr_d_t>(x);
}
