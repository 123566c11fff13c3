#include "operations/gemm/realign/tiling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/integer.h"
#include "base/text.h"
#include "operations/gemm/realign/panel_arguments.h"

enum {
    VECTOR_BYTES = PANEL_VECTOR_BYTES,
    LINE_BYTES = 128,  /* columns of a panel start on a cache line */
    MOST_PIECES = 512, /* along one side, and in all if sizes vary */
    MOST_PIECES_IN_ALL = 1 << 16,
    MOST_TILINGS = 12,  /* that copy */
    TILE_COLUMNS = 128, /* of a typical library kernel */
};
#define LAUNCH_COST_BYTES 12e6 /* what a GPU moves in the time that a launch wastes */
#define TERM_COST_BYTES 0.25   /* and in the time of a product without tensor cores */
#define CACHED_BYTES 26e6      /* the most that a kernel can read again from L2 */

int64_t tiling_vector(const struct gemm *g) {
    return VECTOR_BYTES / dtype_bytes(gemm_types_of(g).a);
}

static bool is_aligned(const struct gemm *g, enum gemm_tensor tensor) {
    return gemm_alignment(g, tensor) >= VECTOR_BYTES;
}

bool tiling_runs_along_depth(const struct gemm *g) {
    return g->ta != TRANSPOSE_N || g->tb == TRANSPOSE_N;
}

static bool has_ragged_depth(const struct gemm *g) {
    return g->k % tiling_vector(g) && tiling_runs_along_depth(g);
}

static bool needs_packing(const struct gemm *g, enum gemm_tensor tensor) {
    bool ragged = tensor == GEMM_A ? g->ta == TRANSPOSE_N && g->m % tiling_vector(g)
                                   : g->tb != TRANSPOSE_N && g->n % tiling_vector(g);
    return ragged || !is_aligned(g, tensor);
}

static bool result_is_aligned(const struct gemm *g) {
    return is_aligned(g, GEMM_D) && g->m * dtype_bytes(gemm_types_of(g).d) % VECTOR_BYTES == 0;
}

bool tiling_applies(const struct gemm *g, struct error *error) {
    struct gemm_types types = gemm_types_of(g);
    if (types.is_complex || dtype_is_fp8(types.a))
        return error_set(error, "it takes no complex or fp8 types");
    return needs_packing(g, GEMM_A) || needs_packing(g, GEMM_B) || !result_is_aligned(g) ||
           has_ragged_depth(g) || error_set(error, "the operands are already aligned");
}

/* Gives a matrix of `runs` runs of `length` elements a place in the workspace. */
static int64_t place_panel(int64_t *used, int64_t length, int64_t runs, int64_t batch, int dtype,
                           int64_t *ld, int64_t *stride) {
    int64_t at = *used, bytes = dtype_bytes(dtype);
    *ld = round_up(length * bytes, length * bytes < 2 * LINE_BYTES ? VECTOR_BYTES : LINE_BYTES) /
          bytes;
    int64_t whole = saturating_mul(*ld, runs);
    *stride = batch > 1 ? whole : 0;
    /* Reading whole vectors of a panel may run on past its last element. */
    *used =
        round_up(LESSER(saturating_add(at + 4 * VECTOR_BYTES, saturating_mul(whole, batch * bytes)),
                        INT64_C(1) << 60),
                 256);
    return at;
}

static void place_panels(struct tiling *t) {
    struct gemm *p = &t->piece;
    struct gemm_types types = gemm_types_of(p);
    bool a_plain = p->ta == TRANSPOSE_N, b_plain = p->tb == TRANSPOSE_N;
    t->library_at = 0;
    if (t->packs_a)
        t->a_at = place_panel(&t->library_at, a_plain ? p->m : p->k, a_plain ? p->k : p->m,
                              p->batch, types.a, &p->lda, &p->stride_a);
    if (t->packs_b)
        t->b_at = place_panel(&t->library_at, b_plain ? p->k : p->n, b_plain ? p->n : p->k,
                              p->batch, types.b, &p->ldb, &p->stride_b);
    if (t->finishes)
        t->products_at =
            place_panel(&t->library_at, p->m, p->n, p->batch, types.d, &p->ldc, &p->stride_c);
}

/* Of one piece of one matrix in the batch. */
struct piece_bytes {
    double a, b, d;
};

static struct piece_bytes bytes_of_piece(const struct gemm *g, const struct tiling *t) {
    struct gemm_types types = gemm_types_of(&t->piece);
    return (struct piece_bytes){(double)t->rows * (double)g->k * dtype_bytes(types.a),
                                (double)t->columns * (double)g->k * dtype_bytes(types.b),
                                (double)t->rows * (double)t->columns * dtype_bytes(types.d)};
}

static double estimate_cost(const struct gemm *g, const struct tiling *t) {
    struct piece_bytes bytes = bytes_of_piece(g, t);
    double down = (double)ceil_div(g->m, t->rows), across = (double)ceil_div(g->n, t->columns);
    double batch = (double)g->batch;
    /* Rows are the outer loop, so A is copied once, and B again for each row of pieces. */
    double a_copies = t->packs_a ? down : 0, b_copies = !t->packs_b  ? 0
                                                        : across > 1 ? down * across
                                                                     : 1;
    double piece = batch * (bytes.a + bytes.b + bytes.d * (t->finishes ? 2 : 1)) +
                   LAUNCH_COST_BYTES * (1 + t->finishes);
    return down * across * piece + a_copies * (batch * bytes.a + LAUNCH_COST_BYTES) +
           b_copies * (batch * bytes.b + LAUNCH_COST_BYTES);
}

/* Each set of columns reads all of the piece's A: from L2 at half the price, if it fits there. */
static double estimate_staggered_cost(const struct gemm *g, const struct tiling *t) {
    struct piece_bytes bytes = bytes_of_piece(g, t);
    double down = (double)ceil_div(t->stagger.body_rows, t->rows),
           across = (double)ceil_div(g->n, t->columns);
    int64_t more_reads = t->piece.batch * ceil_div(t->piece.n, TILE_COLUMNS) -
                         ceil_div(t->columns, TILE_COLUMNS) +
                         (bytes.a > CACHED_BYTES ? t->piece.batch - 1 : 0);
    double edges = (double)(g->m - t->stagger.body_rows) * (double)t->columns * (double)g->k;
    return across * (down * (bytes.a * (1 + (double)more_reads / 2) + bytes.b + bytes.d +
                             LAUNCH_COST_BYTES) +
                     edges * TERM_COST_BYTES + LAUNCH_COST_BYTES);
}

static bool complete_staggered(const struct gemm *g, struct tiling *t, struct error *error) {
    struct stagger stagger;
    if (t->freedom & ~(unsigned)FREE_N)
        return error_set(error, "with stagger=1 only the number of columns can vary");
    if (!stagger_plan(g, t->freedom, &stagger, error))
        return false;
    if (t->pads_depth || t->rows > stagger.body_rows || t->columns > g->n ||
        t->columns % stagger.period)
        return error_set(error,
                         "with stagger=1 there is no pad, rows is at most %" PRId64
                         ", and columns a multiple of %" PRId64,
                         stagger.body_rows, stagger.period);
    *t = (struct tiling){t->rows,
                         t->columns,
                         .staggers = true,
                         t->freedom,
                         stagger_piece(g, &stagger, t->rows, t->columns),
                         stagger};
    t->cost = estimate_staggered_cost(g, t);
    return true;
}

bool tiling_complete(const struct gemm *g, int64_t workspace_bytes, struct tiling *t,
                     struct error *error) {
    int64_t vector = tiling_vector(g), column_multiple = g->tb == TRANSPOSE_N ? 1 : vector;
    if (t->rows < 1 || t->rows % vector || t->rows > round_up(g->m, vector) || t->columns < 1 ||
        t->columns % column_multiple || t->columns > round_up(g->n, column_multiple))
        return error_set(
            error, "rows must be a multiple of %d and columns of %d, neither beyond the problem's",
            (int)vector, (int)column_multiple);
    int most_pieces = t->freedom ? MOST_PIECES : MOST_PIECES_IN_ALL;
    if (ceil_div(g->m, t->rows) * ceil_div(g->n, t->columns) > most_pieces)
        return error_set(error, "that makes more than %d pieces", most_pieces);
    if (t->staggers)
        return complete_staggered(g, t, error);
    bool has_tail = has_ragged_depth(g) && !t->pads_depth;
    if (t->pads_depth ? !has_ragged_depth(g)
                      : has_tail && (g->k < vector || g->types == TYPES_F16_ACC16))
        return error_set(error, t->pads_depth ? "k needs no padding" : "this k needs pad=1");
    /* Whether a piece reaches past the last row or column, or repeats another's, in some call. */
    bool overhangs_m = t->rows > g->m || (t->freedom & FREE_M && g->m % vector);
    bool overhangs_n = t->columns > g->n || (t->freedom & FREE_N && g->n % column_multiple);
    bool repeats = g->m % t->rows || (t->freedom & FREE_M && t->rows < g->m) || g->n % t->columns ||
                   (t->freedom & FREE_N && t->columns < g->n);
    t->packs_a = needs_packing(g, GEMM_A) || overhangs_m || t->pads_depth;
    t->packs_b = needs_packing(g, GEMM_B) || t->pads_depth;
    t->finishes = !result_is_aligned(g) || has_tail || g->epilogue || overhangs_m || overhangs_n ||
                  (repeats && g->beta != 0);
    bool narrow = g->types == TYPES_F16 || g->types == TYPES_BF16;
    bool adds_later = t->finishes && (g->beta != 0 || g->epilogue & EPILOGUE_BIAS);
    t->wide = narrow && (has_tail || (adds_later && g->math != MATH_DEFAULT));
    t->rounds_early = narrow && adds_later && !t->wide;

    struct gemm *piece = &t->piece;
    *piece = *g;
    piece->m = t->rows;
    piece->n = t->columns;
    piece->k = t->pads_depth ? round_up(g->k, vector) : has_tail ? g->k / vector * vector : g->k;
    piece->align = VECTOR_BYTES;
    piece->epilogue = 0;
    piece->beta = t->finishes ? 0 : g->beta;
    if (t->wide)
        piece->types = g->types == TYPES_F16 ? TYPES_F16_F32 : TYPES_BF16_F32;
    place_panels(t);
    t->cost = estimate_cost(g, t);
    return t->library_at <= workspace_bytes ||
           error_set(error, "its panels need more workspace than --workspace allows");
}

struct tiling_prefix tiling_prefix(const struct tiling *tiling) {
    struct tiling_prefix prefix;
    TEXT_FORMAT(prefix.text, "rows=%" PRId64 ",columns=%" PRId64 ",%s", tiling->rows,
                tiling->columns,
                tiling->pads_depth ? "pad=1,"
                : tiling->staggers ? "stagger=1,"
                                   : "");
    return prefix;
}

static bool take_number(const char **text, const char *key, int64_t *value) {
    char *end;
    if (!text_starts_with(*text, key))
        return false;
    *value = strtoll(*text + strlen(key), &end, 10);
    *text = end + (*end == ',');
    return *end == ',';
}

bool tiling_parse(const char **text, const struct gemm *g, unsigned freedom,
                  int64_t workspace_bytes, struct tiling *tiling, struct error *error) {
    int64_t pads = 0, staggers = 0;
    *tiling = (struct tiling){.freedom = freedom};
    if (!take_number(text, "rows=", &tiling->rows) ||
        !take_number(text, "columns=", &tiling->columns))
        return error_set(
            error,
            "a configuration starts rows=NUMBER,columns=NUMBER, and goes on as cuBLASLt's do");
    tiling->pads_depth = take_number(text, "pad=", &pads) && pads;
    tiling->staggers = take_number(text, "stagger=", &staggers) && staggers;
    return tiling_complete(g, workspace_bytes, tiling, error);
}

/* Pieces of a size that the library's tiles divide, unless there is only one. */
static int64_t piece_size(int64_t extent, int64_t pieces, int64_t multiple) {
    int64_t size = ceil_div(extent, pieces);
    return round_up(size, pieces > 1 && size >= 2048  ? 256
                          : pieces > 1 && size >= 256 ? 64
                                                      : multiple);
}

static int by_cost(const void *left, const void *right) {
    const struct tiling *a = left, *b = right;
    return a->cost != b->cost ? ORDER_OF(a->cost, b->cost)
                              : (a->rows < b->rows) - (a->rows > b->rows);
}

/* For one height of piece, the widest pieces that fit, and the next two widths. */
static void add_tilings(const struct gemm *g, int64_t workspace_bytes, struct tiling tiling,
                        struct tilings *tilings) {
    struct error ignored;
    int found = 0;
    for (int64_t across = 1, before = 0; across <= MOST_PIECES && found < 3;
         across++, before = tiling.columns) {
        tiling.columns = piece_size(g->n, across, g->tb == TRANSPOSE_N ? 1 : tiling_vector(g));
        if (tiling.columns != before && tiling_complete(g, workspace_bytes, &tiling, &ignored)) {
            VEC_PUSH(tilings, tiling);
            found++;
        }
    }
}

static void keep_cheapest(struct tilings *tilings, size_t most) {
    VEC_SORT(tilings, by_cost);
    tilings->count = LESSER(tilings->count, most);
}

/* Pieces as wide as can be, and of heights about a factor of two apart. */
static void add_staggered(const struct gemm *g, unsigned freedom, struct tilings *tilings) {
    struct stagger stagger;
    struct error ignored;
    if (!stagger_plan(g, freedom, &stagger, &ignored))
        return;
    /* Most n of a range are ragged and take two pieces, so its largest is timed in that way too. */
    bool is_ragged = g->n % stagger.period || (freedom && stagger.period > 1);
    int64_t columns = round_up(ceil_div(g->n, is_ragged ? 2 : 1), stagger.period);
    double a_bytes = (double)stagger.body_rows * (double)g->k * dtype_bytes(gemm_types_of(g).a);
    int64_t cached = (int64_t)fmin(ceil(a_bytes / CACHED_BYTES), MOST_PIECES);
    const int64_t pieces[] = {1, cached, 2 * cached, 4 * cached};
    int64_t rows_before = INT64_MAX;
    for (size_t i = cached == 1; i < COUNT_OF(pieces); i++) {
        struct tiling tiling = {piece_size(stagger.body_rows, pieces[i], tiling_vector(g)), columns,
                                .staggers = true, freedom};
        if (tiling.rows < rows_before && tiling_complete(g, 0, &tiling, &ignored)) {
            VEC_PUSH(tilings, tiling);
            rows_before = tiling.rows;
        }
    }
}

struct tilings tiling_list(const struct gemm *g, unsigned freedom, int64_t workspace_bytes) {
    struct tilings tilings = {0};
    for (int64_t down = 1, before = 0; down <= MOST_PIECES; down += 1 + down / 16) {
        int64_t rows = piece_size(g->m, down, tiling_vector(g));
        for (int pads = 0; pads <= has_ragged_depth(g) && rows != before; pads++)
            add_tilings(g, workspace_bytes,
                        (struct tiling){rows, .pads_depth = pads, .freedom = freedom}, &tilings);
        before = rows;
    }
    keep_cheapest(&tilings, MOST_TILINGS);
    add_staggered(g, freedom, &tilings);
    keep_cheapest(&tilings, tilings.count);
    return tilings;
}
