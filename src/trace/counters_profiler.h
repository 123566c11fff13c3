/* Collects hardware counters with CUPTI's range profiler, on the current context's GPU. The tracer
 * must be stopped meanwhile. Where the toolkit lacks that profiler, collecting fails and says so.
 */
#ifndef KERNRANK_TRACE_COUNTERS_PROFILER_H
#define KERNRANK_TRACE_COUNTERS_PROFILER_H

#include "trace/counters.h"

/* A call that is made once in each pass. The profiler leaves about 20 MB of its own writes in L2 as
 * a pass starts, so the cache is prepared within the pass, by a lead-in whose kernels are dropped.
 */
struct replayed_call {
    void *context;
    bool (*run)(void *context, struct error *error); /* the lead-in and the call, and waits */
    bool leads_in_with_itself;                       /* else with one kernel */
    size_t most_kernels;                             /* of both */
};

/* Fails only if the GPU is known to lack one of the metrics. */
bool profiler_check_metrics(int gpu_number, const struct strings *further, struct error *error);
/* Appends the table's counters and the `further` metrics. */
bool profiler_collect(int gpu_number, const struct strings *further,
                      const struct replayed_call *call, struct counter_values *values,
                      struct error *error);

#endif
