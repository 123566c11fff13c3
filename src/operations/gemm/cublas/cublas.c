/* cublasGemmEx: its default, its numbered algorithms and its autotuner. */
#include "operations/gemm/cublas/status.h"
#include "operations/gemm/realign/panel_steps.h"

enum {
    LAST_ALGO = 23,
    FIRST_TENSOR_ALGO = 99, /* the tensor-op default; 100 and up are numbered */
    LAST_TENSOR_ALGO = 115,
    AUTOTUNE = 999, /* from cuBLAS 13.0 */
    ALGORITHMS = 1 + (LAST_ALGO + 1) + (LAST_TENSOR_ALGO - FIRST_TENSOR_ALGO + 1),
};
#define LEAST_BUDGET_TO_AUTOTUNE_S \
    1.0 /* its first call times many kernels, and cannot be stopped */

struct classic {
    const struct workload *workload;
    cublasHandle_t handle;
    struct gemm g;
    struct runtime_matmul codes;
    union runtime_scalar alpha, beta;
};

static void *open_classic(const struct provider *provider, const struct workload *workload,
                          struct error *error) {
    (void)provider;
    /* Its kernel would be compiled anew at each of a span's hundreds of sizes. */
    if (workload->capacity.count && gemm_of(workload->problem)->epilogue) {
        error_set(error, "in a span, an epilogue is left to cuBLASLt");
        return NULL;
    }
    struct cublas_handles *handles = cublas_handles_get(gpu_of(workload->device), error);
    if (!handles)
        return NULL;
    struct classic *classic = xcalloc(1, sizeof *classic);
    *classic =
        (struct classic){workload, handles->blas, gemm_column_major(gemm_of(workload->problem))};
    classic->codes = library_matmul_of(&classic->g);
    runtime_set_scalar(&classic->alpha, classic->codes.scale_type, classic->g.alpha);
    runtime_set_scalar(&classic->beta, classic->codes.scale_type, classic->g.beta);
    bool strict =
        classic->g.math != MATH_DEFAULT || workload->settings->exclude & TRAIT_REDUCED_PRECISION;
    cublas.cublasSetMathMode(classic->handle, strict
                                                  ? CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
                                                  : CUBLAS_DEFAULT_MATH);
    cublas.cublasSetWorkspace(classic->handle, workload->workspace,
                              (size_t)workload->workspace_bytes);
    return classic;
}

static bool has_autotune(void) {
    return cublas.cublasLtGetVersion() >= 130000;
}

static bool is_algorithm(int64_t number) {
    return (number >= 0 && number <= LAST_ALGO) ||
           (number >= FIRST_TENSOR_ALGO && number <= LAST_TENSOR_ALGO);
}

static void propose(void *state, struct proposals *proposals) {
    const struct classic *classic = state;
    const struct settings *settings = classic->workload->settings;
    proposals_add(proposals, "default");
    /* If the default cannot run, nothing can; forty more rows would only say so again. */
    if (proposals->round == 0 || !proposals->leaders->count)
        return;
    for (int number = 0;
         number <= LAST_TENSOR_ALGO && (proposals->wanted > 8 || !proposals_full(proposals));
         number++) {
        char config[16];
        TEXT_FORMAT(config, "algo=%d", number);
        if (is_algorithm(number) &&
            (!*settings->algos || text_list_has(settings->algos, config + strlen("algo="))))
            proposals_add(proposals, config);
    }
    if (has_autotune() && !*settings->algos &&
        classic->workload->budget_s >= LEAST_BUDGET_TO_AUTOTUNE_S)
        proposals_add(proposals, "autotune");
}

static bool parse_algorithm(const char *config, int64_t *number) {
    *number = strcmp(config, "autotune") == 0 ? AUTOTUNE : CUBLAS_GEMM_DEFAULT;
    if (text_starts_with(config, "algo="))
        return text_to_integer(config + strlen("algo="), number) && is_algorithm(*number);
    return *number == AUTOTUNE ? has_autotune() : strcmp(config, "default") == 0;
}

static enum readiness prepare(void *state, const char *config, struct candidate *candidate,
                              struct error *error) {
    struct classic *classic = state;
    int64_t number;
    bool is_fp8 = dtype_is_fp8(gemm_types_of(&classic->g).a);
    if (!parse_algorithm(config, &number) || is_fp8) {
        error_set(error, is_fp8 ? "cublasGemmEx has no fp8; cuBLASLt does"
                                : "this cuBLAS takes default, algo=0 to 23, algo=99 to "
                                  "115, and from 13.0 autotune");
        return NOT_SUPPORTED;
    }
    struct recipe *recipe = &candidate->recipe;
    if (classic->g.epilogue) {
        struct kernel_target target = gpu_target_for(classic->workload);
        struct panel_plan plan;
        if (!panel_plan_begin(&plan, classic->workload->problem, &target, "", recipe, error))
            return NOT_SUPPORTED;
        add_epilogue_step(&plan);
    }
    const char *which = number == AUTOTUNE           ? "what its autotuner picks"
                        : number < 0                 ? "its default algorithm"
                        : number < FIRST_TENSOR_ALGO ? "a numbered algorithm"
                                                     : "a tensor-op algorithm";
    recipe->description = xasprintf("cublasGemmEx with %s%s", which,
                                    classic->g.epilogue ? ", then a kernel for the epilogue" : "");
    candidate->workspace_bytes = classic->workload->workspace_bytes;
    candidate->state = xmemdup(&number, sizeof number);
    candidate->method = METHOD_OPAQUE;
    candidate->folds = true;
    candidate->tunes = number == AUTOTUNE;
    struct gemm_types types = gemm_types_of(&classic->g);
    if (number >= FIRST_TENSOR_ALGO && number != AUTOTUNE && types.a == DTYPE_F32 &&
        !types.shortcut)
        candidate->only_as_twin =
            "tensor-op algorithms may round f32 operands, so this is not true "
            "f32; race types=tf32 for that";
    return READY;
}

static enum readiness enqueue(void *state, const struct candidate *candidate, struct error *error) {
    struct classic *classic = state;
    const struct gemm *g = &classic->g;
    const struct runtime_matmul *t = &classic->codes;
    void *const *data = classic->workload->data;
    cublasGemmAlgo_t algorithm = (cublasGemmAlgo_t) * (const int64_t *)candidate->state;
    cublasStatus_t status;
    if (g->batch == 1)
        status = cublas.cublasGemmEx_64(
            classic->handle, t->ta, t->tb, g->m, g->n, g->k, &classic->alpha, data[GEMM_A],
            t->a_type, g->lda, data[GEMM_B], t->b_type, g->ldb, &classic->beta, data[GEMM_D],
            t->d_type, g->ldc, t->compute_type, algorithm);
    else
        status = cublas.cublasGemmStridedBatchedEx_64(
            classic->handle, t->ta, t->tb, g->m, g->n, g->k, &classic->alpha, data[GEMM_A],
            t->a_type, g->lda, g->stride_a, data[GEMM_B], t->b_type, g->ldb, g->stride_b,
            &classic->beta, data[GEMM_D], t->d_type, g->ldc, g->stride_c, g->batch, t->compute_type,
            algorithm);
    return library_status(status, g, error);
}

static double space(void *state, bool *exact) {
    (void)state;
    *exact = true;
    return ALGORITHMS + has_autotune();
}

static const struct provider_ops ops = {open_classic, free, propose,       prepare,
                                        enqueue,      free, .space = space};

const struct provider cublas_provider = {"cublas", PROVIDER_LIBRARY, &gemm_operation, &ops};
