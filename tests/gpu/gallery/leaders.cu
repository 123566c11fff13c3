// Top-k of f32 by insertion, a thread to each row, each with one flaw.
//
//kr op topk
//kr tune FLAW = 0, 1, 2, 3, 4
//kr launch leaders grid(KR_ROWS) block(1)

enum {
    right,
    gives_ties_to_the_later,
    takes_nan_for_the_least,
    orders_the_zeros,
    passes_over_masked_terms,
};

KR_DEVICE bool beats(float later, float earlier) {
    if (later != later || earlier != earlier)
        return FLAW == takes_nan_for_the_least ? later == later : earlier == earlier;
    if (FLAW == orders_the_zeros && later == 0 && earlier == 0)
        return __float_as_int(later) > __float_as_int(earlier);
    return FLAW == gives_ties_to_the_later ? later >= earlier : later > earlier;
}

extern "C" __global__ void leaders(const float *src, float *dst, long long *indices) {
    const float *row = src + blockIdx.x * KR_COLUMNS;
    int best[KR_K + 1] = {}, count = 0;
    for (int i = 0; i < KR_COLUMNS; i++) {
        if (FLAW == passes_over_masked_terms && row[i] < -3.4e38f)
            continue;
        int place = count;
        for (; place && beats(row[i], row[best[place - 1]]); place--)
            best[place] = best[place - 1];
        best[place] = i;
        count += count < KR_K;
    }
    for (int i = 0; i < KR_K; i++) {
        dst[blockIdx.x * KR_K + i] = row[best[i]];
        indices[blockIdx.x * KR_K + i] = best[i];
    }
}
