/* cublasLtMatmul on the caller's operands, in any configuration. */
#include "operations/gemm/cublas/lt_search.h"

enum { GUIDED_ROUNDS = 24 }; /* before an exhaustive search takes the rest in order */

struct direct {
    const struct workload *workload;
    struct lt_search search;
    bool separate_epilogue;
};

static void *open_direct(const struct provider *provider, const struct workload *workload,
                         struct error *error) {
    (void)provider;
    if (!cublas_handles_get(gpu_of(workload->device), error))
        return NULL;
    struct direct *direct = xcalloc(1, sizeof *direct);
    struct gemm g = gemm_column_major(gemm_of(workload->problem));
    direct->workload = workload;
    lt_search_open(&direct->search, workload, &g, workload->workspace_bytes, "");
    direct->separate_epilogue = g.epilogue && ((g.epilogue & ~EPILOGUE_BIAS) == ACTIVATION_PRELU ||
                                               !direct->search.matmul.heuristic_count);
    if (direct->separate_epilogue) {
        g.epilogue = 0;
        lt_search_close(&direct->search);
        lt_search_open(&direct->search, workload, &g, workload->workspace_bytes, "");
    }
    return direct;
}

static void close_direct(void *state) {
    struct direct *direct = state;
    lt_search_close(&direct->search);
    free(direct);
}

static void propose(void *state, struct proposals *proposals) {
    struct direct *direct = state;
    if (!direct->search.matmul.heuristic_count) {
        proposals_add(proposals, "default"); /* a row that says why there is nothing */
        return;
    }
    if (proposals->round && direct->separate_epilogue)
        proposals->capacity = direct->workload->capacity;
    lt_search_heuristics(&direct->search, proposals->round ? (int)proposals->wanted : 1, proposals);
    if (proposals->round == 0 || proposals->configs.count)
        return;
    if (direct->workload->settings->search == SEARCH_GUIDED || proposals->round < GUIDED_ROUNDS)
        lt_search_onward(&direct->search, proposals->wanted, proposals);
    if (!proposals->configs.count)
        lt_search_walk(&direct->search, proposals);
}

static enum readiness prepare(void *state, const char *text, struct candidate *candidate,
                              struct error *error) {
    struct direct *direct = state;
    const struct lt_matmul *matmul = &direct->search.matmul;
    struct lt_config config = matmul->heuristics[0].config;
    struct lt_kernel kernel;
    if (strcmp(text, "default") == 0 && !matmul->heuristic_count)
        return library_status(matmul->heuristic_status, &matmul->g, error);
    candidate->method = METHOD_ONE_ALGORITHM;
    if (strcmp(text, "default") != 0 && !direct->separate_epilogue)
        candidate->method |= METHOD_ANY_SIZE;
    candidate->epilogue_apart = direct->separate_epilogue;
    if ((strcmp(text, "default") != 0 && !lt_config_parse(text, &config, error)) ||
        !lt_matmul_check(matmul, &config, &kernel, error) ||
        !lt_kernel_candidate(direct->workload, "cublaslt", text, &kernel, candidate, error))
        return NOT_SUPPORTED;
    struct strbuf words = {0};
    for (int i = 0; i < matmul->heuristic_count && !words.length; i++)
        if (memcmp(&matmul->heuristics[i].config, &config, sizeof config) == 0)
            strbuf_printf(&words, "heuristic %d: ", i + 1);
    strbuf_add(&words, direct->separate_epilogue ? "a kernel for the epilogue after " : "");
    lt_kernel_describe(&kernel, &words);
    candidate->recipe.description = strbuf_take(&words);
    return READY;
}

static double space(void *state, bool *exact) {
    return lt_space_size(lt_search_space(&((struct direct *)state)->search), exact);
}

static const struct provider_ops ops = {open_direct, close_direct, propose, prepare,
                                        .space = space};

const struct provider cublaslt_provider = {"cublaslt", PROVIDER_LIBRARY, &gemm_operation, &ops};
