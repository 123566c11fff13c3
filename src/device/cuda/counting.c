/* Hardware counters of a call, which finds the cache as a timed one does. */
#include "device/cuda/gpu.h"
#include "trace/counters_profiler.h"
#include "trace/tracer.h"

enum { SPARE_KERNELS = 32 }; /* a call that was timed by events has no list of launches */

struct counting {
    const struct workload *workload;
    const struct counted_call *call;
};

static bool run_pass(void *context, struct error *error) {
    const struct counting *counting = context;
    const struct counted_call *call = counting->call;
    struct device *device = counting->workload->device;
    if (device_abandoned(device))
        return error_set(error, "it was cancelled");
    if (counting->workload->settings->cache == CACHE_COLD)
        timer_evict(gpu_of(device));
    else if (!call->enqueue(call->context, error))
        return false;
    return call->enqueue(call->context, error) && device->ops->finish(device, error);
}

bool counting_check_metrics(struct device *device, const struct strings *metrics,
                            struct error *error) {
    return profiler_check_metrics((int)device->info.number, metrics, error);
}

bool counting_collect(const struct workload *workload, const struct counted_call *call,
                      struct counter_values *values, struct error *error) {
    struct device *device = workload->device;
    struct counting counting = {workload, call};
    struct replayed_call replayed = {&counting, run_pass, workload->settings->cache == CACHE_WARM,
                                     2 * (SPARE_KERNELS + call->launch_count)};
    SCOPED(strings) further = settings_metrics(workload->settings);
    tracer_stop();
    bool ok = profiler_collect((int)device->info.number, &further, &replayed, values, error);
    /* Without the tracer nothing more can be timed in this process. */
    if (strcmp(device->info.timer, "cupti") == 0 && !tracer_start(error))
        device->lost = true;
    return ok && !device->lost;
}
