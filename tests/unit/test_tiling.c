/* Whatever tiling realign lists for a GEMM is aligned, covers the result and fits. */
#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "operations/gemm/realign/tiling.h"
#include "tests/unit/checks.h"

enum { VECTOR_BYTES = 16, MIB = 1 << 20 };

static char subject[512]; /* the case at hand */

#define CHECK(condition)                                 \
    do {                                                 \
        if (!(condition))                                \
            fail_msg("%s: not %s", subject, #condition); \
    } while (0)
#define PICK(random, ...) \
    ((const char *[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const char *[]){__VA_ARGS__})))]

/* Of any magnitude up to 65536, and aligned about half of the time. */
static int64_t random_size(struct random *random) {
    int64_t size = 1 + (int64_t)random_below(random, (size_t)1 << random_below(random, 17));
    return random_below(random, 2) ? size : round_up(size, 16);
}

static char *random_gemm(struct random *random) {
    struct strbuf line = {0};
    const char *types = PICK(random, "f16", "bf16", "f16-acc16", "bf16-f32", "f32", "f64", "i8");
    strbuf_printf(&line, "gemm types=%s", types);
    for (const char *key = "mnk"; *key; key++)
        strbuf_printf(&line, " %c=%" PRId64, *key, random_size(random));
    strbuf_add(&line, PICK(random, "", " ta=t"));
    strbuf_add(&line, PICK(random, "", " tb=t"));
    strbuf_add(&line, PICK(random, "", " order=row"));
    strbuf_add(&line, PICK(random, "", "", " batch=3"));
    strbuf_add(&line, PICK(random, "", "", " beta=1", " beta=1 math=strict"));
    strbuf_add(&line, PICK(random, "", "", "", " align=8", " lda=65552 ldb=65552 ldc=65552",
                           " ldc=65537"));
    if (strcmp(types, "i8") != 0)
        strbuf_add(&line, PICK(random, "", "", " epilogue=bias+relu"));
    return strbuf_take(&line);
}

/* The last piece is moved back to end at the edge. */
static int64_t tiling_start(int64_t extent, int64_t size, int64_t number) {
    return GREATER(LESSER(number * size, extent - size), 0);
}

/* `step_bytes` is from one index to the next, in each matrix that is used where it lies. */
static void check_side(int64_t extent, int64_t size, int64_t step_bytes, int64_t other_step_bytes) {
    int64_t covered = 0;
    for (int64_t i = 0; i < ceil_div(extent, size); i++) {
        int64_t start = tiling_start(extent, size, i);
        CHECK(start >= 0 && start <= covered && start + size > covered);
        CHECK(start * step_bytes % VECTOR_BYTES == 0);
        CHECK(start * other_step_bytes % VECTOR_BYTES == 0);
        covered = start + size;
    }
    CHECK(covered == GREATER(extent, size));
}

static void check_pieces(const struct gemm *g, const struct tiling *t) {
    const struct gemm *piece = &t->piece;
    int64_t bytes = dtype_bytes(gemm_types_of(g).a);
    int64_t a = t->packs_a ? 0 : bytes, b = t->packs_b ? 0 : bytes;
    int64_t d = t->finishes ? 0 : dtype_bytes(gemm_types_of(g).d);
    check_side(g->m, t->rows, a * (g->ta == TRANSPOSE_N ? 1 : g->lda), d);
    check_side(g->n, t->columns, b * (g->tb == TRANSPOSE_N ? g->ldb : 1), d * g->ldc);
    CHECK(piece->m == t->rows && piece->n == t->columns && piece->batch == g->batch);
    CHECK(gemm_alignment(piece, GEMM_A) >= VECTOR_BYTES);
    CHECK(gemm_alignment(piece, GEMM_B) >= VECTOR_BYTES);
    CHECK(gemm_alignment(piece, GEMM_D) >= VECTOR_BYTES);
    CHECK(g->align >= VECTOR_BYTES || (t->packs_a && t->packs_b && t->finishes));

    /* What reaches beyond the problem must be in a panel, and what is left out is added later. */
    CHECK(piece->k > 0 && llabs(piece->k - g->k) * bytes < VECTOR_BYTES);
    CHECK(t->packs_a || (piece->m <= g->m && piece->k <= g->k));
    CHECK(t->packs_b || (piece->n <= g->n && piece->k <= g->k));
    CHECK(t->finishes || (piece->m <= g->m && piece->n <= g->n && piece->k >= g->k));
    CHECK(t->finishes || !g->epilogue);
    CHECK(!t->rounds_early || g->math == MATH_DEFAULT);
    /* Pieces that overlap must not add the old result twice. */
    CHECK(piece->beta == 0 || (g->m % t->rows == 0 && g->n % t->columns == 0));
}

static void check_staggered(const struct gemm *g, const struct tiling *t) {
    const struct gemm *piece = &t->piece;
    int64_t bytes = dtype_bytes(gemm_types_of(g).d), body_rows = t->stagger.body_rows;
    check_side(body_rows, t->rows, g->lda * dtype_bytes(gemm_types_of(g).a), bytes);
    for (int64_t i = 0; i < ceil_div(g->n, t->columns); i++) {
        int64_t column = tiling_start(g->n, t->columns, i), row = stagger_first_row(g, column);
        CHECK((row + column * g->ldc) * bytes % VECTOR_BYTES == 0);
        CHECK(row + (piece->batch - 1) * t->stagger.step + body_rows <= g->m);
    }
    CHECK(piece->n * piece->batch == t->columns && t->columns <= g->n);
    for (enum gemm_tensor tensor = GEMM_A; tensor <= GEMM_D; tensor++)
        CHECK(gemm_alignment(piece, tensor) >= VECTOR_BYTES);
    CHECK(g->align >= VECTOR_BYTES && g->beta == 0 && !g->epilogue && !t->library_at);
}

struct panel {
    bool used;
    int64_t at, length, runs, ld, stride;
    int dtype;
};

static void check_panels(const struct tiling *t, int64_t workspace_bytes) {
    const struct gemm *p = &t->piece;
    struct gemm_types types = gemm_types_of(p);
    bool ta = p->ta != TRANSPOSE_N, tb = p->tb != TRANSPOSE_N;
    const struct panel panels[] = {
        {t->packs_a, t->a_at, ta ? p->k : p->m, ta ? p->m : p->k, p->lda, p->stride_a, types.a},
        {t->packs_b, t->b_at, tb ? p->n : p->k, tb ? p->k : p->n, p->ldb, p->stride_b, types.b},
        {t->finishes, t->products_at, p->m, p->n, p->ldc, p->stride_c, types.d},
    };
    int64_t end = 0;
    for (const struct panel *panel = panels; panel < panels + COUNT_OF(panels); panel++) {
        if (!panel->used)
            continue;
        CHECK(panel->at >= end && panel->at % 256 == 0);
        CHECK(panel->ld >= panel->length);
        CHECK(p->batch == 1 || panel->stride >= panel->ld * panel->runs);
        end = panel->at + ((p->batch - 1) * panel->stride + panel->ld * panel->runs) *
                              dtype_bytes(panel->dtype);
    }
    CHECK(t->library_at >= end && t->library_at % 256 == 0 && t->library_at <= workspace_bytes);
}

static size_t check_tilings(const char *line, int64_t workspace_bytes) {
    struct problem problem = parsed(line);
    struct gemm g = gemm_column_major(gemm_of(&problem));
    struct error error;
    if (!tiling_applies(&g, &error))
        return 0;
    struct tilings tilings = tiling_list(&g, 0, workspace_bytes);
    size_t count = tilings.count;
    for (size_t i = 0; i < count; i++) {
        const struct tiling *t = &tilings.items[i];
        struct tiling_prefix prefix = tiling_prefix(t);
        TEXT_FORMAT(subject, "%s in %" PRId64 " bytes, %s", line, workspace_bytes, prefix.text);
        (t->staggers ? check_staggered : check_pieces)(&g, t);
        check_panels(t, workspace_bytes);
        CHECK(i == 0 || t[-1].cost <= t->cost);
        const char *saved = prefix.text;
        struct tiling again;
        CHECK(tiling_parse(&saved, &g, 0, workspace_bytes, &again, &error) && !*saved);
        CHECK(again.cost == t->cost && again.library_at == t->library_at);
    }
    VEC_FREE(&tilings);
    return count;
}

TEST(random_gemms_are_cut_soundly) {
    enum { CASES = 600 };
    struct random random = {1};
    int served = 0;
    for (int i = 0; i < CASES; i++) {
        char *line = random_gemm(&random);
        served += check_tilings(line, (int64_t)MIB / 16 << random_below(&random, 12)) > 0;
        free(line);
    }
    assert_true(served > CASES / 2);
}

TEST(a_result_far_larger_than_the_workspace_is_served) {
    const char *line = "gemm m=50257 n=8192 k=768 ta=t types=bf16";
    assert_true(check_tilings(line, 32 * MIB) > 0);
    assert_int_equal(check_tilings("gemm m=50257 n=8192 k=768 types=bf16", 0), 0);
}

TEST(a_result_that_alone_is_not_aligned_needs_no_workspace) {
    struct random random = {1};
    for (int i = 0; i < 300; i++) {
        char *line =
            xasprintf("gemm ta=t m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " types=%s",
                      101 + 2 * random_size(&random), 8 + random_size(&random),
                      16 * random_size(&random), PICK(&random, "bf16", "f16-f32", "f64", "i8"));
        assert_true(check_tilings(line, 0) > 0);
        free(line);
    }
}

TEST(refusals_give_the_reason) {
    static const struct {
        const char *line;
        struct tiling tiling;
        const char *reason;
    } cases[] = {
        {"gemm m=64 n=63 k=64 types=f16", {64, 63}, "already aligned"},
        {"gemm m=63 n=64 k=64 types=c32", {64, 64}, "no complex"},
        {"gemm m=63 n=64 k=64 types=f16", {60, 64}, "multiple of 8"},
        {"gemm m=63 n=64 k=64 types=f16", {0, 64}, "multiple of 8"},
        {"gemm m=63 n=64 k=64 types=f16", {64, 65}, "beyond the problem's"},
        {"gemm m=63 n=64 k=64 types=f16", {64, 64, true}, "needs no padding"},
        {"gemm m=64 n=64 k=3 types=f16", {64, 64}, "needs pad=1"},
        {"gemm m=4095 n=4096 k=64 types=f16", {4096, 4096}, "more workspace"},
        {"gemm m=255 n=64 k=64 types=f16", {64, 64, .staggers = true}, "run along k"},
        {"gemm m=255 n=64 k=64 types=f16 ta=t beta=1",
         {64, 64, .staggers = true},
         "no batch, beta"},
        {"gemm m=255 n=7 k=64 types=f16 ta=t", {64, 7, .staggers = true}, "too small"},
        {"gemm m=255 n=64 k=64 types=f16 ta=t", {256, 64, .staggers = true}, "at most 248"},
        {"gemm m=255 n=64 k=64 types=f16 ta=t", {64, 60, .staggers = true}, "a multiple of 8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problem problem = parsed(cases[i].line);
        struct gemm g = *gemm_of(&problem);
        struct tiling tiling = cases[i].tiling;
        struct error error;
        assert_false(tiling_applies(&g, &error) && tiling_complete(&g, MIB, &tiling, &error));
        assert_contains(error.text, cases[i].reason);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_gemms_are_cut_soundly),
        cmocka_unit_test(a_result_far_larger_than_the_workspace_is_served),
        cmocka_unit_test(a_result_that_alone_is_not_aligned_needs_no_workspace),
        cmocka_unit_test(refusals_give_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
