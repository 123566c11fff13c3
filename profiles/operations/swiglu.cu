// SwiGLU, the activation of a transformer's feed-forward layer, as an operation of your own:
//
//     kernrank --kernel swiglu --kernel swiglu_wide swiglu tokens=16,4096
//
// man kernrank-operation describes these lines.
//kr operation swiglu "silu(gate) * up"
//kr size tokens = 4096 "number of rows"
//kr size hidden = 14336 "length of a row"
//kr type dtype = bf16, f16, f32 "type of all three tensors"
//kr input gate type(dtype) shape(tokens, hidden) uniform(-6, 6) extreme(100)
//kr input up type(dtype) shape(tokens, hidden) uniform(-2, 2)
//kr output dst type(dtype) shape(tokens, hidden)

//kr varies tokens
//kr launch plain grid(ceil_div(sizes.tokens * KR_HIDDEN, 256)) block(256)

extern "C" __global__ void plain(const kr_gate_t *gate, const kr_up_t *up, kr_dst_t *dst, void *,
                                 unsigned *, kr_sizes sizes) {
    long long at = blockIdx.x * 256LL + threadIdx.x;
    if (at >= (long long)sizes.tokens * KR_HIDDEN)
        return;
    kr_real x = kr_cast<kr_real>(gate[at]);
    dst[at] = kr_cast<kr_dst_t>(x / (1 + exp(-x)) * kr_cast<kr_real>(up[at]));
}
