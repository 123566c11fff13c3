/* PReLU's loads, arithmetic and stores, as the types and functions that fold.cuh needs. An output
 * is the gradient of one weight, and each piece of dst or diff_src is written as it is read. */
#ifndef KERNRANK_PRELU_TERMS_CUH
#define KERNRANK_PRELU_TERMS_CUH

#include "kernel/include/packed.cuh"

#define PARAMETERS                                                                            \
    const kr_src_t *src, const kr_weight_t *weights, const kr_src_t *diff_dst, kr_src_t *dst, \
        kr_src_t *diff_src, kr_weight_t *diff_weights, void *workspace, unsigned *counters,   \
        kr_sizes sizes
#define OPERANDS                                                                  \
    Operands {                                                                    \
        src, weights, diff_dst, KR_BACKWARD ? diff_src : dst, diff_weights, sizes \
    }

struct Operands {
    const kr_src_t *src;
    const kr_weight_t *weights;
    const kr_src_t *diff_dst;
    kr_src_t *result;
    kr_weight_t *diff_weights;
    kr_sizes sizes;
};

constexpr bool has_index = false;
typedef float Value;
typedef kr_if<KR_SRC_TYPE == KR_I32 || KR_WEIGHT_TYPE == KR_I32, double, float> Slope;

template <int Count> struct Piece {
    Packed<kr_src_t, Count> x, factor; /* the factor is x itself, or its diff_dst */
};

template <int Count> KR_DEVICE Piece<Count> neutral_piece() {
    return {};
}

template <int Count, int Hint>
KR_DEVICE Piece<Count> load_piece(const Operands &operands, kr_size_t offset, bool present) {
    Packed<kr_src_t, Count> x = load_packed<Count, Hint>(operands.src + offset, present);
    if constexpr (KR_BACKWARD)
        return {x, load_packed<Count, Hint>(operands.diff_dst + offset, present)};
    else
        return {x, x};
}

template <int Count> KR_DEVICE Value term_of(const Piece<Count> &piece, int i) {
    float x = kr_widen(piece.x[i]);
    return x > 0 ? 0 : x * kr_widen(piece.factor[i]);
}

KR_DEVICE bool beats(Value, Value) {
    return false;
}

KR_DEVICE Value combine(Value a, Value b) {
    return a + b;
}

template <int Count> KR_DEVICE Value total_of(const Piece<Count> &piece) {
    Value total = term_of(piece, 0);
    UNROLLED(i, Count - 1)
        total += term_of(piece, i + 1);
    return total;
}

KR_DEVICE Slope slope_at(const Operands &operands, kr_size_t weight) {
    return kr_widen(load_packed<1, through_l1>(operands.weights + weight)[0]);
}

/* The slopes of the piece at `offset`, which is a multiple of Count. */
template <int Count>
KR_DEVICE void load_slopes(const Operands &operands, kr_size_t offset, Slope *slopes) {
    constexpr kr_size_t run = KR_KEPT_STEP_0; /* neighbours that share a slope; 0 if all do */
    constexpr kr_size_t row = KR_KEPT_SIZE_0; /* if none do, neighbours whose slopes adjoin */
    kr_size_t first = kr_weight_offset(offset), last = kr_weight_offset(offset + Count - 1);
    if constexpr (run > Count && run % Count != 0) {
        Slope first_slope = slope_at(operands, first), last_slope = slope_at(operands, last);
        unsigned left = run - offset % (run ? run : 1);
        UNROLLED(i, Count)
            slopes[i] = i < left ? first_slope : last_slope;
    } else if constexpr (run == 1 && (row % Count == 0 || KR_TERMS == 1)) {
        auto packed = load_packed<Count, through_l1>(operands.weights + first);
        UNROLLED(i, Count)
            slopes[i] = kr_widen(packed[i]);
    } else if constexpr (run == 1 && row > Count) {
        unsigned left = row - offset % row;
        UNROLLED(i, Count)
            slopes[i] = slope_at(operands, (i < left ? first : last - (Count - 1)) + i);
    } else {
        constexpr int alike = (run | Count) & ~((run | Count) - 1); /* their common divisor */
        UNROLLED(i, Count)
            slopes[i] =
                i % alike ? slopes[i - 1] : slope_at(operands, kr_weight_offset(offset + i));
    }
}

template <int Count>
KR_DEVICE void write_piece(const Operands &operands, kr_size_t offset, const Piece<Count> &piece,
                           const Slope *slopes, bool present) {
    Slope results[Count];
    UNROLLED(i, Count) {
        Slope factor = kr_widen(piece.factor[i]);
        results[i] = kr_widen(piece.x[i]) > 0 ? factor : factor * slopes[i];
    }
    store_rounded(operands.result + offset, results, present);
}

template <int Count, class Fold>
KR_DEVICE void finish(const Operands &operands, kr_size_t output, const Fold *folds) {
    float sums[Count];
    UNROLLED(i, Count)
        sums[i] = folds[i].value;
    store_rounded(operands.diff_weights + output, sums);
}

#endif
