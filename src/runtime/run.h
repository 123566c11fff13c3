/* Prepares a recipe's kernels and enqueues its steps. With RUNTIME_WITHOUT_CUBLASLT defined it
 * needs no header of cuBLASLt, and takes no recipe that calls it. */
#ifndef RUNTIME_RUN_H
#define RUNTIME_RUN_H

#include <cuda_runtime_api.h>
#include <string.h>

#include "runtime/recipe.h"
#include "runtime/tensor_map.h"
#ifndef RUNTIME_WITHOUT_CUBLASLT
#include "runtime/matmul.h"
#endif

/* The functions of CUDA's runtime library, or stand-ins for them over the driver. */
struct runtime_cuda {
    cudaError_t (*launch)(const cudaLaunchConfig_t *config, const void *kernel, void **arguments);
    cudaError_t (*set_attribute)(const void *kernel, enum cudaFuncAttribute attribute, int value);
    /* As cudaMemsetAsync. Only a call with stale counters needs it. */
    cudaError_t (*fill)(void *memory, int byte, size_t bytes, cudaStream_t stream);
    /* Only a recipe with tensor maps needs it. */
    cudaError_t (*encode_map)(const struct runtime_map_request *request,
                              struct runtime_encoded_map *map);
};

/* The runtime library hands out the driver's function, so the driver need not be linked. */
RUNTIME_FUNCTION cudaError_t runtime_linked_encode_map(const struct runtime_map_request *request,
                                                       struct runtime_encoded_map *map) {
    static void *known;
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!found) {
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault,
                                         NULL);
        if (!found)
            return cudaErrorCallRequiresNewerDriver;
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    runtime_map_encoder *encoder;
    memcpy((void *)&encoder, (const void *)&found, sizeof encoder);
    cudaError_t error = (cudaError_t)runtime_map_encode(encoder, request, map);
    int device = 0;
    /* A thread that has not used the runtime library yet has no context, which the driver needs. */
    if (error == cudaErrorDeviceUninitialized && !cudaGetDevice(&device) && !cudaSetDevice(device))
        error = (cudaError_t)runtime_map_encode(encoder, request, map);
    return error;
}

RUNTIME_FUNCTION const struct runtime_cuda *runtime_linked_cuda(void) {
    static const struct runtime_cuda linked = {cudaLaunchKernelExC, cudaFuncSetAttribute, NULL,
                                               runtime_linked_encode_map};
    return &linked;
}

struct runtime_call {
    const struct runtime_cuda *cuda;
    cudaStream_t stream;
    const void *const *kernels; /* the recipe's, loaded and prepared */
    const void *const *operands;
    const int64_t *sizes; /* the symbols of its expressions, if it has any */
    char *workspace, *counters;
    int has_stale_counters; /* they are not known to be zero, so the call clears them first */
#ifndef RUNTIME_WITHOUT_CUBLASLT
    const struct runtime_cublaslt *lt;
    cublasLtHandle_t handle;
    const void *scales[2]; /* of whole fp8 operands, where the operands include no scales */
    /* A recipe of one call of cuBLASLt can take these in place of its own scalars and of D. */
    const void *alpha, *beta, *c;
#endif
};

/* If a step was not enqueued, one of the two codes says why. */
struct runtime_outcome {
    int steps_done; /* counts those that the call leaves out, too */
    cudaError_t error;
    int library_status;
    int refused_map; /* the tensor map that gave the error, counting from 1; else 0 */
};

/* Once for each device, before a recipe's first call there. */
RUNTIME_FUNCTION cudaError_t runtime_prepare(const struct runtime_cuda *cuda,
                                             const struct runtime_recipe *recipe,
                                             const void *const *kernels) {
    unsigned allowed[RUNTIME_MAX_KERNELS] = {0};
    cudaError_t error = cudaSuccess;
    for (int i = 0; i < recipe->step_count; i++) {
        const struct runtime_step *step = &recipe->steps[i];
        if (step->kernel != RUNTIME_MATMUL && step->geometry.shared_bytes > allowed[step->kernel])
            allowed[step->kernel] = step->geometry.shared_bytes;
    }
    /* Only the largest size is set, since another thread may already be launching with it. */
    for (int i = 0; !error && i < RUNTIME_MAX_KERNELS; i++)
        if (allowed[i])
            error = cuda->set_attribute(kernels[i], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        (int)allowed[i]);
    return error;
}

RUNTIME_FUNCTION cudaError_t runtime_launch(const struct runtime_cuda *cuda, const void *kernel,
                                            const struct runtime_geometry *geometry,
                                            void **arguments, cudaStream_t stream) {
    cudaLaunchAttribute attributes[2];
    cudaLaunchConfig_t config;
    memset((void *)attributes, 0, sizeof attributes);
    memset((void *)&config, 0, sizeof config);
    memcpy((void *)&config.gridDim, geometry->grid, sizeof geometry->grid);
    memcpy((void *)&config.blockDim, geometry->block, sizeof geometry->block);
    config.dynamicSmemBytes = geometry->shared_bytes;
    config.stream = stream;
    config.attrs = attributes;
    if (geometry->cluster[0]) {
        cudaLaunchAttribute *cluster = &attributes[config.numAttrs++];
        cluster->id = cudaLaunchAttributeClusterDimension;
        cluster->val.clusterDim.x = geometry->cluster[0];
        cluster->val.clusterDim.y = geometry->cluster[1];
        cluster->val.clusterDim.z = geometry->cluster[2];
    }
    if (geometry->overlaps) {
        cudaLaunchAttribute *overlap = &attributes[config.numAttrs++];
        overlap->id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap->val.programmaticStreamSerializationAllowed = 1;
    }
    return cuda->launch(&config, kernel, arguments);
}

/* The address that an argument's value is added to. */
RUNTIME_FUNCTION int64_t runtime_base_of(const struct runtime_argument *argument,
                                         const struct runtime_call *call) {
    switch (argument->kind) {
    case RUNTIME_OPERAND:
        return (intptr_t)call->operands[argument->which];
    case RUNTIME_WORKSPACE:
        return (intptr_t)call->workspace;
    case RUNTIME_COUNTERS:
        return (intptr_t)call->counters;
    default:
        return 0;
    }
}

/* Gives the 64 bits of each of the step's arguments. */
RUNTIME_FUNCTION int runtime_resolve_arguments(const struct runtime_recipe *recipe,
                                               const struct runtime_step *step,
                                               const struct runtime_call *call, int64_t *values) {
    for (int i = 0; i < step->argument_count; i++) {
        const struct runtime_argument *argument = &step->arguments[i];
        values[i] = argument->value;
        if (!runtime_resolve(recipe, argument->expression, call->sizes, &values[i]))
            return 0;
        values[i] += runtime_base_of(argument, call);
    }
    return 1;
}

/* Encodes the recipe's maps, up to the first that fails. */
RUNTIME_FUNCTION struct runtime_outcome runtime_encode_maps(const struct runtime_recipe *recipe,
                                                            const struct runtime_call *call,
                                                            struct runtime_encoded_map *maps) {
    struct runtime_outcome outcome = {0, cudaSuccess, 0, 0};
    int64_t wanted = 1;
    /* The rules of the maps are among the requirements, which are the first step's condition. */
    if (recipe->map_count &&
        !runtime_resolve(recipe, recipe->steps->condition, call->sizes, &wanted))
        outcome.error = cudaErrorInvalidValue;
    for (int i = 0; !outcome.error && i < recipe->map_count; i++) {
        const struct runtime_map *map = &recipe->maps[i];
        struct runtime_map_request request;
        memset(&request, 0, sizeof request);
        memset(&maps[i], 0, sizeof maps[i]);
        if (!map->rank)
            continue;
        int64_t base = runtime_base_of(&map->start, call);
        outcome.error = runtime_map_resolve(recipe, map, base, call->sizes, &request)
                            ? call->cuda->encode_map(&request, &maps[i])
                            : cudaErrorInvalidValue;
        outcome.refused_map = outcome.error ? i + 1 : 0;
    }
    return outcome;
}

RUNTIME_FUNCTION cudaError_t runtime_run_kernel(const struct runtime_recipe *recipe,
                                                const struct runtime_step *step,
                                                const struct runtime_call *call,
                                                struct runtime_encoded_map *maps) {
    struct runtime_geometry geometry = step->geometry;
    int64_t values[RUNTIME_MAX_ARGUMENTS];
    void *arguments[RUNTIME_MAX_ARGUMENTS];
    for (int i = 0; i < 3; i++) {
        int64_t side = geometry.grid[i];
        if (!runtime_resolve(recipe, step->grid_expressions[i], call->sizes, &side) || side < 1 ||
            side > INT32_MAX)
            return cudaErrorInvalidConfiguration;
        geometry.grid[i] = (unsigned)side;
    }
    if (!runtime_resolve_arguments(recipe, step, call, values))
        return cudaErrorInvalidValue;
    for (int i = 0; i < step->argument_count; i++)
        arguments[i] = step->arguments[i].kind == RUNTIME_MAP
                           ? (void *)&maps[step->arguments[i].which]
                           : (void *)&values[i];
    if (step->maps_parameter)
        arguments[step->maps_parameter] = maps;
    return runtime_launch(call->cuda, call->kernels[step->kernel], &geometry, arguments,
                          call->stream);
}

#ifndef RUNTIME_WITHOUT_CUBLASLT
/* The library's workspace runs from a fixed place to the end of the recipe's. */
RUNTIME_FUNCTION int64_t runtime_library_bytes(const struct runtime_recipe *recipe,
                                               const struct runtime_step *step) {
    return recipe->workspace_bytes - step->arguments[RUNTIME_LIBRARY_WORKSPACE].value;
}

/* `at` holds the addresses of a step that calls cuBLASLt. */
RUNTIME_FUNCTION cublasStatus_t runtime_multiply(const struct runtime_call *call,
                                                 const struct runtime_descriptors *described,
                                                 const cublasLtMatmulAlgo_t *algo, void *const *at,
                                                 size_t library_bytes) {
    return call->lt->multiply(
        call->handle, described->operation, call->alpha ? call->alpha : &described->alpha,
        at[RUNTIME_A], described->a, at[RUNTIME_B], described->b,
        call->beta ? call->beta : &described->beta, call->c ? call->c : at[RUNTIME_D], described->d,
        at[RUNTIME_D], described->d, algo, library_bytes ? at[RUNTIME_LIBRARY_WORKSPACE] : NULL,
        library_bytes, call->stream);
}

/* The first such step of a call fills in the descriptors. */
RUNTIME_FUNCTION int runtime_run_matmul(const struct runtime_recipe *recipe,
                                        const struct runtime_step *step,
                                        const struct runtime_call *call,
                                        struct runtime_descriptors *described) {
    int64_t values[RUNTIME_MAX_ARGUMENTS] = {0};
    void *at[RUNTIME_MATMUL_ARGUMENTS];
    struct runtime_matmul sized;
    if (!runtime_resolve_arguments(recipe, step, call, values))
        return CUBLAS_STATUS_INVALID_VALUE;
    for (int i = 0; i < RUNTIME_MATMUL_ARGUMENTS; i++)
        at[i] = (void *)(uintptr_t)values[i];
    const void *const scales[] = {at[RUNTIME_A_SCALES] ? at[RUNTIME_A_SCALES] : call->scales[0],
                                  at[RUNTIME_B_SCALES] ? at[RUNTIME_B_SCALES] : call->scales[1]};
    if (!described->operation &&
        !(runtime_resolve_matmul(recipe, call->sizes, &sized) &&
          runtime_describe(call->lt, &sized, at[RUNTIME_BIAS], scales, described)))
        return CUBLAS_STATUS_INVALID_VALUE;
    cublasLtMatmulAlgo_t algo;
    memcpy(&algo, recipe->matmul.algo, sizeof algo);
    return (int)runtime_multiply(call, described, &algo, at,
                                 (size_t)runtime_library_bytes(recipe, step));
}
#endif

/* Enqueues the steps, up to the first that fails. */
RUNTIME_FUNCTION struct runtime_outcome runtime_run(const struct runtime_recipe *recipe,
                                                    const struct runtime_call *call) {
    struct runtime_encoded_map maps[RUNTIME_MAX_MAPS];
    struct runtime_outcome outcome = runtime_encode_maps(recipe, call, maps);
#ifndef RUNTIME_WITHOUT_CUBLASLT
    struct runtime_descriptors described;
    memset(&described, 0, sizeof described);
#endif
    if (!outcome.error && recipe->counter_bytes && call->has_stale_counters)
        outcome.error =
            call->cuda->fill(call->counters, 0, (size_t)recipe->counter_bytes, call->stream);
    while (!outcome.error && !outcome.library_status && outcome.steps_done < recipe->step_count) {
        const struct runtime_step *step = &recipe->steps[outcome.steps_done];
        int64_t wanted = 1;
        if (!runtime_resolve(recipe, step->condition, call->sizes, &wanted))
            outcome.error = cudaErrorInvalidValue;
        else if (wanted && step->kernel != RUNTIME_MATMUL)
            outcome.error = runtime_run_kernel(recipe, step, call, maps);
#ifndef RUNTIME_WITHOUT_CUBLASLT
        else if (wanted)
            outcome.library_status = runtime_run_matmul(recipe, step, call, &described);
#endif
        outcome.steps_done += !outcome.error && !outcome.library_status;
    }
#ifndef RUNTIME_WITHOUT_CUBLASLT
    runtime_forget(call->lt, &described);
#endif
    return outcome;
}

#endif
