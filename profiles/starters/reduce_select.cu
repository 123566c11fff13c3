// Each block picks the term of one output. Its threads share the terms, and then compare their
// choices in shared memory.
//
//kr op reduce
//kr applies KR_SELECTS "it only picks a term"
//kr let SEEKS_LEAST = KR_FUNC == KR_FUNC_MIN || KR_FUNC == KR_FUNC_ARGMIN
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch pick grid(KR_OUTPUTS) block(BLOCK) args(src, dst, indices, KR_TERMS)

struct Choice {
    double value;
    long long index; // -1 while there is none
};

// NaN beats every number, and a tie goes to the lower index.
__device__ Choice better(Choice x, Choice y) {
    if (x.index < 0 || y.index < 0)
        return x.index < 0 ? y : x;
    if (x.value == y.value || (isnan(x.value) && isnan(y.value)))
        return x.index < y.index ? x : y;
    return isnan(x.value) || (SEEKS_LEAST ? x.value < y.value : x.value > y.value) ? x : y;
}

// kr_src_t and its like are the problem's types, and kr_cast converts between any two. A kernel for
// one type can use float or __nv_bfloat16 instead.
__global__ void pick(const kr_src_t *src, kr_dst_t *dst, kr_index_t *indices, long long terms) {
    __shared__ Choice choices[BLOCK];
    // The three functions for offsets hold for any axes and strides.
    src += kr_kept_offset(blockIdx.x);
    kr_size_t out = kr_out_offset(blockIdx.x);

    double infinity = __longlong_as_double(0x7ff0000000000000);
    Choice best = {KR_FUNC == KR_FUNC_AMAX ? 0 : SEEKS_LEAST ? infinity : -infinity, -1};
    for (long long term = threadIdx.x; term < terms; term += BLOCK) {
        double x = kr_cast<double>(src[kr_reduced_offset(term)]);
        if (!KR_SKIP_NAN || !isnan(x))
            best = better(best, {KR_FUNC == KR_FUNC_AMAX ? fabs(x) : x, term});
    }
    choices[threadIdx.x] = best;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            choices[threadIdx.x] = better(choices[threadIdx.x], choices[threadIdx.x + half]);
    }
    if (threadIdx.x > 0)
        return;

    // An output that the problem does not ask for is null.
    if (KR_WRITES_INDICES)
        indices[out] = max(choices[0].index, 0LL);
    if (KR_WRITES_VALUES) {
        double old = KR_HAS_BETA ? KR_BETA * kr_cast<double>(dst[out]) : 0;
        dst[out] = kr_cast<kr_dst_t>(KR_ALPHA * choices[0].value + old);
    }
}
