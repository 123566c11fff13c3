/* The CPU's providers. One offers the plain loops of the problem's operation, and the other moves
 * its bytes to show the floor. */
#ifndef KERNRANK_DEVICE_HOST_LOOPS_H
#define KERNRANK_DEVICE_HOST_LOOPS_H

#include "device/provider.h"

extern const struct provider loops_provider, loops_floor_provider;

static inline double loops_read(const struct workload *workload, int slot, int64_t at) {
    return element_load(workload->tensors[slot].dtype, workload->data[slot], at);
}

static inline void loops_write(const struct workload *workload, int slot, int64_t at,
                               double value) {
    element_store(workload->tensors[slot].dtype, workload->data[slot], at, value);
}

void loops_store(const struct workload *workload, const struct expected *results, int count);

#endif
