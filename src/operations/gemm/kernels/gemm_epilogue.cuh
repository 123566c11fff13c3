/* The epilogue of the built-in GEMM kernels: alpha and beta, the bias, the activation and the
 * conversion to the type of D. It is for real types only. */
#ifndef KERNRANK_GEMM_EPILOGUE_CUH
#define KERNRANK_GEMM_EPILOGUE_CUH

/* As in packed.cuh, which would lengthen every exported GEMM kernel if it were included. */
#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* A problem that asks for an f16 accumulator allows a more precise one, so it gets float. */
typedef kr_if<kr_same<kr_acc_t, kr_f16>, float, kr_acc_t> sum_t;

struct gemm_place {
    long long row, column, batch;
};

/* Here and below, a file whose sizes do not vary may leave them out. */
KR_DEVICE long long result_offset(gemm_place at, kr_sizes sizes = {}) {
    return at.row + at.column * sizes.d_column_step + at.batch * sizes.d_batch_step;
}

KR_DEVICE void prefetch_into_l1(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

#if KR_OP == KR_OP_GEMM

/* The tanh form of GELU, using x (1 + tanh y) / 2 = x / (1 + exp(-2y)). */
KR_DEVICE float gelu(float x) {
    return __fdividef(x, 1 + __expf(-1.5957691216f * (x + 0.044715f * x * x * x)));
}

KR_DEVICE double gelu(double x) {
    return x / (1 + exp(-1.5957691216057308 * (x + 0.044715 * x * x * x)));
}

/* alpha * product + beta * old, where `old` is D's value. It is not read without a beta. */
KR_DEVICE sum_t apply_scalars(sum_t product, const kr_d_t &old) {
    sum_t value = (sum_t)KR_ALPHA * product;
    if constexpr (KR_HAS_BETA)
        value += (sum_t)KR_BETA * kr_cast<sum_t>(old);
    return value;
}

/* `value` comes from apply_scalars. */
KR_DEVICE kr_d_t apply_epilogue(sum_t value, const kr_bias_t *bias, const float *slopes,
                                gemm_place at, kr_sizes sizes = {}) {
    typedef kr_if<kr_same<sum_t, float>, float, double> real_t;
    if constexpr (KR_BIAS)
        value += kr_cast<sum_t>(bias[at.row]);
    if constexpr (KR_ACTIVATION == KR_ACTIVATION_GELU) {
        return kr_cast<kr_d_t>(gelu((real_t)value));
    } else if constexpr (KR_ACTIVATION == KR_ACTIVATION_PRELU) {
        float slope = slopes[at.row * KR_SLOPE_ROW_STEP + at.column * sizes.slope_column_step +
                             at.batch * sizes.slope_batch_step];
        return kr_cast<kr_d_t>(value > 0 ? (real_t)value : (real_t)value * slope);
    } else {
        return kr_cast<kr_d_t>(KR_ACTIVATION == KR_ACTIVATION_RELU && value < 0 ? 0 : value);
    }
}

#else /* A grouped GEMM only rounds its sums. */

#define KR_BIAS 0
typedef float kr_bias_t;

KR_DEVICE sum_t apply_scalars(sum_t product, const kr_d_t &) {
    return product;
}

KR_DEVICE kr_d_t apply_epilogue(sum_t value, const kr_bias_t *, const float *, gemm_place,
                                kr_sizes) {
    return kr_cast<kr_d_t>(value);
}

#endif

#endif
