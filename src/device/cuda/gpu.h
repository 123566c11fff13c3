/* The state of an open GPU. Everything runs on one stream. */
#ifndef KERNRANK_DEVICE_CUDA_GPU_H
#define KERNRANK_DEVICE_CUDA_GPU_H

#include <cuda_runtime_api.h>

#include "device/device.h"
#include "kernel/compiler/jit.h"
#include "kernel/contract.h"

struct gpu {
    struct kernel_target target;
    cudaStream_t stream;
    struct jit *jit;
    struct error failure; /* the first since the last finish; empty if none */

    void *scratch; /* read to evict L2, and written by the reference; several times L2 */
    int64_t scratch_bytes;

    struct module *modules; /* a list of all that are in use */
    struct support *support;
    struct timer *timer;
    struct loaded_file *kernel_files; /* a list */
    struct cublas_handles *cublas;    /* NULL until a provider needs them */
};

static inline struct gpu *gpu_of(const struct device *device) {
    return device->state;
}

static inline struct kernel_target gpu_target_for(const struct workload *workload) {
    return kernel_target_of(&workload->device->info, workload->workspace_bytes);
}

/* Keeps a failure for the next finish, and returns whether the call succeeded. */
bool gpu_check(struct gpu *gpu, cudaError_t result, const char *call);
#define GPU_CHECK(gpu, function, ...) gpu_check(gpu, function(__VA_ARGS__), #function)

#endif
