/* Which metrics a chip is to collect, in which passes, and how to read them: the half of CUPTI's
 * range profiler that needs no GPU. */
#ifndef KERNRANK_TRACE_COUNTERS_PLAN_H
#define KERNRANK_TRACE_COUNTERS_PLAN_H

#include "trace/counters.h"

/* All zeros is none. */
struct counters_plan {
    struct strings metrics; /* those of the table that the chip has, then the user's */
    uint8_t *image;
    size_t image_bytes;
    struct CUpti_Profiler_Host_Object *host;
};

/* `chip` is such as "GH100". If one of `further` is at fault, the error's field is "metrics". Free
 * the plan either way. */
bool counters_plan_make(struct counters_plan *plan, const char *chip, const struct strings *further,
                        struct error *error);
/* Appends the metrics of one kernel in the profiler's data. */
bool counters_plan_read(const struct counters_plan *plan, const uint8_t *data, size_t bytes,
                        size_t kernel, struct counter_values *metrics, struct error *error);
void counters_plan_free(struct counters_plan *plan);

/* Declares the parameters of a function of the profiler, given the members after the usual two. */
#define PROFILER_PARAMETERS(type, name, ...) \
    CUpti_##type##_Params name = {CUpti_##type##_Params_STRUCT_SIZE, NULL, __VA_ARGS__}
/* Whether a CUptiResult is a success. The error says what the user can do about it. */
bool profiler_succeeded(int result, const char *function, struct error *error);
#define PROFILER_CALL(function, parameters, error) \
    profiler_succeeded((int)function(&(parameters)), #function, error)

#endif
