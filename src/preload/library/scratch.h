/* Device memory for the span of one call. On each device, streams draw on a pool of at most
 * `limit` bytes, in stream order. A graph keeps the blocks that its calls were captured with until
 * it is destroyed, and those add up to at most `limit` too. */
#ifndef KERNRANK_PRELOAD_LIBRARY_SCRATCH_H
#define KERNRANK_PRELOAD_LIBRARY_SCRATCH_H

#include "preload/library/symbols.h"

/* Where a call's work goes. */
struct launch_site {
    const struct driver *driver;
    CUdevice device;
    CUstream stream;
    CUgraph graph; /* that the stream is captured into; else NULL */
    cuuint64_t capture;
};

/* Fills in the last three members. */
bool launch_site_find(struct launch_site *site, CUstream stream);

/* Aligned to 256 bytes; 0 if there is none to be had. */
CUdeviceptr scratch_take(const struct launch_site *site, size_t bytes, size_t limit);
/* After the call's last step has been enqueued. */
void scratch_return(const struct launch_site *site, CUdeviceptr memory);

#endif
