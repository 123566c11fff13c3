/* What the shapes of a call's launches allow, which takes no counter to know. */
#ifndef KERNRANK_TRACE_OCCUPANCY_H
#define KERNRANK_TRACE_OCCUPANCY_H

#include "problem/facts.h"

/* What one multiprocessor holds at a time. */
struct sm_limits {
    int threads, blocks, registers, shared_bytes;
    int reserved_bytes; /* of shared memory, which the driver adds to each block's */
};

struct occupancy {
    /* The share of the warp slots that blocks can fill; of several kernels, the mean over the time
     * in which multiprocessors have work. NAN, like `idle_sms`, without a kernel. */
    double possible;
    /* Of the longest kernel: "registers", "shared memory" or "block size", and empty if nothing
     * limits it; and the multiprocessors that get no block. */
    const char *limit;
    double idle_sms;
};

struct occupancy occupancy_of(const struct launches *launches, const struct sm_limits *sm,
                              int64_t sm_count);

#endif
