/* Stands in for counters_profiler.c where CUPTI lacks the range profiler. */
#include "trace/counters_profiler.h"

bool profiler_check_metrics(int gpu_number, const struct strings *further, struct error *error) {
    (void)gpu_number;
    (void)further;
    (void)error;
    return true;
}

bool profiler_collect(int gpu_number, const struct strings *further,
                      const struct replayed_call *call, struct counter_values *values,
                      struct error *error) {
    (void)gpu_number;
    (void)further;
    (void)call;
    (void)values;
    return error_set(error, "kernrank was built with a CUPTI that has no range profiler; build it "
                            "with a later CUDA toolkit");
}
