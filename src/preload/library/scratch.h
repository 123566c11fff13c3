/* Device memory for the span of one call, which no other call in flight has.
 *
 * Streams draw on a pool for each device, in stream order, and the first few keep what they have
 * drawn, which saves their later calls the allocation and the clearing of counters. A captured call
 * gets a block that its graph keeps until the graph, its copies and their launches are gone. The
 * block passes to a later call of the same capture only if the graph's edges put that call behind
 * the block's last user. The driver does not tell when a graph is copied, so copies that run at
 * once do share blocks.
 *
 * The workspace of a cublasLtMatmul call is never used: where the caller's algorithm needs none,
 * the caller may have given the same memory to other work. */
#ifndef KERNRANK_PRELOAD_LIBRARY_SCRATCH_H
#define KERNRANK_PRELOAD_LIBRARY_SCRATCH_H

#include "preload/library/gpu.h"

struct scratch {
    size_t workspace_bytes, counter_bytes; /* that the call needs */
    CUdeviceptr workspace, counters;       /* aligned to 256 bytes */
    bool has_stale_counters;               /* else they are zero */
    struct scratch_block *block;           /* NULL if the memory goes back to the pool */
};

/* Fills in the scratch after its first two members, or fails if there is none to be had. `limit`
 * bounds the device's pool, or for a captured call the sum of the device's blocks. */
bool scratch_take(const struct launch_site *site, size_t limit, struct scratch *scratch);
/* After the call's last step has been enqueued, or one has failed to be. */
void scratch_return(const struct launch_site *site, const struct scratch *scratch, bool whole);

#endif
