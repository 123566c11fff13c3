/* The GPU that a call would run on, and the runtime's way to it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_GPU_H
#define KERNRANK_PRELOAD_LIBRARY_GPU_H

#include "preload/library/driver.h"
#include "runtime/run.h"

/* Where a call's work goes. */
struct launch_site {
    CUdevice device;
    CUstream stream;
    /* The id of the stream's context. A context made after a reset has another. */
    unsigned long long context;
    bool is_captured;
    CUgraph graph; /* that it is captured into */
    cuuint64_t capture;
};

/* Fills in the last three members. */
bool launch_site_find(struct launch_site *site);

/* Gives the site the current device and its stream's context, and the machine the device's name and
 * the SMs that the stream may use, which are fewer in a green context or under MPS. Fails if the
 * thread has no context. */
bool gpu_find(struct launch_site *site, struct runtime_machine *machine);

/* Only after driver_open has succeeded. */
extern const struct runtime_cuda gpu_over_driver;

#endif
