/* Device memory for the span of one call, which no other call in flight has.
 *
 * Streams draw on a pool for each device, in stream order. A captured call gets a block that its
 * graph keeps until the graph, its copies and their launches are gone. The block passes to a later
 * call of the same capture only if the graph's edges put that call behind the block's last user.
 * The driver does not tell when a graph is copied, so copies that run at once do share blocks.
 *
 * The workspace of a cublasLtMatmul call is never used: where the caller's algorithm needs none,
 * the caller may have given the same memory to other work. */
#ifndef KERNRANK_PRELOAD_LIBRARY_SCRATCH_H
#define KERNRANK_PRELOAD_LIBRARY_SCRATCH_H

#include "preload/library/symbols.h"

/* Where a call's work goes. */
struct launch_site {
    CUdevice device;
    CUstream stream;
    CUgraph graph; /* that the stream is captured into; else NULL */
    cuuint64_t capture;
};

/* Fills in the last two members. */
bool launch_site_find(struct launch_site *site);

struct scratch {
    CUdeviceptr memory;          /* aligned to 256 bytes; 0 if there is none to be had */
    struct scratch_block *block; /* of a captured call */
};

/* `limit` bounds the device's pool, or for a captured call the sum of the device's blocks. */
struct scratch scratch_take(const struct launch_site *site, size_t bytes, size_t limit);
/* After the call's last step has been enqueued. */
void scratch_return(const struct launch_site *site, struct scratch scratch);

#endif
