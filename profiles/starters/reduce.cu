// Each block computes one output. Its threads share the terms, and then join what they have in
// shared memory.
//
//kr op reduce
//kr applies !KR_SELECTS "it does not pick a term"
//kr applies KR_FUNC != KR_FUNC_NORM2 || KR_SRC_TYPE != KR_F64 "squares of f64 may overflow"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch fold grid(KR_OUTPUTS) block(BLOCK) args(src, dst, KR_TERMS)

__device__ double join(double x, double y) {
    return KR_FUNC == KR_FUNC_PROD ? x * y : x + y;
}

// kr_src_t and kr_dst_t are the problem's types, and kr_cast converts between any two. A kernel for
// one type can use float or __nv_bfloat16 instead.
__global__ void fold(const kr_src_t *src, kr_dst_t *dst, long long terms) {
    __shared__ double parts[BLOCK];
    // The three functions for offsets hold for any axes and strides.
    src += kr_kept_offset(blockIdx.x);
    dst += kr_out_offset(blockIdx.x);

    double part = KR_FUNC == KR_FUNC_PROD ? 1 : 0;
    for (long long term = threadIdx.x; term < terms; term += BLOCK) {
        double x = kr_cast<double>(src[kr_reduced_offset(term)]);
        part = join(part, KR_FUNC == KR_FUNC_NORM1   ? fabs(x)
                          : KR_FUNC == KR_FUNC_NORM2 ? x * x
                                                     : x);
    }
    parts[threadIdx.x] = part;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            parts[threadIdx.x] = join(parts[threadIdx.x], parts[threadIdx.x + half]);
    }
    if (threadIdx.x > 0)
        return;

    double value = KR_FUNC == KR_FUNC_MEAN    ? parts[0] / terms
                   : KR_FUNC == KR_FUNC_NORM2 ? sqrt(parts[0])
                                              : parts[0];
    double old = KR_HAS_BETA ? KR_BETA * kr_cast<double>(*dst) : 0; // else it may hold anything
    *dst = kr_cast<kr_dst_t>(KR_ALPHA * value + old);
}
