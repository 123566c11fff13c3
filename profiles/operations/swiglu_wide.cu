// Competes on the operation of swiglu.cu. Each thread takes WIDTH elements with one load and store.
//kr op swiglu
//kr varies tokens
//kr tune WIDTH = 8, 4, 2
//kr tune BLOCK = 256, 128, 512
//kr require KR_HIDDEN % WIDTH == 0 "a row must hold whole vectors"
//kr let VECTORS = sizes.tokens * (KR_HIDDEN / WIDTH)
//kr launch wide grid(ceil_div(sizes.vectors, BLOCK)) block(BLOCK)
//kr describe {WIDTH} elements a thread

extern "C" __global__ void wide(const kr_gate_t *gate, const kr_up_t *up, kr_dst_t *dst, void *,
                                unsigned *, kr_sizes sizes) {
    long long vector = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (vector >= sizes.vectors)
        return;
    auto gates = kr_load<WIDTH>(gate + vector * WIDTH);
    auto ups = kr_load<WIDTH>(up + vector * WIDTH);
    kr_vector<kr_dst_t, WIDTH> results;
    for (int i = 0; i < WIDTH; i++) {
        float x = kr_cast<float>(gates.at[i]);
        results.at[i] =
            kr_cast<kr_dst_t>(__fdividef(x, 1 + __expf(-x)) * kr_cast<float>(ups.at[i]));
    }
    kr_store(dst + vector * WIDTH, results);
}
