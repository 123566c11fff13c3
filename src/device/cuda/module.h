/* Compiling source for an open GPU, loading the binary and finding its kernels. */
#ifndef KERNRANK_DEVICE_CUDA_MODULE_H
#define KERNRANK_DEVICE_CUDA_MODULE_H

#include "device/cuda/gpu.h"

/* Compiled source on the GPU, shared by all who ask for it. It is loaded at its first use. */
struct module {
    struct module *next;
    char *source, *folder;
    int users;
    bool is_lasting; /* it serves other sizes too, so it stays loaded for later problems */
    struct compilation *compilation;
    cudaLibrary_t library;
    double compile_ms;
    char log[1024]; /* of the driver, if it fails to compile PTX */
    void *option_values[2];
};

/* Starts compiling for a request that may come, up to the next modules_drop_unused. */
struct module *module_expect(struct gpu *gpu, const char *source, const char *folder);
void modules_drop_unused(struct gpu *gpu);
/* Also the lasting ones of users' files, whose headers may have changed. */
void modules_drop_user_files(struct gpu *gpu);
/* Every request must be closed. */
struct module *module_request(struct gpu *gpu, const char *source, const char *folder);
#define NO_SUCH_KERNEL "there is no extern \"C\" __global__ function called "
/* NULL, with the reason, if the module does not compile or load, or has no such kernel. */
cudaKernel_t module_kernel(struct gpu *gpu, struct module *module, const char *name,
                           struct error *error);
void module_close(struct gpu *gpu, struct module *module);

#endif
