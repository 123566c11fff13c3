#include "preload/library/prepared.h"

#include "preload/library/gpu.h"
#include "preload/library/process.h"

static bool load_kernels(const struct call *call, const struct driver *driver, struct prepared *p) {
    const struct winner *winner = call->winner;
    CUlibrary library;
    bool ok = !driver->cuLibraryLoadData(&library, exchange_at(call->exchange, winner->cubin_at),
                                         NULL, NULL, 0, NULL, NULL, 0);
    for (int i = 0; ok && i < winner->recipe.kernel_count; i++)
        ok = !driver->cuLibraryGetKernel((CUkernel *)&p->kernels[i], library,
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
    const struct winner *first = exchange_at(call->exchange, call->exchange->winners_at);
    if (!all) {
        process_lock();
        if (!all)
            all = calloc((size_t)call->exchange->winner_count, sizeof(prepared_slot));
        process_unlock();
    }
    return all ? all + (call->winner - first) : NULL;
}

/* Loading can wait for the GPU, so it takes no lock: threads that meet here each do it. Unloading
 * can too, so even the kernels of those that come second stay. */
static void load_into(prepared_slot *slot, const struct call *call, const struct driver *driver) {
    struct prepared *p = calloc(1, sizeof *p), *none = NULL;
    if (!p)
        return;
    p->recipe = call->winner->recipe;
    p->recipe.steps = exchange_at(call->exchange, call->winner->steps_at);
    p->loaded = !call->winner->cubin_at || load_kernels(call, driver, p);
    if (!atomic_compare_exchange_strong(slot, &none, p))
        free(p);
}

struct prepared *prepared_get(const struct call *call, const struct launch_site *site) {
    prepared_slot *slot = slot_of(call);
    if (slot && !*slot)
        load_into(slot, call, site->driver);
    struct prepared *p = slot ? *slot : NULL;
    uint64_t device = UINT64_C(1) << site->device;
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
