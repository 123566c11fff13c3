#include "operations/gemm/realign/piece_sizes.h"

#include "base/integer.h"
#include "operations/gemm/realign/panel_arguments.h"

enum { TILE_SIDE = 256 }; /* that the library's tiles divide */

bool tiling_at_capacity(const struct problem *problem, const struct capacity *capacity,
                        struct gemm *g, unsigned *freedom, struct error *error) {
    SCOPED(recipe) scratch = {0};
    struct problem largest;
    struct gemm_sizes s;
    if (!recipe_begin(&scratch, problem, capacity, &largest, error) ||
        !gemm_sizes_of_call(&largest, &scratch, &s, error))
        return false;
    *g = gemm_column_major(gemm_of(&largest));
    *freedom =
        (s.m.expression ? FREE_M : 0) | (s.n.expression ? FREE_N : 0) |
        (s.k.expression || s.lda.expression || s.ldb.expression || s.ldc.expression ? FREE_OTHERS
                                                                                    : 0);
    return tiling_applies(g, error);
}

bool tiling_of_config(const struct problem *problem, int64_t workspace_bytes, const char *config,
                      struct gemm *g, struct tiling *tiling, const char **rest,
                      struct error *error) {
    struct capacity capacity;
    unsigned freedom;
    if (!capacity_parse(config, problem, &capacity, error) ||
        !tiling_at_capacity(problem, &capacity, g, &freedom, error) ||
        !tiling_parse(&config, g, freedom, workspace_bytes, tiling, error))
        return false;
    if (rest)
        *rest = config;
    return true;
}

static struct formula has_remainder(struct formula value, int64_t divisor, int64_t remainder) {
    return formula_equal(formula_remainder(value, formula_of(divisor)), formula_of(remainder));
}

/* Its columns start on vectors, and `length` is a multiple of `multiple`. */
static struct formula is_whole(const struct gemm *g, const struct gemm_sizes *call,
                               enum gemm_tensor tensor, struct formula length, int64_t multiple) {
    return formula_and(has_remainder(gemm_sizes_alignment(g, call, tensor), PANEL_VECTOR_BYTES, 0),
                       has_remainder(length, multiple, 0));
}

struct formula tiling_suits(const struct gemm *g, const struct tiling *t,
                            const struct gemm_sizes *call) {
    if (t->staggers)
        return formula_less(formula_of(t->stagger.period - 1), call->n);
    int64_t vector = tiling_vector(g);
    struct formula suits = formula_of(1), whole = formula_of(0);
    struct formula rows = t->freedom & FREE_M ? call->m : whole,
                   columns = t->freedom & FREE_N && g->tb != TRANSPOSE_N ? call->n : whole;
    if (!t->packs_a)
        suits = is_whole(g, call, GEMM_A, rows, vector);
    if (!t->packs_b)
        suits = formula_and(suits, is_whole(g, call, GEMM_B, columns, vector));
    if (!t->finishes)
        suits = formula_and(formula_and(suits, is_whole(g, call, GEMM_D, rows, vector)),
                            has_remainder(columns, vector, 0));
    if (t->pads_depth || !tiling_runs_along_depth(g))
        return suits;
    /* The kernels are compiled for the length of the tail, and the library needs some terms. */
    return formula_and(formula_and(suits, has_remainder(call->k, vector, g->k % vector)),
                       formula_less(formula_of(vector - 1), call->k));
}

/* Cuts the extent evenly into as few pieces as `most` allows. Unless there is only one, they keep
 * as many of the factors of `most` as the library's tiles have. */
static struct formula piece_length(struct formula extent, int64_t most, int64_t multiple) {
    struct formula longest = formula_of(most), pieces = formula_ceil_div(extent, longest);
    struct formula grain = formula_of(multiple);
    if (extent.value > most)
        grain = formula_choose(formula_less(longest, extent),
                               formula_of(alignment_of(most, TILE_SIDE)), grain);
    return formula_round_up(extent.value > most ? formula_ceil_div(extent, pieces) : extent, grain);
}

/* A ragged number of columns takes two pieces at least, of which the last is moved back. */
static struct formula set_columns(const struct tiling *t, struct formula n) {
    struct formula period = formula_of(t->stagger.period);
    struct formula fewest =
        formula_choose(formula_remainder(n, period), formula_of(2), formula_of(1));
    struct formula pieces = formula_max(formula_ceil_div(n, formula_of(t->columns)), fewest);
    return formula_ceil_div(n, formula_multiply(pieces, period));
}

struct gemm_sizes tiling_piece_sizes(const struct gemm *g, const struct tiling *t,
                                     const struct gemm_sizes *call) {
    struct gemm_sizes piece = gemm_sizes_of(&t->piece);
    int64_t vector = tiling_vector(g);
    if (t->staggers) {
        piece.n = t->freedom & FREE_N ? set_columns(t, call->n) : piece.n;
        return piece;
    }
    if (t->freedom & FREE_M)
        piece.m = piece_length(call->m, t->rows, vector);
    if (t->freedom & FREE_N)
        piece.n = piece_length(call->n, t->columns, g->tb == TRANSPOSE_N ? 1 : vector);
    piece.k = t->pads_depth ? formula_round_up(call->k, formula_of(vector))
                            : formula_subtract(call->k, formula_of(g->k - t->piece.k));
    piece.batch = call->batch;
    if (!t->packs_a)
        piece.lda = call->lda, piece.stride_a = call->stride_a;
    if (!t->packs_b)
        piece.ldb = call->ldb, piece.stride_b = call->stride_b;
    if (!t->finishes)
        piece.ldc = call->ldc, piece.stride_c = call->stride_c;
    return piece;
}

struct gemm tiling_piece_in(const struct gemm *g, const struct tiling *t, const struct gemm *call) {
    struct gemm_sizes sizes = gemm_sizes_of(call), s = tiling_piece_sizes(g, t, &sizes);
    struct gemm piece = t->piece;
    piece.m = s.m.value, piece.n = s.n.value, piece.k = s.k.value, piece.batch = s.batch.value;
    piece.lda = s.lda.value, piece.ldb = s.ldb.value, piece.ldc = s.ldc.value;
    piece.stride_a = s.stride_a.value, piece.stride_b = s.stride_b.value;
    piece.stride_c = s.stride_c.value;
    return piece;
}
