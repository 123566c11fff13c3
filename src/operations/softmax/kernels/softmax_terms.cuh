/* The loads, arithmetic and stores of softmax, as the types and functions that row_summary.cuh
 * needs. Forward, the center is the largest element, and the sum is of exp(x - center). */
#ifndef KERNRANK_SOFTMAX_TERMS_CUH
#define KERNRANK_SOFTMAX_TERMS_CUH

#define PARAMETERS                                                                    \
    const kr_src_t *src, kr_src_t *dst, const kr_src_t *diff_dst, kr_src_t *diff_src, \
        void *workspace, unsigned *counters, kr_sizes sizes
#define OPERANDS                                                               \
    Operands {                                                                 \
        KR_BACKWARD ? dst : src, diff_dst, KR_BACKWARD ? diff_src : dst, sizes \
    }

struct Operands {
    const kr_src_t *values, *diff_dst; /* the values are src, or backward dst */
    kr_src_t *result;
    kr_sizes sizes;
};

template <int Count> struct Piece { Packed<kr_src_t, Count> values, diff_dst; };

/* What is not present adds nothing to the sum. */
template <int Count, int Hint>
KR_DEVICE Piece<Count> load_piece(const Operands &operands, long long offset, bool present) {
    if constexpr (KR_BACKWARD)
        return {load_packed<Count, Hint>(operands.values + offset, present),
                load_packed<Count, Hint>(operands.diff_dst + offset, present)};
    else
        return {load_packed<Count, Hint>(operands.values + offset, present,
                                         minus_infinity_bits<kr_src_t>)};
}

template <int Count> KR_DEVICE void keep_packed(Piece<Count> &piece) {
    keep_packed(piece.values);
    if constexpr (KR_BACKWARD)
        keep_packed(piece.diff_dst);
}

/* Softmax has no weights and no residual. */
template <int Count> struct Weights {};

template <int Count, bool Aligned>
KR_DEVICE Weights<Count> load_weights(const Operands &, long long, bool) {
    return {};
}

template <int Count> KR_DEVICE void keep_packed(Weights<Count> &) {
}

template <int Count> KR_DEVICE void add_residual(Piece<Count> &) {
}

constexpr bool has_center = !KR_BACKWARD;

struct Center {
    float largest;
};

/* It is finite, so that masked elements alone give a sum of 0 and not NaN. */
KR_DEVICE Center empty_center() {
    return {-3.40282347e38f};
}

KR_DEVICE Center merge(Center a, Center b) {
    return {fmaxf(a.largest, b.largest)};
}

template <int Count> KR_DEVICE Center center_of(const Piece<Count> &piece, bool) {
    return has_center ? Center{largest_of(piece.values)} : empty_center();
}

/* The center is subtracted before the product is rounded, or large values would lose digits. */
KR_DEVICE float fast_exp(float x) {
    return ptx_exp2(x * 1.44269504f);
}

typedef Floats<1> Sums;

template <int Count>
KR_DEVICE Sums sums_of(const Piece<Count> &piece, Weights<Count>, Center center, bool) {
    float sum = -0.0f;
    UNROLLED(i, Count) {
        float x = kr_widen(piece.values[i]), dy = kr_widen(piece.diff_dst[i]);
        sum += !KR_BACKWARD ? fast_exp(x - center.largest) : KR_LOG ? dy : dy * x;
    }
    return {sum};
}

KR_DEVICE Sums recentered(Sums sums, Center from, Center to) {
    return {has_center ? sums.at[0] * fast_exp(from.largest - to.largest) : sums.at[0]};
}

struct Row {
    float largest;
    float of_sum; /* its reciprocal or its logarithm, or backward the sum itself */
};

KR_DEVICE Row row_of(Sums sums, Center center, long long) {
    float sum = sums.at[0];
    return {center.largest, KR_BACKWARD ? sum : KR_LOG ? logf(sum) : ptx_reciprocal(sum)};
}

template <int Count>
KR_DEVICE void write_piece(const Operands &operands, long long offset, const Piece<Count> &piece,
                           Weights<Count>, Row row, bool present, Gradients<Count> &) {
    float results[Count];
    UNROLLED(i, Count) {
        float x = kr_widen(piece.values[i]), dy = kr_widen(piece.diff_dst[i]);
        if constexpr (KR_BACKWARD)
            results[i] = KR_LOG ? dy - fast_exp(x) * row.of_sum : x * (dy - row.of_sum);
        else if constexpr (KR_LOG)
            results[i] = x - row.largest - row.of_sum;
        else
            results[i] = fast_exp(x - row.largest) * row.of_sum;
    }
    store_rounded(operands.result + offset, results, present);
}

#endif
