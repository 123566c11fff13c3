#include "preload/library/launch.h"

#include "preload/library/gpu.h"
#include "preload/library/prepared.h"

/* Returns how many steps were enqueued. The scratch has served other calls, so it holds anything.
 */
static int run(const struct call *call, const struct prepared *prepared, CUdeviceptr scratch) {
    const struct winner *winner = call->winner;
    char *workspace = (char *)(uintptr_t)scratch;
    struct runtime_call enqueued = {
        &gpu_over_driver,
        call->stream,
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

enum verdict launch_winner(const struct call *call, const struct launch_site *site,
                           cublasStatus_t *status) {
    const struct winner *winner = call->winner;
    struct prepared *prepared = prepared_get(call, site);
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
