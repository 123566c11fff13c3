/* The CPU's providers. One offers the plain loops of the problem's operation, and the other moves
 * its bytes to show the floor. */
#ifndef KERNRANK_DEVICE_HOST_LOOPS_H
#define KERNRANK_DEVICE_HOST_LOOPS_H

#include "device/provider.h"

extern const struct provider loops_provider, loops_floor_provider;

void loops_store(const struct workload *workload, const struct expected *results, int count);

#endif
