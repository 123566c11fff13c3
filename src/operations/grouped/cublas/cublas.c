/* The baselines of a grouped GEMM: a call of cuBLAS for each group, and cuBLAS's grouped call. Both
 * are given the routing on the host for nothing, where a program would have to wait for it. */
#include "base/integer.h"
#include "operations/gemm/cublas/lt_matmul.h"
#include "operations/grouped/pieces.h"
#include "runtime/run.h"

enum { SCALED_MULTIPLE = 4 }; /* cuBLASLt takes block scales only for such numbers of tokens */

/* What the calls need for one routing. It is kept, so that no timed call has to prepare it. */
struct routed_calls {
    int32_t ends[MOST_COUNTS];
    struct group_pieces pieces;
    void **addresses; /* on the device, for the grouped call: the pieces' A, then B, then D */
};

struct group_library {
    const struct workload *workload;
    struct gpu *gpu;
    const struct grouped *g;
    struct gemm one; /* of a group with all the tokens */
    struct gemm_maths maths;
    struct runtime_matmul codes;
    struct VEC_OF(struct routed_calls) routings;
    /* For fp8. The workspace holds a piece's scales, the results of one that is not written in
     * place, and then the library's own. */
    struct VEC_OF(struct lt_matmul) matmuls; /* one for each number of tokens */
    int64_t results_at, library_at;
};

struct group_way {
    const char *name, *description;
    cublasStatus_t (*enqueue)(struct group_library *library, struct routed_calls *calls);
};

static const float one = 1, zero = 0;

static bool is_scaled(const struct group_library *library) {
    return library->g->scaling == SCALING_BLOCK;
}

static void *open_library(const struct provider *provider, const struct workload *workload,
                          struct error *error) {
    (void)provider;
    struct gpu *gpu = gpu_of(workload->device);
    if (!cublas_handles_get(gpu, error))
        return NULL;
    const struct grouped *g = grouped_of(workload->problem);
    struct problem whole = grouped_as_gemm(g, g->n);
    struct group_library library = {workload,
                                    gpu,
                                    g,
                                    *gemm_of(&whole),
                                    grouped_maths_of(g),
                                    library_matmul_of(gemm_of(&whole))};
    library.results_at =
        round_up(tensor_bytes(&workload->tensors[GEMM_B_SCALES]), RUNTIME_FULL_ALIGNMENT);
    library.library_at =
        library.results_at +
        round_up(SCALED_MULTIPLE * g->m * dtype_bytes(workload->tensors[GEMM_D].dtype),
                 RUNTIME_FULL_ALIGNMENT);
    cublas.cublasSetMathMode(gpu->cublas->blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    cublas.cublasSetWorkspace(gpu->cublas->blas, workload->workspace,
                              (size_t)workload->workspace_bytes);
    return xmemdup(&library, sizeof library);
}

static void routed_calls_free(struct routed_calls *calls) {
    VEC_FREE(&calls->pieces);
    cudaFree((void *)calls->addresses);
}

static void close_library(void *state) {
    struct group_library *library = state;
    VEC_FREE_WITH(&library->routings, routed_calls_free);
    VEC_FREE_WITH(&library->matmuls, lt_matmul_close);
    free(library);
}

static struct routed_calls *present_routing(struct group_library *library) {
    const int32_t *ends = library->workload->written[GEMM_ENDS];
    size_t bytes = (size_t)library->g->groups * sizeof *ends;
    for (size_t i = 0; i < library->routings.count; i++)
        if (memcmp(library->routings.items[i].ends, ends, bytes) == 0)
            return &library->routings.items[i];
    struct routed_calls calls = {
        .pieces = pieces_of_routing(library->g, ends, is_scaled(library) ? SCALED_MULTIPLE : 1)};
    memcpy(calls.ends, ends, bytes);
    VEC_PUSH(&library->routings, calls);
    return &library->routings.items[library->routings.count - 1];
}

static void *element_at(const struct group_library *library, enum gemm_tensor slot,
                        int64_t offset) {
    const struct workload *workload = library->workload;
    return (char *)workload->data[slot] + offset * dtype_bytes(workload->tensors[slot].dtype);
}

/* Sets the first three addresses of a step that calls cuBLASLt. */
static void find_matrices(const struct group_library *library, const struct group_piece *piece,
                          void **at) {
    const struct gemm_maths *maths = &library->maths;
    at[RUNTIME_A] = element_at(library, GEMM_A, piece->group * maths->a.batch);
    at[RUNTIME_B] = element_at(library, GEMM_B, piece->first * maths->b.column);
    at[RUNTIME_D] = element_at(library, GEMM_D, piece->first * maths->d.column);
}

static cublasStatus_t multiply(struct group_library *library, const struct group_piece *piece) {
    const struct runtime_matmul *t = &library->codes;
    void *at[RUNTIME_MATMUL_ARGUMENTS];
    find_matrices(library, piece, at);
    return cublas.cublasGemmEx_64(library->gpu->cublas->blas, t->ta, t->tb, t->m, piece->tokens,
                                  t->k, &one, at[RUNTIME_A], t->a_type, t->lda, at[RUNTIME_B],
                                  t->b_type, t->ldb, &zero, at[RUNTIME_D], t->d_type, t->ldc,
                                  t->compute_type, CUBLAS_GEMM_DEFAULT);
}

static const struct lt_matmul *matmul_for(struct group_library *library, int64_t tokens) {
    for (size_t i = 0; i < library->matmuls.count; i++)
        if (library->matmuls.items[i].g.n == tokens)
            return &library->matmuls.items[i];
    struct gemm g = library->one;
    struct lt_matmul matmul;
    g.n = tokens;
    g.math = MATH_STRICT;
    g.align = SCALES_ALIGNMENT; /* a piece starts at any token */
    lt_matmul_open(&matmul, library->workload, &g,
                   library->workload->workspace_bytes - library->library_at);
    VEC_PUSH(&library->matmuls, matmul);
    return &library->matmuls.items[library->matmuls.count - 1];
}

/* The library wants the scales of just these tokens, so they are gathered first. */
static cublasStatus_t multiply_scaled(struct group_library *library,
                                      const struct group_piece *piece) {
    const struct lt_matmul *matmul = matmul_for(library, piece->tokens);
    if (matmul->heuristic_status)
        return matmul->heuristic_status;
    struct gpu *gpu = library->gpu;
    const struct gemm_maths *maths = &library->maths;
    const struct runtime_call call = {
        .stream = gpu->stream, .lt = &gpu->cublas->functions, .handle = gpu->cublas->lt};
    char *workspace = library->workload->workspace, *aside = workspace + library->results_at;
    const void *scales[] = {
        element_at(library, GEMM_A_SCALES, piece->group * maths->a_scales.batch), workspace};
    void *at[RUNTIME_MATMUL_ARGUMENTS] = {[RUNTIME_LIBRARY_WORKSPACE] =
                                              workspace + library->library_at};
    find_matrices(library, piece, at);
    char *in_place = at[RUNTIME_D];
    if (piece->kept)
        at[RUNTIME_D] = aside;
    size_t run_bytes = (size_t)piece->tokens * sizeof(float);
    GPU_CHECK(gpu, cudaMemcpy2DAsync, workspace, run_bytes,
              element_at(library, GEMM_B_SCALES, piece->first),
              (size_t)maths->b_scales.row * sizeof(float), run_bytes,
              (size_t)ceil_div(maths->k, SCALE_BLOCK), cudaMemcpyDeviceToDevice, gpu->stream);
    if (!runtime_describe_fp8(call.lt, &matmul->codes, scales, matmul->described.operation))
        return CUBLAS_STATUS_INVALID_VALUE;
    cublasStatus_t status = runtime_multiply(&call, &matmul->described, &matmul->heuristics->algo,
                                             at, (size_t)matmul->workspace_bytes);
    int64_t token_bytes = maths->m * dtype_bytes(library->workload->tensors[GEMM_D].dtype);
    if (piece->kept)
        GPU_CHECK(gpu, cudaMemcpyAsync, in_place + piece->skipped * token_bytes,
                  aside + piece->skipped * token_bytes, (size_t)(piece->kept * token_bytes),
                  cudaMemcpyDeviceToDevice, gpu->stream);
    return status;
}

static cublasStatus_t enqueue_loop(struct group_library *library, struct routed_calls *calls) {
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (size_t i = 0; !status && i < calls->pieces.count; i++)
        status =
            (is_scaled(library) ? multiply_scaled : multiply)(library, &calls->pieces.items[i]);
    return status;
}

static bool upload_addresses(const struct group_library *library, struct routed_calls *calls) {
    enum { MATRICES = RUNTIME_D + 1 };
    void *all[MATRICES * MOST_COUNTS], *at[MATRICES];
    size_t count = calls->pieces.count;
    for (size_t i = 0; i < count; i++) {
        find_matrices(library, &calls->pieces.items[i], at);
        for (size_t matrix = 0; matrix < MATRICES; matrix++)
            all[matrix * count + i] = at[matrix];
    }
    struct device *device = library->workload->device;
    int64_t bytes = (int64_t)(MATRICES * count * sizeof *all);
    calls->addresses = (void **)device->ops->allocate(device, bytes);
    if (calls->addresses)
        device->ops->copy(device, (void *)calls->addresses, (const void *)all, bytes);
    return calls->addresses != NULL;
}

static cublasStatus_t enqueue_together(struct group_library *library, struct routed_calls *calls) {
    const struct runtime_matmul *t = &library->codes;
    size_t count = calls->pieces.count;
    cublasOperation_t ta[MOST_COUNTS], tb[MOST_COUNTS];
    int64_t m[MOST_COUNTS], n[MOST_COUNTS], k[MOST_COUNTS], products[MOST_COUNTS];
    float alpha[MOST_COUNTS], beta[MOST_COUNTS];
    if (!count)
        return CUBLAS_STATUS_SUCCESS;
    if (!calls->addresses && !upload_addresses(library, calls))
        return CUBLAS_STATUS_ALLOC_FAILED;
    for (size_t i = 0; i < count; i++) {
        ta[i] = t->ta;
        tb[i] = t->tb;
        m[i] = t->m;
        n[i] = calls->pieces.items[i].tokens;
        k[i] = t->k;
        products[i] = 1;
        alpha[i] = one;
        beta[i] = zero;
    }
    const void *const *inputs = (const void *const *)calls->addresses;
    return cublas.cublasGemmGroupedBatchedEx_64(library->gpu->cublas->blas, ta, tb, m, n, k, alpha,
                                                inputs, t->a_type, k, inputs + count, t->b_type, k,
                                                beta, calls->addresses + 2 * count, t->d_type, m,
                                                (int64_t)count, products, t->compute_type);
}

static const struct group_way ways[] = {
    {"loop", "a call of the library for each group", enqueue_loop},
    {"grouped", "cublasGemmGroupedBatchedEx", enqueue_together},
};

static void propose(void *state, struct proposals *proposals) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        proposals_add(proposals, ways[i].name);
}

static const char *refusal(const struct group_library *library, const struct group_way *way) {
    const struct grouped *g = library->g;
    if (way->enqueue == enqueue_together) {
        /* It cannot see the addresses, which are on the device, and takes them to be aligned. */
        return is_scaled(library) ? "cublasGemmGroupedBatchedEx has no fp8"
               : !cublas.cublasGemmGroupedBatchedEx_64
                   ? "cublasGemmGroupedBatchedEx needs cuBLAS 12.5"
               : g->m % 8 || g->k % 8
                   ? "cublasGemmGroupedBatchedEx needs m and k to be multiples of 8"
                   : NULL;
    }
    if (!is_scaled(library))
        return NULL;
    return g->n < SCALED_MULTIPLE ? "with block scales cuBLASLt needs at least 4 tokens"
           : library->library_at > library->workload->workspace_bytes
               ? "it needs more workspace than --workspace allows"
               : NULL;
}

static enum readiness prepare(void *state, const char *config, struct candidate *candidate,
                              struct error *error) {
    const struct group_library *library = state;
    const struct group_way *way = ways;
    while (way < ways + COUNT_OF(ways) && strcmp(way->name, config) != 0)
        way++;
    const char *reason = way < ways + COUNT_OF(ways) ? refusal(library, way)
                                                     : "cuBLAS takes groups as loop or as grouped";
    if (reason) {
        error_set(error, "%s", reason);
        return NOT_SUPPORTED;
    }
    candidate->recipe.description =
        xasprintf("%s, with the groups' sizes known on the host", way->description);
    candidate->workspace_bytes = library->workload->workspace_bytes;
    candidate->method = METHOD_OPAQUE;
    candidate->state = (void *)way;
    return READY;
}

static enum readiness enqueue(void *state, const struct candidate *candidate, struct error *error) {
    struct group_library *library = state;
    const struct group_way *way = candidate->state;
    struct gemm shown = library->one; /* as the library sees a piece, for the reason of a refusal */
    shown.n = SCALED_MULTIPLE;
    return library_status(way->enqueue(library, present_routing(library)), &shown, error);
}

static const struct provider_ops ops = {open_library, close_library, propose, prepare, enqueue};

const struct provider cublas_groups_provider = {"cublas", PROVIDER_LIBRARY, &grouped_operation,
                                                &ops};
