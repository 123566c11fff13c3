// PReLU forward with a two-dimensional block: x runs along a plane of neighbours that share a
// slope, and y across planes.
//
//     kernrank --kernel prelu_planes.cu prelu dir=fwd shape=64x64x56x56 dtype=f16
//
//kr op prelu
//kr applies !KR_BACKWARD "it computes no gradients"
//kr applies KR_REDUCED_STEP_0 == 1 "neighbours must share a slope"
//kr applies KR_SRC_TYPE != KR_I32 "a float cannot hold every i32"
//kr let PLANE = KR_REDUCED_SIZE_0
//kr let PLANES = KR_ELEMENTS / PLANE
//kr tune BLOCK_X = 16, 32, 64, 128, 256
//kr tune BLOCK_Y = 1, 2, 4, 8, 16
//kr require BLOCK_X * BLOCK_Y >= 64
//kr prefer -abs(log2(BLOCK_X * BLOCK_Y) - 8)
//kr launch prelu_planes grid(ceil_div(PLANES, BLOCK_Y)) block(BLOCK_X, BLOCK_Y)
//kr describe {BLOCK_X} threads on each of {BLOCK_Y} planes

extern "C" __global__ void prelu_planes(const kr_src_t *__restrict__ src,
                                        const kr_weight_t *weights, const kr_src_t *diff_dst,
                                        kr_src_t *__restrict__ dst, kr_src_t *diff_src,
                                        kr_weight_t *diff_weights, void *workspace,
                                        unsigned *counters) {
    kr_size_t plane = (kr_size_t)blockIdx.x * BLOCK_Y + threadIdx.y, first = plane * PLANE;
    if (plane >= PLANES)
        return;
    float slope = kr_cast<float>(weights[kr_weight_offset(first)]);
#pragma unroll 4
    for (kr_size_t i = threadIdx.x; i < PLANE; i += BLOCK_X) {
        float x = kr_cast<float>(src[first + i]);
        dst[first + i] = kr_cast<kr_src_t>(x > 0 ? x : x * slope);
    }
}
