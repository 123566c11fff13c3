/* Times calls on a GPU, by CUPTI's activity records or, failing that, by CUDA events. */
#ifndef KERNRANK_DEVICE_CUDA_TIMER_H
#define KERNRANK_DEVICE_CUDA_TIMER_H

#include "device/cuda/gpu.h"

/* Tries CUPTI unless `events_only`, and sets the device's timer name and notice. */
void timer_open(struct device *device, bool events_only);

/* Members of struct device_ops. */
void timer_begin_timing(const struct workload *workload);
void timer_end_timing(struct device *device);
void timer_collect(struct device *device, struct timings *timings);

#endif
