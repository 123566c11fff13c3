/* Hardware counters of a call, which finds the cache as a timed one does. */
#include "device/cuda/gpu.h"
#include "trace/counters_profiler.h"
#include "trace/tracer.h"

enum { USUAL_MOST_KERNELS = 16 };

struct counting {
    const struct workload *workload;
    const struct counted_call *call;
};

static bool run_call(void *context, struct error *error) {
    const struct counting *counting = context;
    struct device *device = counting->workload->device;
    return counting->call->enqueue(counting->call->context, error) &&
           device->ops->finish(device, error);
}

static bool prepare_cache(void *context, struct error *error) {
    const struct workload *workload = ((const struct counting *)context)->workload;
    if (device_abandoned(workload->device))
        return error_set(error, "it was cancelled");
    if (workload->settings->cache == CACHE_WARM)
        return run_call(context, error);
    timer_evict(gpu_of(workload->device));
    return workload->device->ops->finish(workload->device, error);
}

bool counting_check_metrics(struct device *device, const struct strings *metrics,
                            struct error *error) {
    return profiler_check_metrics((int)device->info.number, metrics, error);
}

bool counting_collect(const struct workload *workload, const struct counted_call *call,
                      struct counter_values *values, struct error *error) {
    struct device *device = workload->device;
    struct counting counting = {workload, call};
    struct replayed_call replayed = {&counting, prepare_cache, run_call,
                                     USUAL_MOST_KERNELS + call->launch_count};
    SCOPED(strings) further = settings_metrics(workload->settings);
    tracer_stop();
    bool ok = profiler_collect((int)device->info.number, &further, &replayed, values, error);
    /* Without the tracer nothing more can be timed in this process. */
    if (strcmp(device->info.timer, "cupti") == 0 && !tracer_start(error))
        device->lost = true;
    return ok && !device->lost;
}
