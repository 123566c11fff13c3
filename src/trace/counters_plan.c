#include "trace/counters_plan.h"

#include <cupti_profiler_host.h>

#include "trace/table.h"

bool profiler_succeeded(int result, const char *function, struct error *error) {
    const char *name = "an unknown error";
    switch (result) {
    case CUPTI_SUCCESS:
        return true;
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return error_set(error, COUNTERS_NEED_PERMISSION);
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return error_set(error, "the hypervisor must enable profiling for this virtual GPU");
    case CUPTI_ERROR_HARDWARE_BUSY:
        return error_set(error, "another profiler is using them; if it is DCGM, run "
                                "\"dcgmi profile --pause\"");
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        return error_set(error, CUPTI_IS_HELD);
    default:
        cuptiGetResultString((CUptiResult)result, &name);
        return error_set(error, "%s gave %s", function, name);
    }
}

/* Its type, or CUPTI_METRIC_TYPE__COUNT if the chip has no such metric. A name that lacks its
 * roll-up passes. */
static CUpti_MetricType type_of(const struct counters_plan *plan, const char *metric) {
    PROFILER_PARAMETERS(Profiler_Host_GetMetricProperties, properties, plan->host, metric);
    return cuptiProfilerHostGetMetricProperties(&properties) == CUPTI_SUCCESS
               ? properties.metricType
               : CUPTI_METRIC_TYPE__COUNT;
}

static void add_if_known(struct counters_plan *plan, const char *metric) {
    if (metric && type_of(plan, metric) != CUPTI_METRIC_TYPE__COUNT)
        strings_add_new(&plan->metrics, metric);
}

static bool refuse_base(const struct counters_plan *plan, const char *base, struct error *error) {
    struct suggestion nearest = {.typed = base, .hint = "; \"ncu --query-metrics\" lists them"};
    for (CUpti_MetricType type = 0; type < CUPTI_METRIC_TYPE__COUNT; type++) {
        PROFILER_PARAMETERS(Profiler_Host_GetBaseMetrics, known, plan->host, type);
        cuptiProfilerHostGetBaseMetrics(&known);
        for (size_t i = 0; i < known.numMetrics; i++)
            suggestion_offer(&nearest, known.ppMetricNames[i]);
    }
    return error_in_field(error, "metrics", "this GPU has no metric \"%.100s\"%s", base,
                          nearest.hint);
}

/* A name that fails to be added spoils the host object, so each is checked first. */
static bool check_further(const struct counters_plan *plan, const char *metric,
                          struct error *error) {
    static const char *const usual_endings[] = {[CUPTI_METRIC_TYPE_COUNTER] = ".sum",
                                                [CUPTI_METRIC_TYPE_RATIO] = ".ratio",
                                                [CUPTI_METRIC_TYPE_THROUGHPUT] =
                                                    ".avg.pct_of_peak_sustained_elapsed"};
    const char *unit_end = strstr(metric, "__"); /* a few names have dots before it */
    const char *ending = strchrnul(unit_end ? unit_end : metric, '.');
    SCOPED_PTR char *base = xstrndup(metric, (size_t)(ending - metric));
    CUpti_MetricType type = type_of(plan, base);
    if (type >= CUPTI_METRIC_TYPE__COUNT)
        return refuse_base(plan, base, error);
    PROFILER_PARAMETERS(Profiler_Host_GetSubMetrics, endings, plan->host, type, base);
    cuptiProfilerHostGetSubMetrics(&endings);
    for (size_t i = 0; i < endings.numOfSubmetrics; i++)
        if (strcmp(endings.ppSubMetrics[i], ending) == 0)
            return true;
    return error_in_field(error, "metrics", "\"%.140s\" needs an ending that it has, as in %s%s",
                          metric, base, usual_endings[type]);
}

bool counters_plan_make(struct counters_plan *plan, const char *chip, const struct strings *further,
                        struct error *error) {
    PROFILER_PARAMETERS(Profiler_Host_Initialize, start, CUPTI_PROFILER_TYPE_RANGE_PROFILER, chip);
    if (!PROFILER_CALL(cuptiProfilerHostInitialize, start, error))
        return false;
    plan->host = start.pHostObject;
    for (const struct counter *counter = hardware_counters; counter->key; counter++) {
        add_if_known(plan, counter->metric);
        add_if_known(plan, counter->per);
        add_if_known(plan, counter->renamed);
    }
    for (size_t i = 0; i < further->count; i++) {
        if (!check_further(plan, further->items[i], error))
            return false;
        strings_add_new(&plan->metrics, further->items[i]);
    }
    /* Metrics share passes only if they are added together. */
    PROFILER_PARAMETERS(Profiler_Host_ConfigAddMetrics, add, plan->host,
                        (const char **)plan->metrics.items, plan->metrics.count);
    PROFILER_PARAMETERS(Profiler_Host_GetConfigImageSize, size, plan->host);
    if (!PROFILER_CALL(cuptiProfilerHostConfigAddMetrics, add, error) ||
        !PROFILER_CALL(cuptiProfilerHostGetConfigImageSize, size, error))
        return false;
    plan->image_bytes = size.configImageSize;
    plan->image = xcalloc(plan->image_bytes, 1);
    PROFILER_PARAMETERS(Profiler_Host_GetConfigImage, image, plan->host, plan->image_bytes,
                        plan->image);
    return PROFILER_CALL(cuptiProfilerHostGetConfigImage, image, error);
}

bool counters_plan_read(const struct counters_plan *plan, const uint8_t *data, size_t bytes,
                        size_t kernel, struct counter_values *metrics, struct error *error) {
    SCOPED_PTR double *values = xcalloc(plan->metrics.count, sizeof *values);
    PROFILER_PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluate, plan->host, data, bytes,
                        kernel, (const char **)plan->metrics.items, plan->metrics.count, values);
    if (!PROFILER_CALL(cuptiProfilerHostEvaluateToGpuValues, evaluate, error))
        return false;
    for (size_t i = 0; i < plan->metrics.count; i++)
        counter_values_add(metrics, plan->metrics.items[i], values[i]);
    return true;
}

void counters_plan_free(struct counters_plan *plan) {
    PROFILER_PARAMETERS(Profiler_Host_Deinitialize, end, plan->host);
    if (plan->host)
        cuptiProfilerHostDeinitialize(&end);
    strings_free(&plan->metrics);
    free(plan->image);
    *plan = (struct counters_plan){0};
}
