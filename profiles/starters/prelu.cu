// Each thread computes one element of dst = src > 0 ? src : src * weight.
//
//kr op prelu
//kr applies !KR_BACKWARD "it computes no gradients"
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 128, 256, 512
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch forward grid(ceil_div(KR_ELEMENTS, BLOCK)) block(BLOCK) \
//kr     args(src, weights, dst, KR_ELEMENTS)

// kr_src_t and kr_weight_t are the problem's types, and kr_cast converts between any two. A kernel
// for one type can use float or __nv_bfloat16 instead.
__global__ void forward(const kr_src_t *src, const kr_weight_t *weights, kr_src_t *dst,
                        long long elements) {
    long long at = 1LL * blockIdx.x * BLOCK + threadIdx.x;
    if (at >= elements)
        return;
    // kr_weight_offset holds for any layout, and any axes that share a weight.
    double x = kr_cast<double>(src[at]);
    dst[at] = kr_cast<kr_src_t>(x > 0 ? x : x * kr_cast<double>(weights[kr_weight_offset(at)]));
}
