#include "trace/counters_profiler.h"

#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "trace/counters_plan.h"

enum { MOST_PASSES = 1000 };

struct collection {
    struct counters_plan plan;
    CUpti_RangeProfiler_Object *profiler;
    uint8_t *data;
    size_t data_bytes;
};

static void collection_free(struct collection *collection) {
    PROFILER_PARAMETERS(RangeProfiler_Disable, disable, collection->profiler);
    if (collection->profiler)
        cuptiRangeProfilerDisable(&disable);
    counters_plan_free(&collection->plan);
    free(collection->data);
}

static bool make_plan(int gpu_number, const struct strings *further, struct counters_plan *plan,
                      struct error *error) {
    CUpti_Profiler_Initialize_Params start = {CUpti_Profiler_Initialize_Params_STRUCT_SIZE};
    PROFILER_PARAMETERS(Device_GetChipName, chip, (size_t)gpu_number);
    return PROFILER_CALL(cuptiProfilerInitialize, start, error) &&
           PROFILER_CALL(cuptiDeviceGetChipName, chip, error) &&
           counters_plan_make(plan, chip.pChipName, further, error);
}

bool profiler_check_metrics(int gpu_number, const struct strings *further, struct error *error) {
    SCOPED(counters_plan) plan = {0};
    return make_plan(gpu_number, further, &plan, error) || !*error->field;
}

/* Each kernel is a range of its own: one around the whole call would take in the host's gaps. */
static bool configure(struct collection *c, size_t most_kernels, struct error *error) {
    PROFILER_PARAMETERS(RangeProfiler_Enable, enable, NULL);
    if (!PROFILER_CALL(cuptiRangeProfilerEnable, enable, error))
        return false;
    c->profiler = enable.pRangeProfilerObject;
    PROFILER_PARAMETERS(RangeProfiler_GetCounterDataSize, size, c->profiler,
                        (const char **)c->plan.metrics.items, c->plan.metrics.count, most_kernels,
                        (uint32_t)most_kernels);
    if (!PROFILER_CALL(cuptiRangeProfilerGetCounterDataSize, size, error))
        return false;
    c->data_bytes = size.counterDataSize;
    c->data = xcalloc(c->data_bytes, 1);
    PROFILER_PARAMETERS(RangeProfiler_CounterDataImage_Initialize, blank, c->profiler,
                        c->data_bytes, c->data);
    PROFILER_PARAMETERS(RangeProfiler_SetConfig, config, c->profiler, c->plan.image_bytes,
                        c->plan.image, c->data_bytes, c->data, CUPTI_AutoRange, CUPTI_UserReplay,
                        most_kernels, .numNestingLevels = 1, .minNestingLevel = 1,
                        .targetNestingLevel = 1);
    return PROFILER_CALL(cuptiRangeProfilerCounterDataImageInitialize, blank, error) &&
           PROFILER_CALL(cuptiRangeProfilerSetConfig, config, error);
}

static bool run_passes(const struct collection *c, const struct replayed_call *call,
                       struct error *error) {
    PROFILER_PARAMETERS(RangeProfiler_Start, start, c->profiler);
    PROFILER_PARAMETERS(RangeProfiler_Stop, stop, c->profiler);
    PROFILER_PARAMETERS(RangeProfiler_DecodeData, decode, c->profiler);
    for (int pass = 0; pass < MOST_PASSES && !stop.isAllPassSubmitted; pass++) {
        if (!PROFILER_CALL(cuptiRangeProfilerStart, start, error))
            return false;
        if (!call->run(call->context, error)) {
            cuptiRangeProfilerStop(&stop);
            return false;
        }
        if (!PROFILER_CALL(cuptiRangeProfilerStop, stop, error))
            return false;
    }
    if (!PROFILER_CALL(cuptiRangeProfilerDecodeData, decode, error))
        return false;
    return (stop.isAllPassSubmitted && !decode.numOfRangeDropped) ||
           error_set(error, "the profiler lost some of the call's kernels");
}

bool profiler_collect(int gpu_number, const struct strings *further,
                      const struct replayed_call *call, struct counter_values *values,
                      struct error *error) {
    SCOPED(collection) c = {0};
    if (!make_plan(gpu_number, further, &c.plan, error) ||
        !configure(&c, call->most_kernels, error) || !run_passes(&c, call, error))
        return false;
    PROFILER_PARAMETERS(RangeProfiler_GetCounterDataInfo, info, c.data, c.data_bytes);
    if (!PROFILER_CALL(cuptiRangeProfilerGetCounterDataInfo, info, error))
        return false;
    size_t lead_in = call->leads_in_with_itself ? info.numTotalRanges / 2 : 1;
    if (info.numTotalRanges <= lead_in)
        return error_set(error, "the call launches no kernel");
    size_t count = info.numTotalRanges - lead_in;
    SCOPED_PTR struct counter_values *kernels = xcalloc(count, sizeof *kernels);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = counters_plan_read(&c.plan, c.data, c.data_bytes, lead_in + i, &kernels[i], error);
    if (ok)
        counters_combine(kernels, count, further, values);
    for (size_t i = 0; i < count; i++)
        counter_values_free(&kernels[i]);
    return ok;
}
