/* The state of an open GPU. Everything runs on one stream. */
#ifndef KERNRANK_DEVICE_CUDA_GPU_H
#define KERNRANK_DEVICE_CUDA_GPU_H

#include <cuda_runtime_api.h>

#include "device/provider.h"
#include "kernel/compiler/jit.h"

struct gpu {
    int sm_count;
    cudaStream_t stream;
    struct jit *jit;
    struct error failure; /* the first since the last finish; empty if none */

    void *scratch; /* read to evict L2, and written by the reference; several times L2 */
    int64_t scratch_bytes;

    struct module *modules;                 /* a list of all that are in use */
    struct VEC_OF(struct module *) support; /* the tools, then each operation's reference */
    void *results;                          /* of the tools, on the device */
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
static inline bool gpu_check(struct gpu *gpu, cudaError_t result, const char *call) {
    if (result != cudaSuccess && !gpu->failure.text[0])
        error_set(&gpu->failure, "%s: %s", call, cudaGetErrorString(result));
    return result == cudaSuccess;
}
#define GPU_CHECK(gpu, function, ...) gpu_check(gpu, function(__VA_ARGS__), #function)

/* Tries CUPTI unless `events_only`, and sets the device's timer name and notice. */
void timer_open(struct device *device, bool events_only);
/* Evicts L2 as before a timed call. */
void timer_evict(struct gpu *gpu);

/* Members of struct device_ops. */
bool gpu_providers(struct device *device, const struct strings *kernel_paths,
                   struct providers *providers, struct error *error);
extern const struct recipe_ops gpu_recipe_ops;
bool reference_compute(const struct workload *workload, const struct source *on_host,
                       const struct reference *reference, struct error *error);
void timer_begin_timing(const struct workload *workload);
void timer_end_timing(struct device *device);
void timer_collect(struct device *device, struct timings *timings);
bool counting_collect(const struct workload *workload, const struct counted_call *call,
                      struct counter_values *values, struct error *error);
bool counting_check_metrics(struct device *device, const struct strings *metrics,
                            struct error *error);

#endif
