#include "api/machine.h"

#include <dlfcn.h>
#include <stdio.h>

#include "preload/library/objects.h"
#include "preload/library/process.h"

bool machine_open(void) {
    static atomic_bool started;
    if (started)
        return true;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    __typeof__(cuInit) *start;
    if (library && symbol_store((void *)&start, dlsym(library, "cuInit")) && !start(0) &&
        driver_open())
        started = true;
    (void)dlerror();
    return started;
}

int machine_current_device(void) {
    CUdevice device;
    return driver.cuCtxGetDevice(&device) ? 0 : device;
}

/* Each is retained once, and for good. */
static CUcontext primary_context(int device) {
    static _Atomic(CUcontext) contexts[MAX_DEVICES];
    CUcontext context = contexts[device];
    if (!context && !driver.cuDevicePrimaryCtxRetain(&context, device))
        contexts[device] = context;
    return contexts[device];
}

bool machine_enter(int device, struct saved_context *saved) {
    CUdevice current;
    *saved = (struct saved_context){driver.cuCtxGetDevice(&current) || current != device,
                                    CU_STREAM_CAPTURE_MODE_RELAXED};
    if (saved->has_pushed) {
        CUcontext context = device < MAX_DEVICES ? primary_context(device) : NULL;
        if (!context || driver.cuCtxPushCurrent_v2(context))
            return false;
    }
    driver.cuThreadExchangeStreamCaptureMode(&saved->mode);
    return true;
}

void machine_leave(struct saved_context *saved) {
    CUcontext popped;
    driver.cuThreadExchangeStreamCaptureMode(&saved->mode);
    if (saved->has_pushed)
        driver.cuCtxPopCurrent_v2(&popped);
}

static const struct blas *loaded_cublas(int64_t version) {
    const struct blas *found = NULL;
    const char *object;
    for (int i = 0; (object = object_at(i)); i++) {
        const struct blas *blas = strstr(object, "libcublas") && copy_is(object, "cublasLtMatmul")
                                      ? blas_at(object)
                                      : NULL;
        if (blas && blas->can_describe && (!found || blas->version_number == version))
            found = blas;
    }
    return found;
}

const struct blas *machine_cublas(int64_t version) {
    const struct blas *found = loaded_cublas(version);
    char soname[48];
    snprintf(soname, sizeof soname, "libcublasLt.so.%d",
             version ? (int)(version / 10000) : CUBLAS_VER_MAJOR);
    if (!found && dlopen(soname, RTLD_LAZY))
        found = loaded_cublas(version);
    (void)dlerror();
    return found;
}

struct kept_handle {
    const struct blas *blas;
    int device;
    cublasLtHandle_t handle;
    struct kept_handle *next;
};

/* Destroying a handle waits for the GPU, so threads that meet here each add one. */
cublasLtHandle_t machine_handle(const struct blas *blas, int device) {
    static _Atomic(struct kept_handle *) handles;
    for (const struct kept_handle *kept = handles; kept; kept = kept->next)
        if (kept->blas == blas && kept->device == device)
            return kept->handle;
    cublasLtHandle_t handle;
    if (!blas->cublasLtCreate || blas->cublasLtCreate(&handle))
        return NULL;
    struct kept_handle *added = xcalloc(1, sizeof *added);
    *added = (struct kept_handle){blas, device, handle};
    while (!atomic_compare_exchange_weak(&handles, &added->next, added))
        continue;
    return handle;
}
