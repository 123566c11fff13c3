/* Loads a winner at its first call, and runs its steps on a call's operands. */
#include "preload/library/call.h"
#include "preload/library/gpu.h"
#include "preload/library/process.h"

/* What a process keeps for a winner. */
struct prepared {
    atomic_uint_least64_t tried, failed; /* a bit for each device */
    bool loaded;
    struct runtime_recipe recipe;
    const void *kernels[RUNTIME_MAX_KERNELS];
};

static bool load_kernels(const struct call *call, struct prepared *p) {
    const struct winner *winner = call->winner;
    CUlibrary library;
    bool ok = !driver.cuLibraryLoadData(&library, exchange_at(call->exchange, winner->cubin_at),
                                        NULL, NULL, 0, NULL, NULL, 0);
    for (int i = 0; ok && i < winner->recipe.kernel_count; i++)
        ok = !driver.cuLibraryGetKernel((CUkernel *)&p->kernels[i], library,
                                        winner->kernels[i].text);
    return ok;
}

static bool matmul_suits(const struct call *call, const struct runtime_recipe *recipe) {
    const struct runtime_step *step = recipe->steps;
    while (step->kernel != RUNTIME_MATMUL)
        step++;
    struct runtime_descriptors of;
    cublasLtMatmulHeuristicResult_t result;
    bool ok = runtime_describe(&call->blas->lt, &recipe->matmul, call->data[GEMM_BIAS],
                               call->scales, &of) &&
              !call->blas->cublasLtMatmulAlgoCheck(
                  call->handle, of.operation, of.a, of.b, of.d, of.d,
                  (const cublasLtMatmulAlgo_t *)recipe->matmul.algo, &result) &&
              (int64_t)result.workspaceSize <= runtime_library_bytes(recipe, step);
    runtime_forget(&call->blas->lt, &of);
    return ok;
}

typedef _Atomic(struct prepared *) prepared_slot;

static prepared_slot *slot_of(const struct call *call) {
    static _Atomic(prepared_slot *) all;
    if (!all) {
        process_lock();
        if (!all)
            all = calloc((size_t)call->exchange->winner_count, sizeof(prepared_slot));
        process_unlock();
    }
    return all ? all + (call->winner - call->exchange->winners) : NULL;
}

/* Loading can wait for the GPU, so it takes no lock: threads that meet here each do it. Unloading
 * can too, so even the kernels of those that come second stay. */
static void load_into(prepared_slot *slot, const struct call *call) {
    struct prepared *p = calloc(1, sizeof *p), *none = NULL;
    if (!p)
        return;
    p->recipe = call->winner->recipe;
    p->recipe.steps = exchange_at(call->exchange, call->winner->steps_at);
    p->loaded = !call->winner->cubin_at || load_kernels(call, p);
    if (!atomic_compare_exchange_strong(slot, &none, p))
        free(p);
}

/* NULL if the winner cannot run on the call's device. */
static struct prepared *prepare(const struct call *call) {
    prepared_slot *slot = slot_of(call);
    if (slot && !*slot)
        load_into(slot, call);
    struct prepared *p = slot ? *slot : NULL;
    uint64_t device = UINT64_C(1) << call->site.device;
    if (!p || !p->loaded)
        return NULL;
    if (!(p->tried & device)) {
        if ((runtime_has_matmul(&p->recipe) && !matmul_suits(call, &p->recipe)) ||
            runtime_prepare(&gpu_over_driver, &p->recipe, p->kernels))
            p->failed |= device;
        p->tried |= device;
    }
    return p->failed & device ? NULL : p;
}

/* Returns how many steps were enqueued. The scratch has served other calls, so it holds anything.
 */
static int run(const struct call *call, const struct prepared *prepared, CUdeviceptr scratch) {
    const struct winner *winner = call->winner;
    char *workspace = (char *)(uintptr_t)scratch;
    struct runtime_call enqueued = {
        &gpu_over_driver,
        call->site.stream,
        prepared->kernels,
        call->data,
        .workspace = workspace,
        .counters = winner->recipe.counter_bytes ? workspace + winner_counters_at(winner) : NULL,
        .has_stale_counters = true,
        .lt = &call->blas->lt,
        .handle = call->handle,
        .scales = {call->scales[0], call->scales[1]},
    };
    if (winner->is_direct) {
        enqueued.alpha = call->alpha;
        enqueued.beta = call->beta;
        enqueued.c = call->data[GEMM_C];
    }
    return runtime_run(&prepared->recipe, &enqueued).steps_done;
}

static bool result_is_spared(const struct runtime_recipe *recipe, int steps_done) {
    while (steps_done && recipe->steps[steps_done - 1].spares_result)
        steps_done--;
    return !steps_done;
}

enum verdict launch_winner(const struct call *call, cublasStatus_t *status) {
    const struct launch_site *site = &call->site;
    const struct winner *winner = call->winner;
    struct prepared *prepared = prepare(call);
    if (!prepared)
        return VERDICT_NOT_LAUNCHED;
    size_t bytes = (size_t)winner_scratch_bytes(winner);
    int64_t limit =
        site->graph ? call->exchange->graph_scratch_limit : call->exchange->scratch_limit;
    struct scratch scratch = bytes ? scratch_take(site, bytes, (size_t)limit) : (struct scratch){0};
    if (bytes && !scratch.memory)
        return VERDICT_NO_SCRATCH;
    int done = run(call, prepared, scratch.memory);
    if (bytes)
        scratch_return(site, scratch);
    *status =
        done == winner->recipe.step_count ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
    if (done == winner->recipe.step_count)
        return VERDICT_REPLACED;
    prepared->failed |= UINT64_C(1) << site->device;
    return call->gemm.beta == 0 || result_is_spared(&prepared->recipe, done) ? VERDICT_NOT_LAUNCHED
                                                                             : VERDICT_REPLACED;
}
