#include "operations/gemm/cublas/lt_matmul.h"

static const cublasLtMatmulAlgoConfigAttributes_t attributes[LT_ATTRIBUTES] = {
    CUBLASLT_ALGO_CONFIG_ID,
    CUBLASLT_ALGO_CONFIG_TILE_ID,
    CUBLASLT_ALGO_CONFIG_STAGES_ID,
    CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
    CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME,
    CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING,
    CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION,
    CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID,
    CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID,
};

/* The library insists on the size. Being little-endian, an int holds 16 bits in its first bytes. */
static size_t bytes_of(int attribute) {
    return attribute < LT_INNER ? sizeof(int) : sizeof(uint16_t);
}

static struct lt_config config_of(const cublasLtMatmulAlgo_t *algo) {
    struct lt_config config = {{0}};
    size_t written;
    for (int i = 0; i < LT_ATTRIBUTES; i++)
        cublas.cublasLtMatmulAlgoConfigGetAttribute(algo, attributes[i], &config.at[i], bytes_of(i),
                                                    &written);
    config.at[LT_SPLITK] = config.at[LT_SPLITK] == 1 ? 0 : config.at[LT_SPLITK];
    return config;
}

cublasStatus_t lt_algo_init(const struct lt_matmul *matmul, int id, cublasLtMatmulAlgo_t *algo) {
    const struct runtime_matmul *t = &matmul->codes;
    return cublas.cublasLtMatmulAlgoInit(matmul->gpu->cublas->lt, t->compute_type, t->scale_type,
                                         t->a_type, t->b_type, t->d_type, t->d_type, id, algo);
}

int lt_algo_capability(const cublasLtMatmulAlgo_t *algo, cublasLtMatmulAlgoCapAttributes_t which) {
    int value = 0;
    size_t written;
    cublas.cublasLtMatmulAlgoCapGetAttribute(algo, which, &value, sizeof value, &written);
    return value;
}

static cublasStatus_t algo_of(const struct lt_matmul *matmul, const struct lt_config *config,
                              cublasLtMatmulAlgo_t *algo) {
    cublasStatus_t status = lt_algo_init(matmul, config->at[LT_ALGO], algo);
    for (int i = LT_TILE; !status && i < LT_ATTRIBUTES; i++) {
        int value = i == LT_SPLITK && !config->at[i] ? 1 : config->at[i];
        status =
            cublas.cublasLtMatmulAlgoConfigSetAttribute(algo, attributes[i], &value, bytes_of(i));
    }
    return status;
}

static bool sums_narrowly(const struct lt_matmul *matmul, const struct lt_config *config) {
    return config->at[LT_SPLITK] &&
           config->at[LT_REDUCTION] &
               (CUBLASLT_REDUCTION_SCHEME_INPLACE | CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE) &&
           library_result_is_narrow(gemm_types_of(&matmul->g));
}

static void complete_kernel(const struct lt_matmul *matmul,
                            const cublasLtMatmulHeuristicResult_t *result,
                            struct lt_kernel *kernel) {
    kernel->workspace_bytes = (int64_t)result->workspaceSize;
    kernel->waves = result->wavesCount;
    kernel->traits = sums_narrowly(matmul, &kernel->config) ? TRAIT_REDUCED_PRECISION : 0;
}

static void ask_heuristics(struct lt_matmul *matmul) {
    const struct gemm *g = &matmul->g;
    cublasLtMatmulPreference_t preference = NULL;
    cublasLtMatmulHeuristicResult_t results[LT_HEURISTICS];
    cublas.cublasLtMatmulPreferenceCreate(&preference);
#define PREFER(name, type, value)                                                        \
    cublas.cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_##name, \
                                                &(type){value}, sizeof(type))
    PREFER(MAX_WORKSPACE_BYTES, uint64_t, (uint64_t)matmul->workspace_bytes);
    PREFER(MIN_ALIGNMENT_A_BYTES, int, gemm_alignment(g, GEMM_A));
    PREFER(MIN_ALIGNMENT_B_BYTES, int, gemm_alignment(g, GEMM_B));
    PREFER(MIN_ALIGNMENT_C_BYTES, int, gemm_alignment(g, GEMM_D));
    PREFER(MIN_ALIGNMENT_D_BYTES, int, gemm_alignment(g, GEMM_D));
    if (matmul->full_precision && library_result_is_narrow(gemm_types_of(g)))
        PREFER(REDUCTION_SCHEME_MASK, int, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    const struct runtime_descriptors *of = &matmul->described;
    int count = 0;
    matmul->heuristic_status = cublas.cublasLtMatmulAlgoGetHeuristic(
        matmul->gpu->cublas->lt, of->operation, of->a, of->b, of->d, of->d, preference,
        LT_HEURISTICS, results, &count);
    cublas.cublasLtMatmulPreferenceDestroy(preference);
    for (int i = 0; !matmul->heuristic_status && i < count; i++) {
        struct lt_kernel *kernel = &matmul->heuristics[matmul->heuristic_count];
        *kernel = (struct lt_kernel){config_of(&results[i].algo), .algo = results[i].algo};
        complete_kernel(matmul, &results[i], kernel);
        matmul->heuristic_count += results[i].state == CUBLAS_STATUS_SUCCESS;
    }
    if (!matmul->heuristic_status && !matmul->heuristic_count)
        matmul->heuristic_status = CUBLAS_STATUS_NOT_SUPPORTED;
}

/* A descriptor that cannot be made stays NULL, and every later call then fails with a status. */
void lt_matmul_open(struct lt_matmul *matmul, const struct workload *workload, const struct gemm *g,
                    int64_t workspace_bytes) {
    *matmul = (struct lt_matmul){
        gpu_of(workload->device), *g, library_matmul_of(g), workspace_bytes,
        g->math != MATH_DEFAULT || workload->settings->exclude & TRAIT_REDUCED_PRECISION};
    float *on_device = matmul->gpu->cublas->scales;
    float values[2][FP8_SCALE_STEP] = {{(float)g->scale_a}, {(float)g->scale_b}};
    bool is_whole = g->scaling == SCALING_TENSOR;
    const void *scales[] = {is_whole ? on_device : workload->data[GEMM_A_SCALES],
                            is_whole ? on_device + FP8_SCALE_STEP : workload->data[GEMM_B_SCALES]};
    if (is_whole && dtype_is_fp8(gemm_types_of(g).a))
        GPU_CHECK(matmul->gpu, cudaMemcpyAsync, on_device, values, sizeof values,
                  cudaMemcpyHostToDevice, matmul->gpu->stream);
    /* A library that has refused a scale mode would go on as if there were single scales. */
    if (runtime_describe(&matmul->gpu->cublas->functions, &matmul->codes, workload->data[GEMM_BIAS],
                         scales, &matmul->described) &&
        library_takes_scales_of(g))
        ask_heuristics(matmul);
    else
        matmul->heuristic_status = CUBLAS_STATUS_NOT_SUPPORTED;
}

void lt_matmul_close(struct lt_matmul *matmul) {
    runtime_forget(&matmul->gpu->cublas->functions, &matmul->described);
}

/* The library's check never sees the pointers, and a kernel faults on one that it cannot take. */
static bool pointers_suit(const struct lt_matmul *matmul, const cublasLtMatmulAlgo_t *algo) {
    static const cublasLtMatmulAlgoCapAttributes_t needs[] = {
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES};
    static const enum gemm_tensor tensors[] = {GEMM_A, GEMM_B, GEMM_D};
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (lt_algo_capability(algo, needs[i]) > gemm_alignment(&matmul->g, tensors[i]))
            return false;
    return true;
}

static const char *objection(const struct lt_matmul *matmul, struct lt_kernel *kernel) {
    const struct runtime_descriptors *of = &matmul->described;
    cublasLtMatmulHeuristicResult_t result;
    if (algo_of(matmul, &kernel->config, &kernel->algo) ||
        cublas.cublasLtMatmulAlgoCheck(matmul->gpu->cublas->lt, of->operation, of->a, of->b, of->d,
                                       of->d, &kernel->algo, &result))
        return "this cuBLASLt does not accept the configuration for this problem and GPU";
    complete_kernel(matmul, &result, kernel);
    if (kernel->workspace_bytes > matmul->workspace_bytes)
        return "it needs more workspace than --workspace allows";
    if (kernel->traits && matmul->full_precision)
        return "excluded: it sums in reduced precision";
    return pointers_suit(matmul, &kernel->algo) ? NULL : "it needs better aligned operands";
}

bool lt_matmul_check(const struct lt_matmul *matmul, const struct lt_config *config,
                     struct lt_kernel *kernel, struct error *error) {
    /* What the library itself suggests runs exactly as it was handed over. */
    for (int i = 0; i < matmul->heuristic_count; i++) {
        if (memcmp(&matmul->heuristics[i].config, config, sizeof *config) == 0) {
            *kernel = matmul->heuristics[i];
            return true;
        }
    }
    kernel->config = *config;
    const char *reason = objection(matmul, kernel);
    if (reason && error)
        error_set(error, "%s", reason);
    return !reason;
}

bool lt_kernel_candidate(const struct workload *workload, const char *provider, const char *config,
                         const struct lt_kernel *kernel, struct candidate *candidate,
                         struct error *error) {
    SCOPED_PTR char *name = xasprintf("%s:%s", provider, config);
    candidate->method |= kernel->config.at[LT_SPLITK] < 0 ? METHOD_ADAPTIVE_SPLIT : 0;
    candidate->workspace_bytes += kernel->workspace_bytes;
    candidate->lt_algo = library_algo_text(&kernel->saved);
    struct capacity capacity;
    struct recipe_order order = {
        workload->problem,    gpu_target_for(workload),  name,
        candidate->lt_algo,   candidate->epilogue_apart, candidate->workspace_bytes,
        .capacity = &capacity};
    bool made = capacity_parse(config, workload->problem, &capacity, error) &&
                recipe_make(&order, &candidate->recipe, error);
    candidate->method |= candidate->recipe.capacity.count ? METHOD_ANY_SIZE : 0;
    candidate->recipe.traits |= kernel->traits;
    return made;
}

void lt_kernel_describe(const struct lt_kernel *kernel, struct strbuf *out) {
    lt_config_describe(&kernel->config, out);
    strbuf_printf(out, "; tile id %d; %.2f waves", kernel->config.at[LT_TILE], kernel->waves);
}
