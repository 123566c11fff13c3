/* The GPU that a call would run on, and the runtime's way to it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_GPU_H
#define KERNRANK_PRELOAD_LIBRARY_GPU_H

#include "preload/library/scratch.h"

/* Gives the site the current device and its stream's context, and the machine the device's name and
 * the SMs that the stream may use, which are fewer in a green context or under MPS. Fails if the
 * thread has no context. */
bool gpu_find(struct launch_site *site, struct runtime_machine *machine);

/* Only after driver_open has succeeded. */
extern const struct runtime_cuda gpu_over_driver;

#endif
