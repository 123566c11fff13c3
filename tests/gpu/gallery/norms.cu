// LayerNorm of f32, a thread to each row, each with one flaw.
//
//kr op norm
//kr tune FLAW = 0, 1, 2, 3, 4
//kr launch norms grid(KR_ROWS) block(1)

enum {
    right,
    subtracts_the_squared_mean,
    adds_eps_to_the_root,
    divides_by_one_less,
    passes_over_nan,
};

extern "C" __global__ void norms(const float *src, const float *weights, const float *bias,
                                 const void *, const void *, float *dst) {
    const float *row = src + blockIdx.x * KR_COLUMNS;
    float mean = 0, squares = 0;
    for (int i = 0; i < KR_COLUMNS; i++)
        mean += FLAW == passes_over_nan && row[i] != row[i] ? 0 : row[i];
    mean /= KR_COLUMNS;
    for (int i = 0; i < KR_COLUMNS; i++) {
        float term = FLAW == subtracts_the_squared_mean ? row[i] : row[i] - mean;
        squares += FLAW == passes_over_nan && term != term ? 0 : term * term;
    }
    float variance = squares / (KR_COLUMNS - (FLAW == divides_by_one_less));
    if (FLAW == subtracts_the_squared_mean)
        variance -= mean * mean;
    float root = FLAW == adds_eps_to_the_root ? sqrtf(variance) + KR_EPS : sqrtf(variance + KR_EPS);
    for (int i = 0; i < KR_COLUMNS; i++)
        dst[blockIdx.x * KR_COLUMNS + i] = (row[i] - mean) / root * weights[i] + bias[i];
}
