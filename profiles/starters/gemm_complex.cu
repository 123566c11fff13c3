// Each thread computes one element of D = alpha A B + beta D. The kernel always sees the problem in
// column-major form: for order=row, A and B have changed places, as have m and n.
//
//kr op gemm
//kr applies KR_COMPLEX "it multiplies only complex numbers"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 128, 256, 512
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch product grid(ceil_div(KR_M * KR_N * KR_BATCH, BLOCK)) block(BLOCK) \
//kr     args(a, b, d, KR_M, KR_N, KR_K)

// An element is a pair of kr_a_t, kr_b_t or kr_d_t, and kr_cast converts between any two types.
__global__ void product(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, long long m, long long n,
                        long long k) {
    long long at = 1LL * blockIdx.x * BLOCK + threadIdx.x;
    long long row = at % m, column = at / m % n, batch = at / m / n;
    if (batch >= KR_BATCH)
        return;
    // The steps count pairs, and take transposes and leading dimensions into account.
    a += 2 * (row * KR_A_ROW_STEP + batch * KR_A_BATCH_STEP);
    b += 2 * (column * KR_B_COLUMN_STEP + batch * KR_B_BATCH_STEP);
    d += 2 * (row * KR_D_ROW_STEP + column * KR_D_COLUMN_STEP + batch * KR_D_BATCH_STEP);

    kr_acc_t sums[2] = {};
    for (long long i = 0; i < k; i++, a += 2LL * KR_A_COLUMN_STEP, b += 2LL * KR_B_ROW_STEP) {
        // A transpose of 2 is the conjugate one.
        kr_acc_t a_real = a[0], a_imaginary = KR_TA == 2 ? -a[1] : a[1];
        kr_acc_t b_real = b[0], b_imaginary = KR_TB == 2 ? -b[1] : b[1];
        sums[0] += a_real * b_real - a_imaginary * b_imaginary;
        sums[1] += a_real * b_imaginary + a_imaginary * b_real;
    }
    for (int part = 0; part < 2; part++) // without a beta, D may hold anything
        d[part] = kr_cast<kr_d_t>(KR_ALPHA * sums[part] + (KR_HAS_BETA ? KR_BETA * d[part] : 0));
}
