// Quantizes a few rows of a large table, so its outputs saturate and most of an input is unread.
//kr operation gathered
//kr size tokens = 512
//kr size width = 1000
//kr size entries = 50000
//kr type narrow = e4m3, e5m2, i8, u8
//kr input indices type(i32) shape(tokens) uniform(0, entries - 1)
//kr input table type(f32) shape(entries, width) uniform(-40, 40) extreme(1e6) reads(tokens * width)
//kr output dst type(narrow) shape(tokens, width)
//kr launch plain grid(KR_TOKENS) block(256)

extern "C" __global__ void plain(const int *indices, const float *table, kr_dst_t *dst) {
    const float *row = table + (long long)indices[blockIdx.x] * KR_WIDTH;
    for (int i = threadIdx.x; i < KR_WIDTH; i += blockDim.x)
        dst[(long long)blockIdx.x * KR_WIDTH + i] = kr_cast<kr_dst_t>(row[i] * (kr_real)3.1f);
}
