/* The GPU that a call would run on, and the runtime's way to it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_GPU_H
#define KERNRANK_PRELOAD_LIBRARY_GPU_H

#include "preload/library/symbols.h"

struct current_gpu {
    CUdevice device;
    const char *name; /* NULL if the thread has no context */
    int sm_count;     /* those that the stream may use: fewer in a green context or under MPS */
};

struct current_gpu gpu_of_stream(CUstream stream);

/* Only after driver_get has succeeded. */
extern const struct runtime_cuda gpu_over_driver;

#endif
