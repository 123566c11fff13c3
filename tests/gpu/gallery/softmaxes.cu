// Softmax of f32, a thread to each row, each with one flaw.
//
//kr op softmax
//kr tune FLAW = 0, 1, 2, 3, 4
//kr launch softmaxes grid(KR_ROWS) block(1)

enum {
    right,
    subtracts_nothing,
    starts_from_zero,
    rescales_from_minus_infinity,
    drops_the_last_term,
};

extern "C" __global__ void softmaxes(const float *src, float *dst) {
    const float *row = src + blockIdx.x * KR_COLUMNS;
    float largest = FLAW == rescales_from_minus_infinity ? __uint_as_float(0xff800000) : -3.4e38f,
          sum = 0;
    if (FLAW == subtracts_nothing || FLAW == starts_from_zero)
        largest = 0;
    for (int i = 0; i < KR_COLUMNS - (FLAW == drops_the_last_term); i++) {
        float next = FLAW == subtracts_nothing ? 0 : fmaxf(largest, row[i]);
        sum = sum * expf(largest - next) + expf(row[i] - next);
        largest = next;
    }
    for (int i = 0; i < KR_COLUMNS; i++)
        dst[blockIdx.x * KR_COLUMNS + i] = expf(row[i] - largest) / sum;
}
