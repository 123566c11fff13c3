/* The steps of realign, followed on the host, give the product; and what has no recipe says why. */
#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "operations/gemm/realign/panel_arguments.h"
#include "operations/gemm/realign/panel_steps.h"
#include "tests/unit/checks.h"

enum { SLOT_WORKSPACE = MAX_TENSORS, FIRST_NUMBER = 7 };
enum { MIB = 1 << 20, VECTOR = PANEL_VECTOR_BYTES / sizeof(float) };

#define WORD "0000000000000000"
#define ALGO WORD WORD WORD WORD WORD WORD WORD WORD
#define RAGGED "gemm m=63 n=4 k=64 types=f16"

static const struct kernel_target h200 = {90, 132, 2048, 232448, 50 * MIB, MIB};

/* Small whole numbers, so that every order of summing gives the same bits. */
struct memory {
    float *at[SLOT_WORKSPACE + 1];
    int64_t count[SLOT_WORKSPACE + 1];
};

struct address {
    int slot;
    int64_t offset;
};

struct matrices {
    struct address a, b, d;
};

static struct address address_of(struct runtime_argument argument) {
    return (struct address){argument.kind == RUNTIME_WORKSPACE ? SLOT_WORKSPACE : argument.which,
                            argument.value};
}

/* The structure that a kernel takes after its pointers. */
static void read_job(const struct runtime_step *step, void *job, size_t bytes) {
    assert_true((size_t)step->argument_count > FIRST_NUMBER + bytes / sizeof(int64_t));
    int64_t numbers[RUNTIME_MAX_ARGUMENTS] = {0};
    for (int i = FIRST_NUMBER; i < step->argument_count; i++)
        numbers[i - FIRST_NUMBER] = step->arguments[i].value;
    memcpy(job, numbers, bytes);
}

static float *element(const struct memory *memory, struct address base, int64_t index) {
    index += base.offset / (int64_t)sizeof(float);
    if (index < 0 || index >= memory->count[base.slot])
        fail_msg("element %" PRId64 " is outside slot %d", index, base.slot);
    return memory->at[base.slot] + index;
}

struct place {
    int64_t row, column, batch;
};

static struct place place_number(int64_t i, int64_t rows, int64_t columns) {
    return (struct place){i % rows, i / rows % columns, i / rows / columns};
}

static int64_t index_of(struct place at, int64_t ld, int64_t stride) {
    return at.row + at.column * ld + at.batch * stride;
}

/* Alpha times the terms from `first` on. */
static float product(const struct memory *memory, const struct gemm *g,
                     const struct matrices *operands, struct place at, int64_t first) {
    float sum = 0;
    for (int64_t k = first; k < g->k; k++) {
        struct place a = {g->ta ? k : at.row, g->ta ? at.row : k, at.batch},
                     b = {g->tb ? at.column : k, g->tb ? k : at.column, at.batch};
        sum += *element(memory, operands->a, index_of(a, g->lda, g->stride_a)) *
               *element(memory, operands->b, index_of(b, g->ldb, g->stride_b));
    }
    return (float)g->alpha * sum;
}

static void store(const struct memory *memory, const struct gemm *g, struct address d,
                  struct place at, float value) {
    float *to = element(memory, d, index_of(at, g->ldc, g->stride_c));
    value += g->beta != 0 ? (float)g->beta * *to : 0;
    *to = value + (g->epilogue ? *element(memory, (struct address){GEMM_BIAS}, at.row) : 0);
}

static void multiply(const struct memory *memory, const struct gemm *g,
                     const struct matrices *step) {
    for (int64_t i = 0; i < g->m * g->n * g->batch; i++) {
        struct place at = place_number(i, g->m, g->n);
        store(memory, g, step->d, at, product(memory, g, step, at, 0));
    }
}

static const struct matrices in_place = {{GEMM_A}, {GEMM_B}, {GEMM_D}};

static void assert_grid_covers(const struct runtime_step *step, struct panel_grid grid,
                               int64_t length, int64_t runs, int64_t batch) {
    assert_int_equal(grid.runs, runs);
    assert_true((grid.segments * PANEL_UNROLL * VECTOR << grid.lane_bits) >= length);
    assert_int_equal(step->geometry.grid[0] % grid.segments, 0);
    assert_true(step->geometry.grid[0] / grid.segments *
                    (step->geometry.block[0] >> grid.lane_bits) >=
                runs * batch);
}

static void pack(const struct memory *memory, const struct gemm *g,
                 const struct runtime_step *step) {
    struct pack_arguments job;
    read_job(step, &job, sizeof job);
    assert_grid_covers(step, job.grid, job.length, job.runs, g->batch);
    struct address from = {job.from_b ? GEMM_B : GEMM_A, job.from_offset},
                   to = {SLOT_WORKSPACE, job.to_offset};
    for (int64_t i = 0; i < job.length * job.runs * g->batch; i++) {
        struct place at = place_number(i, job.length, job.runs);
        *element(memory, to, index_of(at, job.to_ld, job.to_stride)) =
            at.row < job.real_length && at.column < job.real_runs
                ? *element(memory, from, index_of(at, job.from_ld, job.from_stride))
                : 0;
    }
}

static void finish(const struct memory *memory, const struct gemm *g,
                   const struct runtime_step *step) {
    struct finish_arguments job;
    read_job(step, &job, sizeof job);
    assert_false(job.in_place);
    assert_grid_covers(step, job.grid, job.rows, job.columns, g->batch);
    struct address products = {SLOT_WORKSPACE, job.offset};
    for (int64_t i = 0; i < job.rows * job.columns * g->batch; i++) {
        struct place from = place_number(i, job.rows, job.columns),
                     at = {job.first_row + from.row, job.first_column + from.column, from.batch};
        store(memory, g, in_place.d, at,
              *element(memory, products, index_of(from, job.ld, job.stride)) +
                  product(memory, g, &in_place, at, job.tail_start));
    }
}

static void edges(const struct memory *memory, const struct gemm *g,
                  const struct runtime_step *step) {
    struct edge_arguments job;
    read_job(step, &job, sizeof job);
    assert_true((int64_t)step->geometry.grid[0] * EDGE_WARPS >=
                ceil_div(g->m - job.body_rows, EDGE_ROWS) *
                    ceil_div(job.set_columns, EDGE_COLUMNS) * job.period);
    for (int64_t i = 0; i < g->m * job.set_columns * job.period; i++) {
        struct place at = {i % g->m, job.first_column + i / g->m};
        int64_t top = job.first_row + i / g->m % job.period * job.step;
        assert_true(at.column < g->n && top + job.body_rows <= g->m);
        if (at.row < top || at.row >= top + job.body_rows)
            store(memory, g, in_place.d, at, product(memory, g, &in_place, at, 0));
    }
}

static struct gemm piece_of(const struct gemm *g, const struct runtime_matmul *p) {
    assert_int_equal((p->lda | p->ldb | p->ldc | p->stride_a | p->stride_b | p->stride_c) % VECTOR,
                     0);
    return (struct gemm){
        p->m,        p->n,        p->k,        p->batch,          p->lda,  p->ldb,      p->ldc,
        p->stride_a, p->stride_b, p->stride_c, .alpha = p->alpha, p->beta, .ta = g->ta, g->tb};
}

static void follow(const struct memory *memory, const struct gemm *g, const struct recipe *recipe,
                   const struct runtime_step *step) {
    struct memory reach = *memory;
    reach.count[GEMM_D] = step->spares_result ? 0 : reach.count[GEMM_D];
    if (step->kernel == RUNTIME_MATMUL) {
        struct matrices at = {address_of(step->arguments[RUNTIME_A]),
                              address_of(step->arguments[RUNTIME_B]),
                              address_of(step->arguments[RUNTIME_D])};
        assert_int_equal((at.a.offset | at.b.offset | at.d.offset) % PANEL_VECTOR_BYTES, 0);
        struct gemm piece = piece_of(g, &recipe->plain.matmul);
        multiply(&reach, &piece, &at);
    } else if (strcmp(recipe->kernels[step->kernel].text, "realign_pack") == 0) {
        pack(&reach, g, step);
    } else if (strcmp(recipe->kernels[step->kernel].text, "gemm_edges") == 0) {
        edges(&reach, g, step);
    } else {
        assert_string_equal(recipe->kernels[step->kernel].text, "gemm_finish");
        finish(&reach, g, step);
    }
}

static int64_t span_of(const struct gemm *g, enum gemm_tensor tensor) {
    struct gemm_storage s = gemm_storage_of(g, tensor);
    return index_of((struct place){s.rows, s.columns - 1, g->batch - 1}, s.ld, s.stride);
}

/* The workspace starts as NaNs, which spoil any result that they reach. */
static struct memory memory_new(const struct gemm *g, int64_t workspace_bytes) {
    struct random random = {1};
    struct memory memory = {.count = {[GEMM_A] = span_of(g, GEMM_A),
                                      [GEMM_B] = span_of(g, GEMM_B),
                                      [GEMM_D] = span_of(g, GEMM_D),
                                      [GEMM_BIAS] = g->m,
                                      [SLOT_WORKSPACE] = workspace_bytes / (int64_t)sizeof(float)}};
    for (int slot = 0; slot <= SLOT_WORKSPACE; slot++) {
        memory.at[slot] = xcalloc((size_t)memory.count[slot] + 1, sizeof(float));
        for (int64_t i = 0; i < memory.count[slot]; i++)
            memory.at[slot][i] =
                slot == SLOT_WORKSPACE ? NAN : (float)random_below(&random, 17) - 8;
    }
    return memory;
}

/* Follows the tiling, which is for the largest problem, on the other. Says whether that had a
 * recipe.
 */
static bool check_steps(const struct problem *problem, const struct problem *largest,
                        const struct tiling *tiling) {
    SCOPED_PTR char *capacity = capacity_between(problem, largest);
    SCOPED_PTR char *name = xasprintf("realign:%salgo=1%s", tiling_prefix(tiling).text, capacity);
    SCOPED_PTR char *line = problem_text(problem, PROBLEM_BRIEF);
    SCOPED(recipe) recipe = {0};
    struct error error;
    if (!recipe_make(&(struct recipe_order){problem, h200, name, ALGO}, &recipe, &error)) {
        assert_succeeds(*capacity, &error);
        return false;
    }
    struct gemm call = gemm_column_major(gemm_of(problem)), *g = &call;
    struct memory found = memory_new(g, recipe.plain.workspace_bytes), wanted = memory_new(g, 0);
    for (size_t i = 0; i < recipe.steps.count; i++)
        follow(&found, g, &recipe, &recipe.steps.items[i]);
    multiply(&wanted, g, &in_place);
    for (int slot = 0; slot <= SLOT_WORKSPACE; slot++) {
        for (int64_t i = 0; i < wanted.count[slot]; i++)
            if (found.at[slot][i] != wanted.at[slot][i])
                fail_msg("%s, %s: element %" PRId64 " of slot %d is %g, not %g", line, name, i,
                         slot, found.at[slot][i], wanted.at[slot][i]);
        free(found.at[slot]);
        free(wanted.at[slot]);
    }
    return true;
}

static int64_t up_to(struct random *random, int64_t most) {
    return 1 + (int64_t)random_below(random, (size_t)most);
}

static char *random_gemm(struct random *random) {
    static const char *const extras[] = {"ta=t",       "tb=t",   "order=row", "batch=3",
                                         "alpha=-0.5", "beta=2", "align=4",   "epilogue=bias"};
    struct strbuf line = {0};
    strbuf_add(&line, "gemm types=f32");
    for (const char *key = "mnk"; *key; key++) {
        int64_t size = up_to(random, 24);
        strbuf_printf(&line, " %c=%" PRId64, *key,
                      round_up(size, random_below(random, 2) ? 1 : VECTOR));
    }
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (random_below(random, 3) == 0)
            strbuf_printf(&line, " %s", extras[i]);
    for (const char *key = "abc"; *key; key++)
        if (random_below(random, 2))
            strbuf_printf(&line, " ld%c=%d", *key, random_below(random, 2) ? 28 : 27);
    return strbuf_take(&line);
}

/* Some of its extents are smaller, half of them by whole vectors. The steps that were tight follow.
 */
static struct problem smaller(const char *line, struct random *random) {
    struct problem problem = parsed(line);
    struct gemm *g = gemm_to_edit(&problem);
    int64_t *extents[] = {&g->m, &g->n, &g->k, &g->batch};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        int64_t less = up_to(random, *extents[i]) - 1;
        if (random_below(random, 2))
            *extents[i] -= random_below(random, 2) ? less : less / VECTOR * VECTOR;
    }
    g->lda = strstr(line, "lda") ? g->lda : FIELD_AUTO;
    g->ldb = strstr(line, "ldb") ? g->ldb : FIELD_AUTO;
    g->ldc = strstr(line, "ldc") ? g->ldc : FIELD_AUTO;
    g->stride_a = g->stride_b = g->stride_c = FIELD_AUTO;
    assert_succeeds(gemm_operation.complete(&problem, &error), &error);
    return problem;
}

TEST(realign_gives_the_product_and_writes_nothing_else) {
    enum { CASES = 3000 };
    struct random random = {1};
    int followed = 0, unfinished = 0, padded = 0, with_tail = 0, ranged = 0;
    for (int i = 0; i < CASES; i++) {
        char *line = random_gemm(&random);
        struct problem problem = parsed(line);
        struct gemm g = gemm_column_major(gemm_of(&problem));
        struct tiling tiling = {round_up(up_to(&random, g.m), VECTOR)};
        tiling.columns = round_up(up_to(&random, g.n), g.tb ? VECTOR : 1);
        tiling.pads_depth = random_below(&random, 3) == 0;
        struct error error;
        if (tiling_applies(&g, &error) && tiling_complete(&g, MIB, &tiling, &error)) {
            struct problem less = smaller(line, &random);
            followed += check_steps(&problem, &problem, &tiling);
            ranged += check_steps(&less, &problem, &tiling);
            unfinished += !tiling.finishes;
            padded += tiling.piece.k > g.k;
            with_tail += tiling.piece.k < g.k;
        }
        free(line);
    }
    assert_true(followed > CASES / 2 && ranged > CASES / 3);
    assert_true(unfinished > 50 && padded > 50 && with_tail > 50);
}

TEST(staggered_pieces_and_their_edges_give_the_product) {
    enum { CASES = 1500 };
    struct random random = {1};
    int followed = 0, by_period[VECTOR + 1] = {0}, shifted = 0, ranged = 0;
    for (int i = 0; i < CASES; i++) {
        int64_t m = up_to(&random, 60), n = up_to(&random, 24), ldc = m + up_to(&random, 4) - 1;
        char *line = xasprintf("gemm types=f32 ta=t m=%" PRId64 " n=%" PRId64
                               " k=8 ldb=12 ldc=%" PRId64 " alpha=-0.5",
                               m, n, ldc);
        struct problem problem = parsed(line);
        struct gemm g = *gemm_of(&problem);
        struct tiling tiling = {round_up(up_to(&random, m), VECTOR), up_to(&random, n),
                                .staggers = true};
        struct error error;
        if (tiling_applies(&g, &error) && tiling_complete(&g, 0, &tiling, &error)) {
            struct problem less = problem;
            gemm_to_edit(&less)->n = up_to(&random, n);
            followed += check_steps(&problem, &problem, &tiling);
            ranged += gemm_of(&less)->n < n && check_steps(&less, &problem, &tiling);
            by_period[tiling.stagger.period]++;
            shifted += n % tiling.stagger.period != 0;
        }
        free(line);
    }
    assert_true(followed > CASES / 5 && shifted > 30 && ranged > CASES / 10);
    assert_true(by_period[1] > 30 && by_period[2] > 30 && by_period[VECTOR] > 30);
}

static void assert_refused(const char *line, struct recipe_order order, const char *reason) {
    struct problem problem = parsed(line);
    struct recipe recipe;
    struct error error;
    order.problem = &problem;
    order.target = order.target.arch ? order.target : h200;
    assert_false(recipe_make(&order, &recipe, &error));
    assert_contains(error.text, reason);
    assert_true(!recipe.source && !recipe.folder && !recipe.steps.count &&
                !runtime_has_matmul(&recipe.plain));
}

TEST(what_has_no_recipe_gives_the_reason) {
    static const struct {
        const char *line;
        struct recipe_order order;
        const char *reason;
    } cases[] = {
        {RAGGED, {.candidate = "nothing:default"}, "no kernel file called nothing"},
        {RAGGED, {.candidate = ""}, "no kernel file called"},
        {"reduce shape=4x4 axes=1", {.candidate = "cublaslt:algo=1", ALGO}, "no kernel file"},
        {RAGGED, {.candidate = "cublaslt:algo=1"}, "do not hold its cuBLASLt algorithm"},
        {RAGGED, {.candidate = "cublaslt:algo=1", WORD}, "do not hold its cuBLASLt algorithm"},
        {RAGGED, {.candidate = "cublaslt:algo=1", ALGO, .workspace_bytes = -1}, "its workspace"},
        {RAGGED,
         {.candidate = "cublaslt:algo=1", ALGO, .workspace_bytes = 2 * MIB},
         "its workspace"},
        {RAGGED, {.candidate = "realign:algo=1", ALGO}, "starts rows=NUMBER"},
        {RAGGED, {.candidate = "realign:rows=-8,columns=4,algo=1", ALGO}, "multiple of 8"},
        {RAGGED, {.candidate = "realign:rows=64,columns=4,algo=1"}, "do not hold its cuBLASLt"},
        {"gemm m=64 n=4 k=64",
         {.candidate = "realign:rows=64,columns=4,", ALGO},
         "already aligned"},
        {RAGGED, {.target = {90}, "skinny:default"}, "do not give the GPU's limits"},
        {"gemm m=64 n=64 k=64", {.candidate = "skinny:default"}, "m or n must be at most"},
        {RAGGED, {.candidate = "skinny:warps=3"}, "warps"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].line, cases[i].order, cases[i].reason);
}

TEST(a_direct_algorithm_takes_the_sizes_of_the_call) {
    struct problem problem = parsed("gemm m=16 n=64 k=32 ta=t order=row");
    struct capacity capacity;
    struct error error;
    assert_true(capacity_parse(":m=..16,lda=..16", &problem, &capacity, &error));
    struct recipe_order order = {&problem, h200, "cublaslt:algo=1", ALGO, .capacity = &capacity};
    SCOPED(recipe) recipe = {0};
    struct runtime_matmul g;
    assert_true(recipe_make(&order, &recipe, &error));
    assert_true(runtime_resolve_matmul(&recipe.plain, (int64_t[]){5, 6}, &g));
    assert_true(g.m == 64 && g.n == 5 && g.k == 32 && g.lda == 64 && g.ldb == 6 && g.ldc == 64);
    order.candidate = "cublaslt:default";
    assert_refused("gemm m=16 n=64 k=32 ta=t order=row", order, "made for one size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(realign_gives_the_product_and_writes_nothing_else),
        cmocka_unit_test(staggered_pieces_and_their_edges_give_the_product),
        cmocka_unit_test(a_direct_algorithm_takes_the_sizes_of_the_call),
        cmocka_unit_test(what_has_no_recipe_gives_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
