/* The application's own CUDA driver. Neither library of ours links it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_DRIVER_H
#define KERNRANK_PRELOAD_LIBRARY_DRIVER_H

#include <cuda.h>

#include "preload/library/objects.h"

#define DRIVER_FUNCTIONS(X)                \
    X(cuCtxGetDevice, )                    \
    X(cuDeviceGetAttribute, )              \
    X(cuStreamGetCtx, )                    \
    X(cuDeviceGetName, )                   \
    X(cuThreadExchangeStreamCaptureMode, ) \
    X(cuLibraryLoadData, )                 \
    X(cuLibraryGetKernel, )                \
    X(cuKernelSetAttribute, )              \
    X(cuLaunchKernelEx, )                  \
    X(cuMemPoolCreate, )                   \
    X(cuMemPoolSetAttribute, )             \
    X(cuMemAllocFromPoolAsync, )           \
    X(cuMemFreeAsync, )                    \
    X(cuMemAlloc_v2, )                     \
    X(cuMemsetD8Async, )                   \
    X(cuMemcpy2DAsync_v2, )                \
    X(cuStreamSynchronize, )               \
    X(cuUserObjectCreate, )                \
    X(cuGraphRetainUserObject, )           \
    X(cuStreamGetId, )                     \
    X(cuStreamCreate, )                    \
    X(cuStreamDestroy_v2, )                \
    X(cuDevicePrimaryCtxRetain, )          \
    X(cuCtxPushCurrent_v2, )               \
    X(cuCtxPopCurrent_v2, )                \
    X(cuCtxGetCurrent, )                   \
    X(cuCtxGetId, )

/* A driver that lacks these also lacks what they concern: tensor maps, green contexts and kinds of
 * edges. */
#define NEWER_DRIVER_FUNCTIONS(X)  \
    X(cuTensorMapEncodeTiled, )    \
    X(cuCtxGetDevResource, )       \
    X(cuStreamGetCaptureInfo_v3, ) \
    X(cuGraphNodeGetDependencies_v2, )

/* To be used only after driver_open has succeeded. */
extern struct driver {
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
    NEWER_DRIVER_FUNCTIONS(FUNCTION_POINTER)
    /* Every driver from 11.3 has these versions, but newer headers do not declare them. */
    CUresult (*node_dependencies)(CUgraphNode, CUgraphNode *, size_t *);
    CUresult (*capture_info)(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                             const CUgraphNode **, size_t *);
} driver;

/* Fails if the driver is not loaded, or is too old. */
bool driver_open(void);

#endif
