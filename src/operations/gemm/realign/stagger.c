#include "operations/gemm/realign/stagger.h"

#include "base/integer.h"
#include "operations/gemm/realign/panel_arguments.h"

static int64_t vector_of(int dtype) {
    return PANEL_VECTOR_BYTES / dtype_bytes(dtype);
}

int64_t stagger_first_row(const struct gemm *g, int64_t column) {
    int64_t vector = vector_of(gemm_types_of(g).d);
    return (vector - column % vector * (g->ldc % vector) % vector) % vector;
}

bool stagger_plan(const struct gemm *g, bool any_n, struct stagger *stagger, struct error *error) {
    struct gemm_types types = gemm_types_of(g);
    /* Only then do the operands stay aligned from any row and column on. */
    if (g->ta == TRANSPOSE_N || g->tb != TRANSPOSE_N || g->k % vector_of(types.a) ||
        (gemm_alignment(g, GEMM_A) | gemm_alignment(g, GEMM_B)) % PANEL_VECTOR_BYTES)
        return error_set(error, "stagger=1 needs aligned operands that both run along k");
    if (g->batch != 1 || g->beta != 0 || g->epilogue)
        return error_set(error, "stagger=1 takes no batch, beta or epilogue");
    *stagger = (struct stagger){1, stagger_first_row(g, 1)};
    while (stagger_first_row(g, stagger->period))
        stagger->period++;
    /* Unless the period divides n, the last piece starts on a column that is not aligned. */
    int64_t start = stagger_first_row(g, g->n);
    for (int64_t column = 0; any_n && column < stagger->period; column++)
        start = GREATER(start, stagger_first_row(g, column));
    int64_t lowest = start + (stagger->period - 1) * stagger->step;
    stagger->body_rows = (g->m - lowest) / vector_of(types.a) * vector_of(types.a);
    return (stagger->body_rows > 0 && g->n >= stagger->period) ||
           error_set(error, "the result is too small for stagger=1");
}

struct gemm stagger_piece(const struct gemm *g, const struct stagger *stagger, int64_t rows,
                          int64_t columns) {
    struct gemm piece = *g;
    piece.m = rows;
    piece.n = columns / stagger->period;
    piece.batch = stagger->period;
    piece.align = PANEL_VECTOR_BYTES;
    piece.ldb *= stagger->period;
    piece.ldc *= stagger->period;
    if (piece.batch > 1) {
        piece.stride_a = stagger->step * g->lda;
        piece.stride_b = g->ldb;
        piece.stride_c = g->ldc + stagger->step;
    }
    return piece;
}
