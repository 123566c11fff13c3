/* The loads, arithmetic and stores of the norms, as the types and functions that row_summary.cuh
 * needs. In LayerNorm the center is about the mean. The sum of the deviations from it then gives
 * the mean to more digits than one float holds. */
#ifndef KERNRANK_NORM_TERMS_CUH
#define KERNRANK_NORM_TERMS_CUH

#define PARAMETERS                                                                              \
    const kr_src_t *src, const kr_weight_t *weights, const kr_weight_t *bias,                   \
        const kr_src_t *residual, const kr_src_t *diff_dst, kr_src_t *dst, kr_src_t *sum,       \
        kr_src_t *diff_src, kr_weight_t *diff_weights, kr_weight_t *diff_bias, void *workspace, \
        unsigned *counters, kr_sizes sizes
#define OPERANDS                                                                                 \
    Operands {                                                                                   \
        src, residual, diff_dst, weights, bias, KR_BACKWARD ? diff_src : dst, sum, diff_weights, \
            diff_bias, sizes                                                                     \
    }

struct Operands {
    const kr_src_t *src, *residual, *diff_dst;
    const kr_weight_t *weights, *bias;
    kr_src_t *result, *sum;
    kr_weight_t *diff_weights, *diff_bias;
    kr_sizes sizes;
};

constexpr bool has_center = KR_LAYER, has_bias = KR_LAYER && !KR_BACKWARD;
constexpr bool has_sum = KR_RESIDUAL && !KR_BACKWARD;

template <int Count> struct Piece { Packed<kr_src_t, Count> x, residual, diff_dst; };

template <int Count, int Hint>
KR_DEVICE Piece<Count> load_piece(const Operands &operands, long long offset, bool present) {
    Piece<Count> piece = {load_packed<Count, Hint>(operands.src + offset, present)};
    if constexpr (KR_BACKWARD)
        piece.diff_dst = load_packed<Count, Hint>(operands.diff_dst + offset, present);
    if constexpr (KR_RESIDUAL)
        piece.residual = load_packed<Count, Hint>(operands.residual + offset, present);
    return piece;
}

/* Forward, this goes between the load and any use of the piece. */
template <int Count> KR_DEVICE void add_residual(Piece<Count> &piece) {
    if constexpr (has_sum) {
        float sums[Count];
        UNROLLED(i, Count)
            sums[i] = kr_widen(piece.x[i]) + kr_widen(piece.residual[i]);
        piece.x = packed_rounded<kr_src_t>(sums);
    }
}

template <int Count> KR_DEVICE void keep_packed(Piece<Count> &piece) {
    keep_packed(piece.x);
    if constexpr (KR_BACKWARD)
        keep_packed(piece.diff_dst);
}

template <int Count> struct Weights { Packed<kr_weight_t, Count> factors, bias; };

template <int Count, bool Aligned>
KR_DEVICE Packed<kr_weight_t, Count> load_vector(const kr_weight_t *from, bool present) {
    if constexpr (Aligned) {
        return load_packed<Count, through_l1>(from, present);
    } else {
        constexpr int per_word = 4 / KR_WEIGHT_BYTES;
        Packed<kr_weight_t, Count> packed = {};
        UNROLLED(i, Count)
            packed.words[i / per_word] |= load_packed<1, through_l1>(from + i, present).words[0]
                                          << i % per_word * 16;
        return packed;
    }
}

template <int Count, bool Aligned>
KR_DEVICE Weights<Count> load_weights(const Operands &operands, long long column, bool present) {
    Weights<Count> weights = {load_vector<Count, Aligned>(operands.weights + column, present)};
    if constexpr (has_bias)
        weights.bias = load_vector<Count, Aligned>(operands.bias + column, present);
    return weights;
}

template <int Count> KR_DEVICE void keep_packed(Weights<Count> &weights) {
    keep_packed(weights.factors);
    if constexpr (has_bias)
        keep_packed(weights.bias);
}

struct Center {
    float sum, count;

    /* The product is never fused, so that the value is the same wherever it is used. */
    __device__ __forceinline__ float value() const {
        return has_center ? __fmul_rn(sum, ptx_reciprocal(fmaxf(count, 1))) : 0;
    }
};

KR_DEVICE Center empty_center() {
    return {};
}

KR_DEVICE Center merge(Center a, Center b) {
    return {a.sum + b.sum, a.count + b.count};
}

template <int Count> KR_DEVICE Center center_of(const Piece<Count> &piece, bool present) {
    float sum = -0.0f;
    UNROLLED(i, Count)
        sum += kr_widen(piece.x[i]);
    return has_center ? Center{sum, present ? Count : 0.0f} : empty_center();
}

/* With d for an element less the center, and g for its diff_dst times its weight, the sums are of
 * d * d, in LayerNorm of d, backward of g * d, and in both cases of g. */
typedef Floats<(1 + KR_LAYER) * (1 + KR_BACKWARD)> Sums;
constexpr int squares = 0, deviations = KR_LAYER, products = KR_BACKWARD * (1 + KR_LAYER),
              gradients = products + deviations;

template <int Count>
KR_DEVICE Sums sums_of(const Piece<Count> &piece, const Weights<Count> &weights, Center center,
                       bool present) {
    float from = present ? center.value() : 0; /* what is not present is 0 */
    Sums sums = {};
    UNROLLED(i, Count) {
        float d = kr_widen(piece.x[i]) - from;
        float g = kr_widen(piece.diff_dst[i]) * kr_widen(weights.factors[i]);
        sums.at[squares] += d * d;
        if (KR_LAYER)
            sums.at[deviations] += d;
        if (KR_BACKWARD)
            sums.at[products] += g * d;
        if (KR_LAYER && KR_BACKWARD)
            sums.at[gradients] += g;
    }
    return sums;
}

KR_DEVICE Sums recentered(Sums sums, Center from, Center to) {
    if constexpr (has_center) {
        float shift = from.value() - to.value(), before = sums.at[deviations];
        sums.at[deviations] += from.count * shift;
        sums.at[squares] += shift * (before + sums.at[deviations]);
        if (KR_BACKWARD)
            sums.at[products] += shift * sums.at[gradients];
    }
    return sums;
}

struct Normaliser {
    float center, rstd, offset;

    __device__ __forceinline__ float operator()(float x) const {
        return has_center ? (x - center) * rstd - offset : x * rstd;
    }
};

struct Row {
    Normaliser normalise;
    float g_mean, g_normal_mean;
};

KR_DEVICE Row row_of(Sums sums, Center center, long long columns) {
    float share = 1.0f / columns, rest = KR_LAYER ? sums.at[deviations] * share : 0;
    float variance = sums.at[squares] * share - rest * rest;
    float rstd = rsqrtf((variance < 0 ? 0 : variance) + KR_EPS);
    float g_mean = KR_LAYER ? sums.at[gradients] * share : 0;
    return {{center.value(), rstd, rest * rstd},
            g_mean,
            (sums.at[products] * share - rest * g_mean) * rstd};
}

template <int Count>
KR_DEVICE void write_piece(const Operands &operands, long long offset, const Piece<Count> &piece,
                           const Weights<Count> &weights, Row row, bool present,
                           Gradients<Count> &column_sums) {
    float results[Count];
    UNROLLED(i, Count) {
        float normal = row.normalise(kr_widen(piece.x[i])), weight = kr_widen(weights.factors[i]);
        if constexpr (KR_BACKWARD) {
            float dy = kr_widen(piece.diff_dst[i]);
            results[i] =
                (dy * weight - row.g_mean - normal * row.g_normal_mean) * row.normalise.rstd;
            if (KR_RESIDUAL)
                results[i] += kr_widen(piece.residual[i]);
            column_sums.of[0][i] += dy * normal;
            column_sums.of[1][i] += dy;
        } else {
            results[i] = has_bias ? normal * weight + kr_widen(weights.bias[i]) : normal * weight;
        }
    }
    store_rounded(operands.result + offset, results, present);
    if constexpr (has_sum)
        store_packed(operands.sum + offset, piece.x, present);
}

#endif
