/* What the kernels for reduce and prelu share: combining elements into outputs, in a thread, a warp
 * and a block. PReLU's weight gradient is a reduction too.
 *
 * A term is one element's contribution to an output. A piece is a few consecutive elements that are
 * loaded together. A fold is a partial result: the value of some terms combined, with the index of
 * the best one where the problem asks for indices.
 *
 * The operation's header supplies the types Value and Piece and the arithmetic on them. Every order
 * of combination here is fixed, so results repeat bit for bit. */
#ifndef KERNRANK_FOLD_CUH
#define KERNRANK_FOLD_CUH

#if KR_OP == KR_OP_REDUCE
#include "operations/reduce/kernels/reduce_terms.cuh"
#else
#include "operations/prelu/kernels/prelu_terms.cuh"
#endif
#include "operations/shared/kernels/merge.cuh"

typedef kr_if<(KR_TERMS <= 0x7fffffff), unsigned, unsigned long long> Index;

template <bool Indexed> struct FoldOf {
    Value value;
    Index index;
};
template <> struct FoldOf<false> { Value value; };
typedef FoldOf<has_index> Fold;

/* A fold as it is stored in memory, in at most FOLD_WORDS words. */
#if KR_OP == KR_OP_REDUCE && SCALES_SQUARES
struct StoredFold {
    Number value; /* the norm so far */
};

KR_DEVICE StoredFold stored(Fold fold) {
    return {fold.value.norm()};
}

KR_DEVICE Fold restored(StoredFold fold) {
    return {Value::of(fold.value)};
}
#else
typedef Fold StoredFold;

KR_DEVICE StoredFold stored(Fold fold) {
    return fold;
}

KR_DEVICE Fold restored(StoredFold fold) {
    return fold;
}
#endif

template <bool Indexed = has_index> KR_DEVICE FoldOf<Indexed> fold_of(Value value, Index index) {
    if constexpr (Indexed)
        return {value, index};
    else
        return {value};
}

/* The fold of no terms. Its index is 0, because if no term beats the neutral value, all tie. */
KR_DEVICE Fold empty_fold() {
    return fold_of(term_of(neutral_piece<1>(), 0), 0);
}

/* Adds a term whose index is above all that the fold has seen. */
template <bool Indexed> KR_DEVICE void append(FoldOf<Indexed> &fold, Value term, Index index) {
    if constexpr (Indexed) {
        bool wins = beats(term, fold.value);
        fold = {wins ? term : fold.value, wins ? index : fold.index};
    } else {
        fold.value = combine(fold.value, term);
    }
}

template <bool Indexed> KR_DEVICE FoldOf<Indexed> merge(FoldOf<Indexed> a, FoldOf<Indexed> b) {
    if constexpr (Indexed) {
        bool wins = beats(b.value, a.value) | (!beats(a.value, b.value) & (b.index < a.index));
        return {wins ? b.value : a.value, wins ? b.index : a.index};
    } else {
        return {combine(a.value, b.value)};
    }
}

/* One thread's fold over pieces of one output, taken in rising order. For an index it only keeps
 * the best piece, and looks inside that at the end. */
template <int Count, bool Indexed = has_index> struct Scan {
    FoldOf<Indexed> fold = empty_fold();
    Piece<Count> best = neutral_piece<Count>();

    __device__ __forceinline__ void add(const Piece<Count> &piece, Index first) {
        Value total = total_of(piece);
        if constexpr (Indexed && Count > 1) {
            bool wins = beats(total, fold.value);
            UNROLLED(i, piece.word_count)
                best.words[i] = wins ? piece.words[i] : best.words[i];
        }
        append(fold, total, first);
    }

    __device__ __forceinline__ FoldOf<Indexed> result() const {
        if constexpr (Indexed && Count > 1) {
            int place = Count - 1;
            UNROLLED(i, Count - 1)
                place = beats(fold.value, term_of(best, Count - 2 - i)) ? place : Count - 2 - i;
            return {fold.value, fold.index + place};
        } else {
            return fold;
        }
    }
};

/* A warp finds the best value first, and then its lowest index in one instruction. */
template <int Lanes, bool Indexed> KR_DEVICE FoldOf<Indexed> merge_lanes(FoldOf<Indexed> fold) {
    if constexpr (Indexed && Lanes == 32 && sizeof(Index) == 4 && KR_ARCH >= 80) {
        Value best = merge_lanes<Lanes>(FoldOf<false>{fold.value}).value;
        return {best, __reduce_min_sync(0xffffffff, beats(best, fold.value) ? ~0U : fold.index)};
    } else {
        return merge_by_shuffles<Lanes>(fold);
    }
}

/* The offset of term number `group * Terms`, without dividing that again. Either Terms divides the
 * fastest reduced axis, or there is no other. */
template <long long Terms> KR_DEVICE kr_size_t group_offset(kr_size_t group) {
    return kr_offset(kr_list<KR_REDUCED_SIZE_0 / Terms, KR_OUTER_AXES(KR_REDUCED_SIZE_)>(),
                     kr_list<KR_REDUCED_STEP_0 * Terms, KR_OUTER_AXES(KR_REDUCED_STEP_)>(), group);
}

/* Loads the one element at `offset`, writes its PReLU result if any, and returns its term. */
KR_DEVICE Value visit(const Operands &operands, kr_size_t offset) {
    Piece<1> piece = load_piece<1, through_l1>(operands, offset, true);
    Slope slope;
    load_slopes<1>(operands, offset, &slope);
    write_piece(operands, offset, piece, &slope, true);
    return term_of(piece, 0);
}

#endif
