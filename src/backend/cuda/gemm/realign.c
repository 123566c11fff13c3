/* For operands that are not aligned: copies them to aligned panels in the workspace, runs one of
 * cuBLASLt's fast kernels on those, and copies the products back. See tiling.h. */
#include <inttypes.h>

#include "backend/cuda/gemm/lt_search.h"
#include "backend/cuda/gemm/panels.h"
#include "backend/cuda/gemm/providers.h"
#include "backend/cuda/gemm/tiling.h"
#include "base/integer.h"

/* A tiling, and the library's side of it. */
struct route {
    struct tiling tiling;
    char prefix[80]; /* "rows=12800,columns=1024," */
    struct lt_matmul matmul;
    struct lt_search search;
};

struct realign {
    const struct bench *bench;
    struct gemm g;
    struct panels panels;
    struct tilings tilings;
    struct routes VEC_OF(struct route *) routes;
};

struct realign_plan {
    const struct route *route;
    struct lt_kernel kernel;
};

static void *open_realign(const struct provider *provider, const struct bench *bench,
                          struct error *error) {
    (void)provider;
    struct realign realign = {bench, gemm_column_major(&bench->problem->gemm)};
    if (!tiling_applies(&realign.g, error) || !libraries_get(gpu_of(bench->device), error))
        return NULL;
    realign.tilings = tiling_list(&realign.g, bench->workspace_bytes);
    if (!realign.tilings.count) {
        error_set(error, "its panels need more workspace than --workspace allows");
        return NULL;
    }
    panels_open(&realign.panels, bench);
    return xmemdup(&realign, sizeof realign);
}

static void close_realign(void *state) {
    struct realign *realign = state;
    for (size_t i = 0; i < realign->routes.count; i++) {
        lt_search_close(&realign->routes.items[i]->search);
        lt_matmul_close(&realign->routes.items[i]->matmul);
        free(realign->routes.items[i]);
    }
    VEC_FREE(&realign->routes);
    VEC_FREE(&realign->tilings);
    panels_close(&realign->panels);
    free(realign);
}

static struct route *route_for(struct realign *realign, const struct tiling *tiling) {
    char prefix[sizeof((struct route *)NULL)->prefix];
    TEXT_FORMAT(prefix, "rows=%" PRId64 ",columns=%" PRId64 ",%s", tiling->rows, tiling->columns,
                tiling->pads_depth ? "pad=1," : "");
    for (size_t i = 0; i < realign->routes.count; i++)
        if (strcmp(realign->routes.items[i]->prefix, prefix) == 0)
            return realign->routes.items[i];
    struct route *route = xcalloc(1, sizeof *route);
    route->tiling = *tiling;
    TEXT_COPY(route->prefix, prefix);
    lt_matmul_open(&route->matmul, realign->bench, &tiling->piece,
                   realign->bench->workspace_bytes - tiling->library_at);
    route->search =
        (struct lt_search){&route->matmul, route->prefix, (uint64_t)realign->bench->settings->seed};
    VEC_PUSH(&realign->routes, route);
    return route;
}

static bool take_number(const char **text, const char *key, int64_t *value) {
    char *end;
    if (!text_starts_with(*text, key))
        return false;
    *value = strtoll(*text + strlen(key), &end, 10);
    *text = end + (*end == ',');
    return *end == ',';
}

/* Reads the tiling at the start of a configuration, and moves on to the library's part. */
static struct route *parse_route(struct realign *realign, const char **text, struct error *error) {
    struct tiling tiling = {0};
    int64_t pads = 0;
    if (!take_number(text, "rows=", &tiling.rows) ||
        !take_number(text, "columns=", &tiling.columns)) {
        error_set(
            error,
            "a configuration starts rows=NUMBER,columns=NUMBER, and goes on as cuBLASLt's do");
        return NULL;
    }
    tiling.pads_depth = take_number(text, "pad=", &pads) && pads;
    return tiling_complete(&realign->g, realign->bench->workspace_bytes, &tiling, error)
               ? route_for(realign, &tiling)
               : NULL;
}

/* The leader's library kernel on the other tilings. */
static void propose_transplants(struct realign *realign, const char *leader,
                                struct proposals *proposals) {
    struct lt_config config;
    struct lt_kernel kernel;
    struct error ignored;
    if (!parse_route(realign, &leader, &ignored) || !lt_config_parse(leader, &config, &ignored))
        return;
    for (size_t i = 0; i < LESSER(realign->tilings.count, 4) && !proposals_full(proposals); i++) {
        const struct route *route = route_for(realign, &realign->tilings.items[i]);
        char *text = xasprintf("%s%s", route->prefix, leader);
        if (lt_matmul_check(&route->matmul, &config, &kernel, NULL))
            proposals_add(proposals, text);
        free(text);
    }
}

static void propose(void *state, struct proposals *proposals) {
    struct realign *realign = state;
    struct error ignored;
    if (proposals->round == 1) {
        for (size_t i = 0; i < realign->tilings.count && !proposals_full(proposals); i++)
            lt_search_heuristics(&route_for(realign, &realign->tilings.items[i])->search,
                                 i < 4 ? 2 : 1, proposals);
        return;
    }
    for (size_t i = 0;
         proposals->round && i < proposals->leaders->count && !proposals_full(proposals); i++) {
        const char *leader = proposals->leaders->items[i], *rest = leader;
        struct route *route = parse_route(realign, &rest, &ignored);
        if (!route)
            continue;
        lt_search_heuristics(&route->search, (int)proposals->wanted, proposals);
        propose_transplants(realign, leader, proposals);
        size_t room = proposals->wanted - LESSER(proposals->wanted, proposals->configs.count);
        lt_search_onward(&route->search, (2 * room + 2) / 3, proposals);
    }
}

static char *describe(const struct realign *realign, const struct realign_plan *plan) {
    const struct tiling *t = &plan->route->tiling;
    bool swapped = realign->bench->problem->gemm.order == ORDER_ROW;
    int64_t pieces = ceil_div(realign->g.m, t->rows) * ceil_div(realign->g.n, t->columns);
    struct strbuf words = {0};
    strbuf_printf(&words, "%" PRId64 " piece%s of %" PRId64 "x%" PRId64 ", with aligned copies of",
                  pieces, pieces > 1 ? "s" : "", t->rows, t->columns);
    const char *copied[] = {(swapped ? t->packs_b : t->packs_a) ? "A" : NULL,
                            (swapped ? t->packs_a : t->packs_b) ? "B" : NULL,
                            t->finishes ? "the result" : NULL};
    for (size_t i = 0, named = 0; i < COUNT_OF(copied); i++)
        if (copied[i])
            strbuf_printf(&words, "%s %s", named++ ? " and" : "", copied[i]);
    strbuf_add(&words, ", by ");
    lt_kernel_describe(&plan->kernel, &words);
    return strbuf_take(&words);
}

static enum readiness prepare(void *state, const char *text, struct plan *out,
                              struct error *error) {
    struct realign *realign = state;
    struct realign_plan plan = {parse_route(realign, &text, error)};
    struct lt_config config;
    if (!plan.route || !lt_config_parse(text, &config, error) ||
        !lt_matmul_check(&plan.route->matmul, &config, &plan.kernel, error))
        return NOT_SUPPORTED;
    if (!panels_load(&realign->panels, error))
        return BROKEN;
    *out = (struct plan){xmemdup(&plan, sizeof plan), describe(realign, &plan), plan.kernel.traits,
                         plan.route->tiling.library_at + plan.kernel.workspace_bytes,
                         realign->panels.module.compile_ms};
    return READY;
}

/* The piece's part of A or B, from row or column `start`: in place, or in its panel. */
static enum readiness place_operand(const struct realign *realign, const struct tiling *t,
                                    enum gemm_tensor which, int64_t start, const char **operand,
                                    struct error *error) {
    const struct gemm *g = &realign->g, *p = &t->piece;
    bool is_a = which == GEMM_A, along_side = is_a ? g->ta == TRANSPOSE_N : g->tb != TRANSPOSE_N;
    int64_t bytes = dtype_bytes(gemm_types_of(g).a), ld = is_a ? g->lda : g->ldb;
    *operand = (const char *)realign->bench->data[which] + start * (along_side ? 1 : ld) * bytes;
    if (!(is_a ? t->packs_a : t->packs_b))
        return READY;
    int64_t side = is_a ? p->m : p->n, real_side = LESSER(side, (is_a ? g->m : g->n) - start),
            real_depth = LESSER(p->k, g->k);
    struct pack_arguments arguments = {
        .from = *operand,
        .to = (char *)realign->bench->workspace + (is_a ? t->a_at : t->b_at),
        .from_ld = ld,
        .from_stride = is_a ? g->stride_a : g->stride_b,
        .to_ld = is_a ? p->lda : p->ldb,
        .to_stride = is_a ? p->stride_a : p->stride_b,
        .length = along_side ? side : p->k,
        .runs = along_side ? p->k : side,
        .real_length = along_side ? real_side : real_depth,
        .real_runs = along_side ? real_depth : real_side,
    };
    *operand = arguments.to;
    return panels_pack(&realign->panels, arguments, error);
}

struct piece {
    int64_t down, across; /* its place among the pieces */
    const char *a, *b;
};

static enum readiness multiply_piece(const struct realign *realign, const struct realign_plan *plan,
                                     const struct piece *piece, struct error *error) {
    const struct gemm *g = &realign->g;
    const struct tiling *t = &plan->route->tiling;
    char *workspace = realign->bench->workspace;
    int64_t row = tiling_start(g->m, t->rows, piece->down),
            column = tiling_start(g->n, t->columns, piece->across);
    int64_t bytes = dtype_bytes(gemm_types_of(&t->piece).d);
    char *products = t->finishes
                         ? workspace + t->products_at
                         : (char *)realign->bench->data[GEMM_D] + (row + column * g->ldc) * bytes;
    enum readiness readiness = lt_matmul_run(&plan->route->matmul, &plan->kernel, piece->a,
                                             piece->b, products, workspace + t->library_at, error);
    if (readiness != READY || !t->finishes)
        return readiness;
    int64_t new_row = piece->down * t->rows, new_column = piece->across * t->columns;
    struct finish_arguments arguments = {
        .products = products + (new_row - row + (new_column - column) * t->piece.ldc) * bytes,
        .ld = t->piece.ldc,
        .stride = t->piece.stride_c,
        .first_row = new_row,
        .first_column = new_column,
        .rows = LESSER(t->rows, g->m - new_row),
        .columns = LESSER(t->columns, g->n - new_column),
        .tail_start = t->piece.k,
        .adds_prior = true,
    };
    return panels_finish(&realign->panels, arguments, t->wide, error);
}

static enum readiness enqueue(void *state, const struct plan *prepared, struct error *error) {
    const struct realign *realign = state;
    const struct realign_plan *plan = prepared->state;
    const struct gemm *g = &realign->g;
    const struct tiling *t = &plan->route->tiling;
    enum readiness readiness = READY;
    struct piece piece = {0};
    for (; readiness == READY && piece.down * t->rows < g->m; piece.down++) {
        readiness = place_operand(realign, t, GEMM_A, tiling_start(g->m, t->rows, piece.down),
                                  &piece.a, error);
        for (piece.across = 0; readiness == READY && piece.across * t->columns < g->n;
             piece.across++) {
            if (piece.down == 0 || t->columns < g->n)
                readiness =
                    place_operand(realign, t, GEMM_B, tiling_start(g->n, t->columns, piece.across),
                                  &piece.b, error);
            if (readiness == READY)
                readiness = multiply_piece(realign, plan, &piece, error);
        }
    }
    return readiness;
}

static void release(void *state, struct plan *plan) {
    (void)state;
    free(plan->state);
}

static double space(void *state, bool *exact) {
    struct realign *realign = state;
    double each = lt_space_size(
        lt_search_space(&route_for(realign, &realign->tilings.items[0])->search), exact);
    *exact = false;
    return each * (double)realign->tilings.count;
}

static const struct provider_ops ops = {open_realign, close_realign, propose, NULL,
                                        prepare,      enqueue,       release, space};

const struct provider realign_provider = {"realign", PROVIDER_OWN, &gemm_operation, &ops};
