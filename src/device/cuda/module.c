#include "device/cuda/module.h"

enum { MOST_LASTING = 256 };

struct module *module_expect(struct gpu *gpu, const char *source, const char *folder) {
    const char *place = folder ? folder : "";
    for (struct module *module = gpu->modules; module; module = module->next)
        if (strcmp(module->source, source) == 0 && strcmp(module->folder, place) == 0)
            return module;
    struct module added = {gpu->modules, xstrdup(source), xstrdup(place),
                           .compilation = jit_request(gpu->jit, source, folder)};
    return gpu->modules = xmemdup(&added, sizeof added);
}

struct module *module_request(struct gpu *gpu, const char *source, const char *folder) {
    struct module *module = module_expect(gpu, source, folder);
    module->users++;
    return module;
}

cudaKernel_t module_kernel(struct gpu *gpu, struct module *module, const char *name,
                           struct error *error) {
    cudaError_t result = cudaSuccess;
    cudaKernel_t kernel = NULL;
    if (!module->library) {
        const struct binary *binary = jit_wait(gpu->jit, module->compilation, error);
        if (!binary)
            return NULL;
        module->compile_ms = binary->compile_ms;
        static enum cudaJitOption options[] = {cudaJitErrorLogBuffer,
                                               cudaJitErrorLogBufferSizeBytes};
        module->option_values[0] = module->log;
        module->option_values[1] = (void *)(sizeof module->log - 1);
        result = cudaLibraryLoadData(&module->library, binary->cubin.data, options,
                                     module->option_values, COUNT_OF(options), NULL, NULL, 0);
    }
    struct cudaFuncAttributes attributes;
    if (result == cudaSuccess)
        result = cudaLibraryGetKernel(&kernel, module->library, name);
    if (result == cudaSuccess && *module->folder) /* the driver compiles a user's PTX only now */
        result = cudaFuncGetAttributes(&attributes, kernel);
    if (result == cudaSuccess)
        return kernel;
    cudaGetLastError();
    if (result == cudaErrorSymbolNotFound)
        error_set(error, NO_SUCH_KERNEL "%s", name);
    else
        error_set(error, "cannot load %s: %s%s%s", name, cudaGetErrorString(result),
                  *module->log ? "\n" : "", module->log);
    return NULL;
}

/* Unloads the modules that nobody holds, or just `only` if that is given. The newest MOST_LASTING
 * of the lasting ones stay. */
static void drop(struct gpu *gpu, const struct module *only) {
    int lasting = 0;
    for (struct module **link = &gpu->modules; *link;) {
        struct module *module = *link;
        if (module->users || (module->is_lasting && lasting++ < MOST_LASTING) ||
            (only && module != only)) {
            link = &module->next;
            continue;
        }
        *link = module->next;
        if (module->library)
            cudaLibraryUnload(module->library);
        jit_release(gpu->jit, module->compilation);
        free(module->source);
        free(module->folder);
        free(module);
    }
}

void modules_drop_unused(struct gpu *gpu) {
    drop(gpu, NULL);
}

void modules_drop_user_files(struct gpu *gpu) {
    for (struct module *module = gpu->modules; module; module = module->next)
        module->is_lasting &= !*module->folder;
    drop(gpu, NULL);
}

void module_close(struct gpu *gpu, struct module *module) {
    module->compile_ms = 0;
    module->users--;
    drop(gpu, module);
}
