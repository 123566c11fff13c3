/* Collects hardware counters with CUPTI's range profiler, on the current context's GPU. The tracer
 * must be stopped meanwhile. Where the toolkit lacks that profiler, collecting fails and says so.
 */
#ifndef KERNRANK_TRACE_COUNTERS_PROFILER_H
#define KERNRANK_TRACE_COUNTERS_PROFILER_H

#include "trace/counters.h"

/* A call that can be made again and again, once for each pass. Its functions wait for the GPU. */
struct replayed_call {
    void *context;
    bool (*prepare)(void *context, struct error *error); /* before each pass; it is not counted */
    bool (*run)(void *context, struct error *error);
    size_t most_kernels;
};

/* Fails only if the GPU is known to lack one of the metrics. */
bool profiler_check_metrics(int gpu_number, const struct strings *further, struct error *error);
/* Appends the table's counters and the `further` metrics. */
bool profiler_collect(int gpu_number, const struct strings *further,
                      const struct replayed_call *call, struct counter_values *values,
                      struct error *error);

#endif
