// Each block takes one row, and reads it k times. Each time it finds the best element among those
// that come after the last one found.
//
//kr op topk
// Each value of a tunable makes a candidate, and the code can use its name as a macro.
//kr tune BLOCK = 64, 256, 1024
// The grid, the block and the arguments, as between and after <<< >>>.
//kr launch topk grid(KR_ROWS) block(BLOCK) args(src, dst, indices, KR_COLUMNS, KR_K)

struct Entry {
    float value;
    long long index; // -1 for no element
};

// NaN is the largest, and a tie goes to the lower index.
__device__ bool beats(Entry x, Entry y) {
    if (x.index < 0 || y.index < 0)
        return x.index >= 0;
    if (x.value == y.value || (isnan(x.value) && isnan(y.value)))
        return x.index < y.index;
    return isnan(x.value) || x.value > y.value;
}

// kr_src_t and kr_index_t are the problem's types, and kr_cast converts between any two. A kernel
// for one type can use float or __nv_bfloat16 instead.
__global__ void topk(const kr_src_t *src, kr_src_t *dst, kr_index_t *indices, long long columns,
                     long long k) {
    __shared__ Entry entries[BLOCK];
    src += blockIdx.x * columns;
    Entry last = {0, -1};
    for (long long at = blockIdx.x * k; at < (blockIdx.x + 1) * k; at++) {
        Entry best = {0, -1};
        for (long long i = threadIdx.x; i < columns; i += BLOCK) {
            Entry entry = {kr_cast<float>(src[i]), i};
            if ((last.index < 0 || beats(last, entry)) && beats(entry, best))
                best = entry;
        }
        __syncthreads();
        entries[threadIdx.x] = best;
        for (int half = BLOCK / 2; half > 0; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half && beats(entries[threadIdx.x + half], entries[threadIdx.x]))
                entries[threadIdx.x] = entries[threadIdx.x + half];
        }
        __syncthreads();
        last = entries[0];
        if (threadIdx.x == 0) {
            dst[at] = src[last.index];
            indices[at] = last.index;
        }
    }
}
