/* For operands that are not aligned: copies them to aligned panels in the workspace, runs one of
 * cuBLASLt's fast kernels on those, and copies the products back; see realign/tiling.h. If only
 * the result is not aligned, it can also do without copies; see realign/stagger.h. */
#include <inttypes.h>

#include "base/integer.h"
#include "operations/gemm/cublas/lt_search.h"
#include "operations/gemm/realign/piece_sizes.h"

/* A tiling, and the library's side of it. */
struct route {
    struct gemm g; /* at the capacity */
    struct tiling tiling;
    struct lt_search search; /* for the pieces of this problem */
};

struct realign {
    const struct workload *workload;
    struct capacity capacity; /* of the tilings that it proposes */
    struct gemm g;            /* at that capacity */
    struct tilings tilings;
    struct routes VEC_OF(struct route *) routes;
};

static bool list_tilings(struct realign *realign, const struct capacity *capacity,
                         struct error *error) {
    unsigned freedom;
    realign->capacity = *capacity;
    if (!tiling_at_capacity(realign->workload->problem, capacity, &realign->g, &freedom, error))
        return false;
    VEC_FREE(&realign->tilings);
    realign->tilings = tiling_list(&realign->g, freedom, realign->workload->workspace_bytes);
    return realign->tilings.count ||
           error_set(error, "its panels need more workspace than --workspace allows");
}

static void *open_realign(const struct provider *provider, const struct workload *workload,
                          struct error *error) {
    struct realign realign = {workload};
    bool has_any =
        (workload->capacity.count && list_tilings(&realign, &workload->capacity, error)) ||
        list_tilings(&realign, &(struct capacity){0}, error) ||
        workload_names(workload, provider->name);
    if (has_any && cublas_handles_get(gpu_of(workload->device), error))
        return xmemdup(&realign, sizeof realign);
    VEC_FREE(&realign.tilings);
    return NULL;
}

static void close_realign(void *state) {
    struct realign *realign = state;
    for (size_t i = 0; i < realign->routes.count; i++) {
        lt_search_close(&realign->routes.items[i]->search);
        free(realign->routes.items[i]);
    }
    VEC_FREE(&realign->routes);
    VEC_FREE(&realign->tilings);
    free(realign);
}

static struct route *route_for(struct realign *realign, const struct gemm *g,
                               const struct tiling *tiling) {
    struct tiling_prefix prefix = tiling_prefix(tiling);
    for (size_t i = 0; i < realign->routes.count; i++) {
        struct route *route = realign->routes.items[i];
        if (strcmp(route->search.prefix, prefix.text) == 0 &&
            route->tiling.freedom == tiling->freedom &&
            memcmp(&route->g, g, offsetof(struct gemm, align)) == 0) /* its sizes */
            return route;
    }
    struct gemm call = gemm_column_major(gemm_of(realign->workload->problem)),
                piece = tiling_piece_in(g, tiling, &call);
    struct route *route = xmemdup(&(struct route){*g, *tiling}, sizeof *route);
    lt_search_open(&route->search, realign->workload, &piece,
                   realign->workload->workspace_bytes - tiling->library_at, prefix.text);
    VEC_PUSH(&realign->routes, route);
    return route;
}

static struct route *listed_route(struct realign *realign, size_t number) {
    return route_for(realign, &realign->g, &realign->tilings.items[number]);
}

/* Reads the tiling at the start of a configuration, and moves on to the library's part. */
static struct route *parse_route(struct realign *realign, const char **text, struct error *error) {
    const struct workload *workload = realign->workload;
    struct gemm g, call = gemm_column_major(gemm_of(workload->problem));
    struct gemm_sizes sizes = gemm_sizes_of(&call);
    struct tiling tiling;
    if (!tiling_of_config(workload->problem, workload->workspace_bytes, *text, &g, &tiling, text,
                          error))
        return NULL;
    if (tiling_suits(&g, &tiling, &sizes).value)
        return route_for(realign, &g, &tiling);
    error_set(error, TILING_UNSUITED);
    return NULL;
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
        const struct route *route = listed_route(realign, i);
        SCOPED_PTR char *text =
            xasprintf("%s%.*s", route->search.prefix, (int)capacity_start(leader), leader);
        if (lt_matmul_check(&route->search.matmul, &config, &kernel, NULL))
            proposals_add(proposals, text);
    }
}

static void propose(void *state, struct proposals *proposals) {
    struct realign *realign = state;
    struct error ignored;
    proposals->capacity = realign->capacity;
    if (proposals->round == 1) {
        for (size_t i = 0; i < realign->tilings.count && !proposals_full(proposals); i++)
            lt_search_heuristics(&listed_route(realign, i)->search, i < 4 ? 2 : 1, proposals);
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

static void describe_copies(const struct realign *realign, const struct tiling *t,
                            struct strbuf *words) {
    bool swapped = gemm_of(realign->workload->problem)->order == ORDER_ROW;
    const char *copied[] = {(swapped ? t->packs_b : t->packs_a) ? "A" : NULL,
                            (swapped ? t->packs_a : t->packs_b) ? "B" : NULL,
                            t->finishes ? "the result" : NULL};
    strbuf_add(words, "with aligned copies of");
    for (size_t i = 0, named = 0; i < COUNT_OF(copied); i++)
        if (copied[i])
            strbuf_printf(words, "%s %s", named++ ? " and" : "", copied[i]);
}

static char *describe(const struct realign *realign, const struct route *route,
                      const struct lt_kernel *kernel) {
    const struct tiling *t = &route->tiling;
    int64_t rows = t->staggers ? t->stagger.body_rows : route->g.m;
    int64_t pieces = ceil_div(rows, t->rows) * ceil_div(route->g.n, t->columns);
    struct strbuf words = {0};
    strbuf_add(&words, t->freedom ? "up to " : "");
    strbuf_printf(&words, "%" PRId64 " piece%s of %" PRId64 "x%" PRId64 ", ", pieces,
                  pieces > 1 ? "s" : "", t->rows, t->columns);
    if (t->staggers)
        strbuf_printf(&words, "written in place from aligned rows on, with %" PRId64 " left over",
                      route->g.m - rows);
    else
        describe_copies(realign, t, &words);
    strbuf_add(&words, ", by ");
    lt_kernel_describe(kernel, &words);
    return strbuf_take(&words);
}

static enum readiness prepare(void *state, const char *text, struct candidate *candidate,
                              struct error *error) {
    struct realign *realign = state;
    const char *rest = text;
    const struct route *route = parse_route(realign, &rest, error);
    struct lt_config config;
    struct lt_kernel kernel;
    if (!route || !lt_config_parse(rest, &config, error) ||
        !lt_matmul_check(&route->search.matmul, &config, &kernel, error))
        return NOT_SUPPORTED;
    candidate->workspace_bytes = route->tiling.library_at;
    if (!lt_kernel_candidate(realign->workload, "realign", text, &kernel, candidate, error))
        return NOT_SUPPORTED;
    candidate->recipe.description = describe(realign, route, &kernel);
    candidate->recipe.traits |= route->tiling.rounds_early ? TRAIT_REDUCED_PRECISION : 0;
    return READY;
}

static double space(void *state, bool *exact) {
    struct realign *realign = state;
    double each = realign->tilings.count
                      ? lt_space_size(lt_search_space(&listed_route(realign, 0)->search), exact)
                      : 0;
    *exact = false;
    return each * (double)realign->tilings.count;
}

static const struct provider_ops ops = {open_realign, close_realign, propose, prepare,
                                        .space = space};

const struct provider realign_provider = {"realign", PROVIDER_OWN, &gemm_operation, &ops};
