/* Finding and opening devices. */
#ifndef KERNRANK_DEVICE_DEVICES_H
#define KERNRANK_DEVICE_DEVICES_H

#include "kernel/recipe.h"
#include "problem/settings.h"

/* Appends the GPUs, then the CPU, without opening any. If there is no GPU, `why_no_gpu` says why.
 * It calls CUDA, so it is not for a process that runs a worker. */
void devices_list(struct device_infos *found, struct error *why_no_gpu);
/* Opens the GPU or the CPU that settings->device names. */
struct device *devices_open(const struct settings *settings, struct error *error);

/* A recipe to compile for a GPU that need not be present, and the result. */
struct compile_job {
    struct recipe recipe; /* passed over if it has no source */
    int arch;
    const char *candidate; /* for the caller's messages */
    struct strbuf cubin;
    char *failure; /* NULL if it compiled */
};
struct compile_jobs VEC_OF(struct compile_job);

/* With their recipes. */
void compile_jobs_free(struct compile_jobs *jobs);

/* The rest are defined by cuda/ where the program links that. Otherwise the first two, which need a
 * GPU, come from no_cuda.c or the tests' scripted device, and the others from no_toolkit.c. */

/* Appends at least one GPU, or fails with the reason why there is none. */
bool gpus_list(struct device_infos *found, struct error *error);
struct device *gpus_open(const struct device_info *info, const struct settings *settings,
                         struct error *error);
/* Appends a line "NAME VERSION" for each linked library of CUDA. */
void gpus_describe_toolkit(struct strbuf *out);
/* Loads cuBLAS and appends its version and path; nothing if the build has none. */
bool gpus_describe_cublas(struct strbuf *out, struct error *error);
/* Compiles on every core. */
void gpus_compile(struct compile_job *jobs, size_t count);

#endif
