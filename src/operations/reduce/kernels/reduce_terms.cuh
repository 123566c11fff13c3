/* The loads, arithmetic and stores of every reduce function, as the types and functions that
 * fold.cuh needs. */
#ifndef KERNRANK_REDUCE_TERMS_CUH
#define KERNRANK_REDUCE_TERMS_CUH

#include "kernel/include/packed.cuh"

#define PARAMETERS                                                                                \
    const kr_src_t *src, kr_dst_t *dst, kr_index_t *indices, void *workspace, unsigned *counters, \
        kr_sizes sizes
#define OPERANDS                 \
    Operands {                   \
        src, dst, indices, sizes \
    }

struct Operands {
    const kr_src_t *src;
    kr_dst_t *dst;
    kr_index_t *indices;
    kr_sizes sizes;
};

constexpr bool has_index = KR_WRITES_INDICES;
constexpr bool seeks_least = KR_FUNC == KR_FUNC_MIN || KR_FUNC == KR_FUNC_ARGMIN;
constexpr bool takes_magnitude = KR_FUNC == KR_FUNC_AMAX || KR_FUNC == KR_FUNC_NORM1;
constexpr bool is_whole = KR_SRC_TYPE >= KR_I8;

/* An f16 accumulator would be no faster than a float. The magnitude of INT_MIN needs unsigned. */
typedef kr_if<KR_ACC_TYPE == KR_F16, float,
              kr_if<is_whole && KR_FUNC == KR_FUNC_AMAX, unsigned, kr_acc_t>>
    Number;

/* Whether a square can be out of the accumulator's range although the norm is not. */
#define SCALES_SQUARES                                                           \
    (KR_FUNC == KR_FUNC_NORM2 && KR_SRC_TYPE < KR_I8 && KR_SRC_TYPE != KR_F16 && \
     (KR_SRC_TYPE == KR_F64 || KR_ACC_TYPE != KR_F64))
#if SCALES_SQUARES
#include "operations/reduce/kernels/squares.cuh"
typedef Squares<Number> Value;
#else
typedef Number Value;
#endif

/* The bits of an element that changes no result. Where NaN is skipped, it ranks below all else. */
KR_DEVICE constexpr unsigned long long neutral_bits() {
    constexpr unsigned long long sign = 1ULL << (8 * KR_SRC_BYTES - 1);
    constexpr int fraction_bits = KR_SRC_TYPE == KR_F16    ? 10
                                  : KR_SRC_TYPE == KR_BF16 ? 7
                                  : KR_SRC_TYPE == KR_F32  ? 23
                                                           : 52;
    constexpr unsigned long long infinity = (sign - 1) >> fraction_bits << fraction_bits;
    if (KR_FUNC == KR_FUNC_PROD)
        return is_whole ? 1 : infinity >> 1 & infinity;
    if (KR_SKIP_NAN && !is_whole)
        return sign - 1;
    if (!KR_SELECTS || takes_magnitude)
        return 0;
    if (is_whole)
        return seeks_least ? sign - 1 : sign;
    return seeks_least ? infinity : sign | infinity;
}

template <int Count> using Piece = Packed<kr_src_t, Count>;

template <int Count> KR_DEVICE Piece<Count> neutral_piece() {
    return packed_of<kr_src_t, Count>(neutral_bits());
}

template <int Count, int Hint>
KR_DEVICE Piece<Count> load_piece(const Operands &operands, kr_size_t offset, bool present) {
    return load_packed<Count, Hint>(operands.src + offset, present, neutral_bits());
}

template <int Count> KR_DEVICE Value term_of(const Piece<Count> &piece, int i) {
    auto element = kr_widen(piece[i]);
    Number x = (Number)element;
#if SCALES_SQUARES
    return Value::of(x);
#else
    if constexpr (KR_FUNC == KR_FUNC_NORM2)
        return x * x;
    else if constexpr (takes_magnitude && is_whole)
        return element < 0 ? 0 - x : x;
    else if constexpr (takes_magnitude)
        return sizeof x == 8 ? (Value)fabs((double)x) : (Value)fabsf((float)x);
    else
        return x;
#endif
}

/* Whether x is strictly the better extreme. */
KR_DEVICE bool beats(Number x, Number y) {
    return !(seeks_least ? x >= y : x <= y) & (KR_SKIP_NAN ? x == x : y == y);
}

KR_DEVICE Value combine(Value a, Value b) {
#if SCALES_SQUARES
    return a + b;
#elif KR_ARCH >= 80 && KR_SELECTS && KR_ACC_TYPE == KR_F32
    return __uint_as_float(
        ptx_extreme<float, seeks_least, KR_SKIP_NAN>(__float_as_uint(a), __float_as_uint(b)));
#else
    return KR_SELECTS ? (beats(b, a) ? b : a) : KR_FUNC == KR_FUNC_PROD ? a * b : a + b;
#endif
}

#if KR_SRC_BYTES == 1
/* Four terms as unsigned bytes, where the function takes magnitudes. */
KR_DEVICE unsigned bytes_of(unsigned word) {
    return takes_magnitude ? __vabsdiffu4(word ^ 0x80808080, 0x80808080) : word;
}

KR_DEVICE unsigned extreme_halves(unsigned a, unsigned b) {
    return takes_magnitude ? __vmaxu2(a, b) : seeks_least ? __vmins2(a, b) : __vmaxs2(a, b);
}

/* Halves of words are ordered by their upper bytes, whatever lies in the lower ones. */
template <int Count> KR_DEVICE Value extreme_of_bytes(const Piece<Count> &piece) {
    unsigned best = bytes_of(piece.words[0]);
    UNROLLED(i, Count / 4) {
        unsigned four = bytes_of(piece.words[i]);
        best = extreme_halves(i ? extreme_halves(best, four) : four, four << 8);
    }
    return combine(ptx_byte<!takes_magnitude>(best, 1), ptx_byte<!takes_magnitude>(best, 3));
}

/* The extreme at each place of a series of pieces, two places to an instruction. A place has half
 * a word: its term above a byte that makes the earliest of at most 256 steps win a tie. */
template <int Count> struct ByteExtremes {
    static constexpr unsigned worst = takes_magnitude ? 0 : seeks_least ? 0x7fff : 0x8000;
    static constexpr unsigned step_flip = seeks_least ? 0 : 0xff;
    Packed<unsigned, Count / 2> best = packed_of<unsigned, Count / 2>(worst * 0x10001);

    __device__ __forceinline__ void add(const Piece<Count> &piece, unsigned step) {
        UNROLLED(i, Count / 2) {
            unsigned four = bytes_of(piece.words[i / 2]);
            unsigned two = has_index ? __byte_perm(four, step ^ step_flip, i % 2 ? 0x3414 : 0x2404)
                           : i % 2   ? four
                                     : four << 8;
            best.words[i] = extreme_halves(best.words[i], two);
        }
    }

    __device__ __forceinline__ unsigned word_at(int place) const {
        return best.words[place / 4 * 2 + place % 2];
    }

    __device__ __forceinline__ Value value_at(int place) const {
        return (Value)ptx_byte<!takes_magnitude>(word_at(place), (place & 2) + 1);
    }

    __device__ __forceinline__ unsigned step_at(int place) const {
        return (word_at(place) ^ step_flip * 0x10001) >> 8 * (place & 2) & 0xff;
    }
};

template <int Count> KR_DEVICE Value sum_of_bytes(const Piece<Count> &piece) {
    int sum = 0;
    UNROLLED(i, Count / 4) {
        int four = piece.words[i];
        sum = takes_magnitude ? (int)__dp4a(bytes_of(four), 0x01010101U, (unsigned)sum)
                              : __dp4a(four, KR_FUNC == KR_FUNC_NORM2 ? four : 0x01010101, sum);
    }
    return (Value)sum;
}
#endif

/* All terms of a piece combined, a word at a time where an instruction does that. */
template <int Count> KR_DEVICE Value total_of(const Piece<Count> &piece) {
#if KR_ARCH >= 80 && KR_SELECTS && KR_SRC_BYTES == 2
    if constexpr (Count > 2) {
        constexpr unsigned mask = takes_magnitude ? 0x7fff7fff : 0xffffffff;
        Piece<2> pair = {{piece.words[0] & mask}};
        UNROLLED(i, Count / 2 - 1)
            pair.words[0] = ptx_extreme<kr_src_t, seeks_least, KR_SKIP_NAN>(
                pair.words[0], piece.words[i + 1] & mask);
        return combine(kr_widen(pair[0]), kr_widen(pair[1]));
    }
#elif KR_SRC_BYTES == 1 && KR_FUNC != KR_FUNC_PROD
    if constexpr (Count >= 4)
        return KR_SELECTS ? extreme_of_bytes(piece) : sum_of_bytes(piece);
#elif SCALES_SQUARES
    if constexpr (Count > 2) { /* nearly every piece needs the plain sum alone */
        Number sum = term_of(piece, 0).plain;
        unsigned bits = 0;
        UNROLLED(i, Count - 1)
            sum += term_of(piece, i + 1).plain;
        UNROLLED(i, piece.word_count)
            bits |= piece.words[i];
        if (__builtin_expect((sum <= Value::most) & ((sum >= Value::least) | !bits), true))
            return Value::of_sum(sum);
    }
#endif
    Value total = term_of(piece, 0);
    UNROLLED(i, Count - 1)
        total = combine(total, term_of(piece, i + 1));
    return total;
}

/* A reduction has no slopes, and writes nothing as it goes. */
typedef float Slope;

template <int Count> KR_DEVICE void load_slopes(const Operands &, kr_size_t, Slope *) {
}

template <int Count>
KR_DEVICE void write_piece(const Operands &, kr_size_t, const Piece<Count> &, const Slope *, bool) {
}

/* The function's value, before alpha and beta. */
KR_DEVICE Number result_of(Value value, [[maybe_unused]] kr_sizes sizes) {
#if SCALES_SQUARES
    return value.norm();
#elif KR_SKIP_NAN && KR_SRC_TYPE < KR_I8
    float infinity = __uint_as_float(0x7f800000);
    return value == value ? value : takes_magnitude ? 0 : seeks_least ? infinity : -infinity;
#elif KR_FUNC == KR_FUNC_MEAN
    return value * (Value)(1.0 / sizes.terms);
#elif KR_FUNC == KR_FUNC_NORM2
    return sizeof value == 8 ? (Value)sqrt((double)value) : (Value)sqrtf((float)value);
#else
    return value;
#endif
}

/* Writes outputs that are neighbours in memory, aligned to their number. */
template <int Count, class Fold>
KR_DEVICE void finish(const Operands &operands, kr_size_t output, const Fold *folds) {
    kr_size_t offset = kr_out_offset(output);
    if constexpr (KR_WRITES_VALUES) {
        constexpr bool is_scaled = KR_ALPHA != 1 || KR_HAS_BETA;
        typedef kr_if<is_scaled && KR_ACC_TYPE == KR_I32, double, Number> Result;
        Result results[Count];
        UNROLLED(i, Count) {
            results[i] = result_of(folds[i].value, operands.sizes);
            if constexpr (is_scaled)
                results[i] *= (Result)KR_ALPHA;
            if constexpr (KR_HAS_BETA)
                results[i] += (Result)KR_BETA * (Result)kr_widen(operands.dst[offset + i]);
        }
        store_rounded(operands.dst + offset, results);
    }
    if constexpr (has_index) {
        kr_vector<kr_index_t, Count> indices;
        UNROLLED(i, Count)
            indices.at[i] = folds[i].index;
        kr_store(operands.indices + offset, indices);
    }
}

#endif
