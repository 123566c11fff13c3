/* Loads recipes on a GPU and hands their calls to the runtime. */
#include "base/integer.h"
#include "device/cuda/cublas_loader.h"
#include "device/cuda/module.h"
#include "kernel/parameters.h"
#include "runtime/run.h"

enum { COUNTER_GUARD = 0xa5 };

struct loaded_recipe {
    const struct workload *workload;
    const struct recipe *recipe;
    struct module *module;
    const void *kernels[RUNTIME_MAX_KERNELS];
    char *counters; /* between two guard bands */
    int64_t guard_bytes;
};

static enum readiness from_cuda(cudaError_t result, const char *name, struct error *error) {
    if (result == cudaSuccess)
        return READY;
    cudaGetLastError(); /* or the next library call would report it as its own */
    error_set(error, "%s: %s", name, cudaGetErrorString(result));
    /* A block or cluster that is too large for this GPU is no fault of the kernel. */
    return result == cudaErrorLaunchOutOfResources || result == cudaErrorInvalidClusterSize
               ? NOT_SUPPORTED
               : BROKEN;
}

static enum readiness allocate_counters(struct loaded_recipe *loaded, struct error *error) {
    struct device *device = loaded->workload->device;
    int64_t bytes = loaded->recipe->plain.counter_bytes;
    if (!bytes)
        return READY;
    int64_t guard = loaded->guard_bytes =
        round_up(loaded->workload->settings->guard_bytes, RUNTIME_FULL_ALIGNMENT);
    char *block = device->ops->allocate(device, bytes + 2 * guard);
    if (!block)
        return from_cuda(cudaErrorMemoryAllocation, "counters", error);
    loaded->counters = block + guard;
    device->ops->set(device, block, COUNTER_GUARD, bytes + 2 * guard);
    device->ops->set(device, loaded->counters, 0, bytes);
    return READY;
}

static const char *find_damage(const struct loaded_recipe *loaded) {
    struct device *device = loaded->workload->device;
    int64_t guard = loaded->guard_bytes, bytes = loaded->recipe->plain.counter_bytes;
    if (!bytes)
        return NULL;
    if (!device_holds(device, loaded->counters - guard, guard, COUNTER_GUARD))
        return "wrote before the start of its counters";
    if (!device_holds(device, loaded->counters + bytes, guard, COUNTER_GUARD))
        return "wrote past the end of its counters";
    return device_holds(device, loaded->counters, bytes, 0) ? NULL
                                                            : "left a counter that is not zero";
}

static bool check_parameters(const struct loaded_recipe *loaded, struct error *error) {
    struct parameter_sizes sizes[RUNTIME_MAX_KERNELS] = {0};
    size_t offset, bytes;
    for (int i = 0; i < loaded->recipe->plain.kernel_count; i++)
        while (cudaFuncGetParamInfo(loaded->kernels[i], sizes[i].count, &offset, &bytes) ==
               cudaSuccess)
            VEC_PUSH(&sizes[i], bytes);
    cudaGetLastError();
    bool ok = parameters_check(loaded->recipe, loaded->workload->problem, sizes, error);
    for (int i = 0; i < RUNTIME_MAX_KERNELS; i++)
        VEC_FREE(&sizes[i]);
    return ok;
}

static bool find_kernel(struct loaded_recipe *loaded, const struct binary *binary, int kernel,
                        struct error *error) {
    const struct recipe *recipe = loaded->recipe;
    SCOPED_PTR char *symbol = recipe_symbol(recipe, kernel, &binary->cubin);
    loaded->kernels[kernel] =
        module_kernel(gpu_of(loaded->workload->device), loaded->module, symbol, error);
    if (loaded->kernels[kernel] || !recipe->path)
        return loaded->kernels[kernel] != NULL;
    size_t step = 0;
    while (recipe->steps.items[step].kernel != kernel)
        step++;
    if (source_is_standalone(recipe->source) && text_starts_with(error->text, NO_SUCH_KERNEL))
        error_set(error, "%s is not a __global__ function", recipe->kernels[kernel].text);
    return error_prefix(error, "%s:%d", recipe->path, recipe->signatures[step].line);
}

static enum readiness load_kernels(struct loaded_recipe *loaded, struct error *error) {
    const struct recipe *recipe = loaded->recipe;
    struct gpu *gpu = gpu_of(loaded->workload->device);
    loaded->module = module_request(gpu, recipe->source, recipe->folder);
    const struct binary *binary = jit_wait(gpu->jit, loaded->module->compilation, error);
    for (int i = 0; i < recipe->plain.kernel_count; i++)
        if (!binary || !find_kernel(loaded, binary, i, error))
            return BROKEN;
    loaded->module->is_lasting = recipe->capacity.count > 0;
    if (from_cuda(runtime_prepare(runtime_linked_cuda(), &recipe->plain, loaded->kernels),
                  "its shared memory", error) != READY)
        return NOT_SUPPORTED;
    if (recipe->path && !check_parameters(loaded, error))
        return BROKEN;
    return allocate_counters(loaded, error);
}

static void unload(struct loaded_recipe *loaded) {
    if (loaded->module)
        module_close(gpu_of(loaded->workload->device), loaded->module);
    if (loaded->counters)
        cudaFree(loaded->counters - loaded->guard_bytes);
    free(loaded);
}

static enum readiness load(const struct workload *workload, const struct recipe *recipe,
                           struct loaded_recipe **out, double *compile_ms, struct error *error) {
    struct loaded_recipe *loaded =
        xmemdup(&(struct loaded_recipe){workload, recipe}, sizeof *loaded);
    enum readiness readiness = recipe->source ? load_kernels(loaded, error) : READY;
    *compile_ms = loaded->module ? loaded->module->compile_ms : 0;
    if (readiness == READY)
        *out = loaded;
    else
        unload(loaded);
    return readiness;
}

static enum readiness enqueue(const struct loaded_recipe *loaded, struct error *error) {
    const struct workload *workload = loaded->workload;
    const struct recipe *recipe = loaded->recipe;
    const struct gpu *gpu = gpu_of(workload->device);
    struct runtime_call call = {runtime_linked_cuda(),
                                gpu->stream,
                                loaded->kernels,
                                (const void *const *)workload->data,
                                recipe->sizes,
                                .workspace = workload->workspace,
                                .counters = loaded->counters};
    if (runtime_has_matmul(&recipe->plain)) {
        call.lt = &gpu->cublas->functions;
        call.handle = gpu->cublas->lt;
        call.scales[0] = gpu->cublas->scales;
        call.scales[1] = gpu->cublas->scales + FP8_SCALE_STEP;
    }
    struct runtime_outcome outcome = runtime_run(&recipe->plain, &call);
    if (outcome.refused_map) {
        cudaGetLastError();
        error_set(error, "the driver refuses its tensor map number %d: %s", outcome.refused_map,
                  cudaGetErrorString(outcome.error));
        return NOT_SUPPORTED;
    }
    if (outcome.error) {
        int kernel = recipe->steps.items[outcome.steps_done].kernel;
        return from_cuda(outcome.error,
                         kernel == RUNTIME_MATMUL ? "cuBLASLt" : recipe->kernels[kernel].text,
                         error);
    }
    if (!outcome.library_status)
        return READY;
    cudaGetLastError();
    error_set(error, "it passed cuBLASLt's check, but the library cannot launch it (%s)",
              cublas.cublasGetStatusName((cublasStatus_t)outcome.library_status));
    return NOT_SUPPORTED;
}

static double local_bytes(const struct loaded_recipe *loaded) {
    double most = (double)NAN;
    struct cudaFuncAttributes attributes;
    for (int i = 0; i < loaded->recipe->plain.kernel_count; i++)
        if (cudaFuncGetAttributes(&attributes, loaded->kernels[i]) == cudaSuccess)
            most = fmax(most, (double)attributes.localSizeBytes);
    cudaGetLastError();
    return most;
}

const struct recipe_ops gpu_recipe_ops = {load, enqueue, find_damage, unload, local_bytes};
