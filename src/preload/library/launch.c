/* Loads a winner at its first call, and runs its steps on a call's operands. */
#include "preload/library/call.h"
#include "preload/library/gpu.h"

enum { REMEMBERED_SIZES = 256 };
enum { SIZE_KNOWN = 1, SIZE_RUNS = 2 };

/* What a process keeps for a winner. */
struct prepared {
    atomic_uint_least64_t tried, failed; /* a bit for each device */
    bool loaded;
    struct runtime_recipe recipe;
    const void *kernels[RUNTIME_MAX_KERNELS];
    /* Of an entry's recent calls: a hash of the key and the device, with the two flags as its
     * lowest bits. */
    atomic_uint_least64_t sizes[REMEMBERED_SIZES];
};

/* Loading can wait for the GPU, so it takes no lock: threads that meet here each do it. Unloading
 * can too, so even the binaries of those that come second stay. */
static bool load_kernels(const struct call *call, struct prepared *p) {
    const struct winner *winner = call->winner;
    _Atomic(void *) *shared = &call->mapping->binaries[winner->binary];
    CUlibrary library = *shared;
    if (!library &&
        driver.cuLibraryLoadData(&library, exchange_at(call->exchange, winner->cubin_at), NULL,
                                 NULL, 0, NULL, NULL, 0))
        return false;
    *shared = library;
    bool ok = true;
    for (int i = 0; ok && i < winner->recipe.kernel_count; i++)
        ok = !driver.cuLibraryGetKernel((CUkernel *)&p->kernels[i], library,
                                        exchange_at(call->exchange, winner->symbols_at[i]));
    return ok;
}

static void load_into(_Atomic(struct prepared *) *slot, const struct call *call) {
    const struct winner *winner = call->winner;
    struct prepared *p = calloc(1, sizeof *p), *none = NULL;
    if (!p)
        return;
    p->recipe = winner->recipe;
    p->recipe.steps = exchange_at(call->exchange, winner->steps_at);
    p->recipe.nodes = exchange_at(call->exchange, winner->nodes_at);
    p->recipe.maps = exchange_at(call->exchange, winner->maps_at);
    p->loaded = !winner->cubin_at || load_kernels(call, p);
    if (!atomic_compare_exchange_strong(slot, &none, p))
        free(p);
}

static bool matmul_suits(const struct call *call, const struct runtime_recipe *recipe,
                         const int64_t *symbols) {
    const struct runtime_step *step = recipe->steps;
    struct runtime_matmul sized;
    if (!runtime_has_matmul(recipe))
        return true;
    if (!runtime_resolve_matmul(recipe, symbols, &sized))
        return false;
    while (step->kernel != RUNTIME_MATMUL)
        step++;
    struct runtime_descriptors of;
    cublasLtMatmulHeuristicResult_t result;
    bool ok =
        runtime_describe(&call->blas->lt, &sized, call->data[GEMM_BIAS], &call->data[GEMM_A_SCALES],
                         &of) &&
        !call->blas->cublasLtMatmulAlgoCheck(call->handle, of.operation, of.a, of.b, of.d, of.d,
                                             (const cublasLtMatmulAlgo_t *)sized.algo, &result) &&
        (int64_t)result.workspaceSize <= runtime_library_bytes(recipe, step);
    runtime_forget(&call->blas->lt, &of);
    return ok;
}

/* NULL if the winner cannot run on the call's device. */
static struct prepared *prepare(const struct call *call) {
    _Atomic(struct prepared *) *slot =
        &call->mapping->prepared[call->winner - call->exchange->winners];
    if (!*slot)
        load_into(slot, call);
    struct prepared *p = *slot;
    uint64_t device = UINT64_C(1) << call->site.device;
    if (!p || !p->loaded)
        return NULL;
    if (!(p->tried & device)) {
        if ((!call->winner->table_at && !matmul_suits(call, &p->recipe, NULL)) ||
            runtime_prepare(&gpu_over_driver, &p->recipe, p->kernels))
            p->failed |= device;
        p->tried |= device;
    }
    return p->failed & device ? NULL : p;
}

static bool result_is_spared(const struct runtime_recipe *recipe, int steps_done) {
    while (steps_done && recipe->steps[steps_done - 1].spares_result)
        steps_done--;
    return !steps_done;
}

/* Completes `enqueued` from the call. */
static enum verdict run(const struct call *call, const struct runtime_recipe *recipe,
                        bool is_direct, struct runtime_call *enqueued, cublasStatus_t *status) {
    const struct launch_site *site = &call->site;
    int64_t limit =
        site->is_captured ? call->exchange->graph_scratch_limit : call->exchange->scratch_limit;
    struct scratch scratch = {(size_t)recipe->workspace_bytes, (size_t)recipe->counter_bytes};
    if (!scratch_take(site, (size_t)limit, &scratch))
        return VERDICT_NO_SCRATCH;
    enqueued->cuda = &gpu_over_driver;
    enqueued->stream = site->stream;
    enqueued->operands = call->data;
    enqueued->workspace = (char *)(uintptr_t)scratch.workspace;
    enqueued->counters = (char *)(uintptr_t)scratch.counters;
    enqueued->has_stale_counters = scratch.has_stale_counters;
    enqueued->lt = call->blas ? &call->blas->lt : NULL;
    enqueued->handle = call->handle;
    if (is_direct) {
        enqueued->alpha = call->alpha;
        enqueued->beta = call->beta;
        enqueued->c = call->data[GEMM_C];
    }
    int done = runtime_run(recipe, enqueued).steps_done;
    bool whole = done == recipe->step_count;
    scratch_return(site, &scratch, whole);
    *status = whole ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
    return whole || (call->reads_result && !result_is_spared(recipe, done)) ? VERDICT_REPLACED
                                                                            : VERDICT_NOT_LAUNCHED;
}

static bool has_failed(enum verdict verdict, const cublasStatus_t *status) {
    return verdict != VERDICT_NO_SCRATCH && *status != CUBLAS_STATUS_SUCCESS;
}

/* cuBLASLt may refuse an algorithm at one size of a range and take it at the next, so each size is
 * checked apart, and a failure is held against that size alone. */
static enum verdict launch_entry(const struct call *call, struct prepared *p,
                                 cublasStatus_t *status) {
    const struct winner_table *table = exchange_at(call->exchange, call->winner->table_at);
    const uint64_t mix = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (((uint64_t)call->key[1] * mix + (uint64_t)call->site.device) * mix +
                     (uint64_t)call->key[0]);
    atomic_uint_least64_t *place = &p->sizes[hash % REMEMBERED_SIZES];
    uint64_t refused = hash << 2 | SIZE_KNOWN, known = *place;
    int64_t symbols[RUNTIME_MAX_SIZES];
    runtime_span_symbols(&table->span, call->key, symbols);
    if (known != refused && known != (refused | SIZE_RUNS))
        *place = known = matmul_suits(call, &p->recipe, symbols) ? refused | SIZE_RUNS : refused;
    if (known == refused)
        return VERDICT_SIZE_REFUSED;
    struct runtime_call enqueued = {.kernels = p->kernels, .sizes = symbols};
    enum verdict verdict = run(call, &p->recipe, call->winner->is_direct, &enqueued, status);
    if (has_failed(verdict, status))
        *place = refused;
    return verdict == VERDICT_NOT_LAUNCHED ? VERDICT_SIZE_REFUSED : verdict;
}

enum verdict launch_winner(const struct call *call, cublasStatus_t *status) {
    struct prepared *p = prepare(call);
    if (!p)
        return VERDICT_NOT_LAUNCHED;
    if (call->winner->table_at)
        return launch_entry(call, p, status);
    struct runtime_call enqueued = {.kernels = p->kernels};
    enum verdict verdict = run(call, &p->recipe, call->winner->is_direct, &enqueued, status);
    if (has_failed(verdict, status))
        p->failed |= UINT64_C(1) << call->site.device;
    return verdict;
}

enum verdict launch_product(const struct call *call, const struct runtime_recipe *recipe,
                            cublasStatus_t *status) {
    return run(call, recipe, true, &(struct runtime_call){.kernels = (const void *[]){NULL}},
               status);
}
