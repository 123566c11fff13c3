/* The summary of some elements of a row, from which softmax and the norms scale them. It has a
 * center, which is the elements' largest or their mean, and sums of terms that are taken about that
 * center so that they neither overflow nor cancel. Summaries are merged by agreeing on one center,
 * moving each one's sums to it, and adding them.
 *
 * The operation's header supplies:
 * - Piece<Count> and Weights<Count>, a few consecutive elements of each input, and their loads;
 * - Center, with center_of a piece, empty_center and merge;
 * - Sums, with sums_of a piece, and recentered;
 * - Row, the factors that row_of takes from a whole row's summary, and write_piece. */
#ifndef KERNRANK_ROW_SUMMARY_CUH
#define KERNRANK_ROW_SUMMARY_CUH

#include "operations/shared/kernels/merge.cuh"

template <int Count> struct Floats { float at[Count]; };

template <int Count> KR_DEVICE Floats<Count> merge(Floats<Count> a, Floats<Count> b) {
    UNROLLED(i, Count)
        a.at[i] += b.at[i];
    return a;
}

/* A thread's sums, over its rows, of the gradients of some columns' weights and biases. */
template <int Count> struct Gradients { float of[2][Count]; };

#if KR_OP == KR_OP_SOFTMAX
#include "operations/softmax/kernels/softmax_terms.cuh"
#else
#include "operations/norm/kernels/norm_terms.cuh"
#endif

struct Summary {
    Sums sums;
    Center center;
};

KR_DEVICE Summary empty_summary() {
    return {{}, empty_center()};
}

KR_DEVICE Summary merge(Summary a, Summary b) {
    Center center = merge(a.center, b.center);
    return {merge(recentered(a.sums, a.center, center), recentered(b.sums, b.center, center)),
            center};
}

template <int Lanes> KR_DEVICE Summary merge_lanes(Summary own) {
    if constexpr (has_center && Lanes > 1) {
        Center center = merge_lanes<Lanes>(own.center);
        own = {recentered(own.sums, own.center, center), center};
    }
    return {merge_lanes<Lanes>(own.sums), own.center};
}

#endif
