// Row sums with a flaw of the tests' choosing; flaw=0 is right.
//
//kr op reduce
//kr tune FLAW = 0, 1, 2, 3, 4, 5, 6, 7
//kr launch flawed grid(ceil_div(KR_OUTPUTS, 64)) block(64)

enum { right, one_wrong, silent, overrun, vandal, trap, stray, spin };

extern "C" __global__ void flawed(const kr_src_t *src, kr_dst_t *dst, kr_index_t *, void *,
                                  unsigned *) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= KR_OUTPUTS || FLAW == silent)
        return;
    float sum = 0;
    for (int i = 0; i < KR_TERMS - (FLAW == one_wrong && row == 77); i++)
        sum += src[row * KR_TERMS + i];
    dst[row] = sum;
    if (row != KR_OUTPUTS - 1)
        return;
    if (FLAW == overrun)
        dst[row + 1] = sum;
    if (FLAW == vandal)
        ((float *)src)[row * KR_TERMS] += 1;
    if (FLAW == trap)
        __trap();
    if (FLAW == stray)
        *(volatile float *)((unsigned long long)dst & 0xff0) = sum;
    // Two to four seconds at any clock: past the tests' deadline, but with an end.
    for (long long start = clock64(); FLAW == spin && clock64() - start < 5000000000LL;)
        continue;
}
