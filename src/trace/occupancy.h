/* What the shapes of a call's launches allow, which takes no counter to know. */
#ifndef KERNRANK_TRACE_OCCUPANCY_H
#define KERNRANK_TRACE_OCCUPANCY_H

#include "problem/facts.h"

/* What one multiprocessor holds at a time. */
struct sm_limits {
    int threads, blocks, registers, shared_bytes;
    int reserved_bytes; /* of shared memory, which the driver adds to each block's */
};

/* Of a call's longest kernel. The numbers are NAN if it has none. */
struct occupancy {
    double possible; /* the share of a multiprocessor's warp slots that its blocks can fill */
    const char
        *limit;      /* "registers", "shared memory" or "block size"; empty if nothing limits it */
    double idle_sms; /* multiprocessors that get no block */
};

struct occupancy occupancy_of(const struct launches *launches, const struct sm_limits *sm,
                              int64_t sm_count);

#endif
