/* The plain way to compute softmax or a norm: a team of threads reads its row one element at a time
 * to summarise it, and then again to write the results. */
#ifndef KERNRANK_ROW_TWICE_CUH
#define KERNRANK_ROW_TWICE_CUH

#include "operations/shared/kernels/row_summary.cuh"

struct Element {
    Piece<1> piece;
    Weights<1> weights;
    bool present;
};

KR_DEVICE Element load_element(const Operands &operands, long long row, long long column) {
    bool present = row < operands.sizes.rows && column < operands.sizes.columns;
    Element element = {
        load_piece<1, through_l1>(operands, row * operands.sizes.columns + column, present),
        load_weights<1, true>(operands, column, present), present};
    add_residual(element.piece);
    return element;
}

/* One thread's share of the row, among Lanes neighbouring threads. */
template <int Lanes> KR_DEVICE Summary summarise_share(const Operands &operands, long long row) {
    constexpr int most =
        (KR_COLUMNS + Lanes - 1) / Lanes < 8 ? (KR_COLUMNS + Lanes - 1) / Lanes : 8;
    Summary total = empty_summary();
    for (long long first = threadIdx.x % Lanes; first < operands.sizes.columns;
         first += most * Lanes) {
        Element elements[most];
        Summary summary = empty_summary();
        UNROLLED(i, most)
            elements[i] = load_element(operands, row, first + i * Lanes);
        UNROLLED(i, most)
            summary.center =
                merge(summary.center, center_of(elements[i].piece, elements[i].present));
        UNROLLED(i, most)
            summary.sums = merge(summary.sums, sums_of(elements[i].piece, elements[i].weights,
                                                       summary.center, elements[i].present));
        total = merge(total, summary);
    }
    return total;
}

/* The grid loops over the rows, and one thread of each team calls `keep` with its row's factors. */
template <int Lanes, int Block, class Keep>
KR_DEVICE void write_rows(const Operands &operands, Keep keep) {
    constexpr int teams = Block / Lanes;
    const kr_sizes sizes = operands.sizes;
    unsigned turn = 0;
    for (long long first = (long long)blockIdx.x * teams; first < sizes.rows;
         first += (long long)gridDim.x * teams) {
        long long row = first + threadIdx.x / Lanes;
        Summary summary =
            merge_for_all<Lanes, Block>(summarise_share<Lanes>(operands, row), turn++);
        Row factors = row_of(summary.sums, summary.center, sizes.columns);
        if (row < sizes.rows && threadIdx.x % Lanes == 0)
            keep(row, factors);
        for (long long column = threadIdx.x % Lanes; column < sizes.columns; column += Lanes) {
            Element e = load_element(operands, row, column);
            Gradients<1> unused = {};
            write_piece(operands, row * sizes.columns + column, e.piece, e.weights, factors,
                        e.present, unused);
        }
    }
}

#endif
