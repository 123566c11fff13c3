/* The process's driver and cuBLAS, which libkernrank loads only if nothing else has. */
#ifndef KERNRANK_API_MACHINE_H
#define KERNRANK_API_MACHINE_H

#include "preload/library/blas.h"
#include "preload/library/driver.h"

/* Loads and starts the driver. Fails if there is none, or it finds no GPU. */
bool machine_open(void);
/* That of the thread's context, or 0. */
int machine_current_device(void);

/* What machine_leave is to undo. */
struct saved_context {
    bool has_pushed;
    CUstreamCaptureMode mode;
};
/* After machine_open: gives the thread a context on the device, and relaxes its capture mode. */
bool machine_enter(int device, struct saved_context *saved);
void machine_leave(struct saved_context *saved);

/* A copy of cuBLASLt: one of that version if the process has it, else any that it has, else the one
 * of that major version on the search path. NULL if there is none. */
const struct blas *machine_cublas(int64_t version);
/* One is kept for each copy and device, which must be the current one. NULL on failure. */
cublasLtHandle_t machine_handle(const struct blas *blas, int device);

#endif
