// The baseline for top-k: the plain kernel that speed-ups are measured against. A block takes a
// row, and reads it one element at a time for each digit of a radix selection. It takes any
// problem.
//
//kr op topk
//kr role baseline
//kr varies rows, columns
// Nothing is tuned. The grid is bounded, and its blocks loop over the rest of a larger problem.
//kr let THREAD_ELEMENTS = 8
//kr let BLOCK = max(32, min(512, next_pow2(ceil_div(KR_COLUMNS, THREAD_ELEMENTS))))
//kr let MAX_BLOCKS = 1 << 20
//kr launch general grid(min(sizes.rows, MAX_BLOCKS)) block(BLOCK)
//kr describe a radix selection by {BLOCK} threads, one element at a time

#include "operations/topk/kernels/select.cuh"

struct Elements {
    const kr_src_t *row;
    unsigned columns;

    template <class Use> __device__ __forceinline__ void each(Entry least, Use use) const {
        for (unsigned column = threadIdx.x; column < columns; column += BLOCK) {
            Entry entry = entry_of(key_of(kr_widen(row[column])), column);
            if (entry >= least)
                use(entry);
        }
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, 1) general(PARAMETERS) {
    for (long long number = blockIdx.x; number < sizes.rows; number += gridDim.x) {
        Row row = ROW(number);
        Elements elements = {row.src, (unsigned)sizes.columns};
        select_best(elements, 1, [&](unsigned place, Entry entry) { row.write(place, entry); });
    }
}
