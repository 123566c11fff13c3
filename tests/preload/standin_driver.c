/* A stand-in for the driver, as far as the preloaded library uses it. Device memory is the host's,
 * and kernels are only printed. Stream 7 is being captured; $STANDIN_FAILS names a kernel that does
 * not launch. */
#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPTURED_STREAM = 7, MOST_OWNERS = 256 };

static _Thread_local int device;
static cuuint64_t capture = 1;
static struct {
    void *object;
    CUhostFn destroy;
} owners[MOST_OWNERS];
static int owner_count;

/* For the tests: device 0 is "Stand-in", 1 another kind, and -1 leaves no context. */
void standin_set_device(int number);
void standin_end_capture(bool destroy_graphs);
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count);

void standin_set_device(int number) {
    device = number;
}

void standin_end_capture(bool destroy_graphs) {
    capture++;
    for (; destroy_graphs && owner_count; owner_count--)
        owners[owner_count - 1].destroy(owners[owner_count - 1].object);
}

#define SAY(...) (printf(__VA_ARGS__), fflush(stdout), CUDA_SUCCESS)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr,
 * readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUresult cuCtxGetDevice(CUdevice *current) {
    *current = device;
    return device < 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice number) {
    snprintf(name, (size_t)size, "%s", number ? "Another" : "Stand-in");
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count) {
    *status = (size_t)stream == CAPTURED_STREAM ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                : CU_STREAM_CAPTURE_STATUS_NONE;
    *id = capture;
    *graph = (CUgraph)owners;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *options,
                           void **values, unsigned count, CUlibraryOption *more, void **more_values,
                           unsigned more_count) {
    return memcmp(code, "\177ELF", 4) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
    *kernel = (CUkernel)name;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments,
                          void **extra) {
    const char *failing = getenv("STANDIN_FAILS");
    if (failing && strcmp(failing, (const char *)kernel) == 0)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    return SAY("%s stream=%zu d=%zu\n", (const char *)kernel, (size_t)config->hStream,
               *(size_t *)arguments[2]);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    *pool = (CUmemoryPool)owners;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *memory, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
    *memory = (size_t)aligned_alloc(256, (bytes + 255) / 256 * 256);
    return SAY("borrow stream=%zu\n", (size_t)stream);
}

CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream) {
    free((void *)(size_t)memory);
    return SAY("return stream=%zu\n", (size_t)stream);
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes) {
    *memory = (size_t)malloc(bytes);
    return SAY("allocate bytes=%zu\n", bytes);
}

CUresult cuUserObjectCreate(CUuserObject *owner, void *object, CUhostFn destroy, unsigned count,
                            unsigned flags) {
    owners[owner_count].object = object;
    owners[owner_count++].destroy = destroy;
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
    const char *from = copy->srcHost ? copy->srcHost : (void *)(size_t)copy->srcDevice;
    char *to = copy->dstHost ? copy->dstHost : (void *)(size_t)copy->dstDevice;
    for (size_t i = 0; i < copy->Height; i++)
        memcpy(to + i * copy->dstPitch, from + i * copy->srcPitch, copy->WidthInBytes);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    *id = 1;
    return CUDA_SUCCESS;
}

#define DOES_NOTHING(name, ...)  \
    CUresult name(__VA_ARGS__) { \
        return CUDA_SUCCESS;     \
    }
DOES_NOTHING(cuCtxGetCurrent, CUcontext *context)
DOES_NOTHING(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *mode)
DOES_NOTHING(cuKernelSetAttribute, CUfunction_attribute which, int value, CUkernel kernel,
             CUdevice number)
DOES_NOTHING(cuMemPoolSetAttribute, CUmemoryPool pool, CUmemPool_attribute which, void *value)
DOES_NOTHING(cuMemsetD8Async, CUdeviceptr memory, unsigned char byte, size_t bytes, CUstream stream)
DOES_NOTHING(cuStreamSynchronize, CUstream stream)
DOES_NOTHING(cuGraphRetainUserObject, CUgraph graph, CUuserObject owner, unsigned count,
             unsigned flags)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr,
 * readability-non-const-parameter) */
