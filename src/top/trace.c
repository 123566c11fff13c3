#include "top/trace.h"

#include "base/integer.h"
#include "trace/table.h"

const struct choice activity_kinds[] = {
    {"kernel", ACTIVITY_KERNEL}, {"copy", ACTIVITY_COPY}, {"memset", ACTIVITY_MEMSET}, {0}};

void trace_free(struct trace *trace) {
    for (size_t i = 0; i < trace->kernels.count; i++) {
        free(trace->kernels.items[i].name);
        free(trace->kernels.items[i].short_name);
    }
    free(trace->command);
    VEC_FREE(&trace->kernels);
    VEC_FREE(&trace->problems);
    strings_free(&trace->ranges);
    VEC_FREE(&trace->totals);
    VEC_FREE(&trace->busy);
    strings_free(&trace->remarks);
    *trace = (struct trace){0};
}

double trace_time_us(const struct trace *trace) {
    double time_us = 0;
    for (size_t i = 0; i < trace->totals.count; i++)
        time_us += trace->totals.items[i].time_us;
    return time_us;
}

double trace_tunable_us(const struct trace *trace) {
    double time_us = 0;
    for (size_t i = 0; i < trace->totals.count; i++)
        time_us += trace->totals.items[i].problem ? trace->totals.items[i].time_us : 0;
    return time_us;
}

void trace_problems(const struct trace *trace, struct problems *problems) {
    SCOPED_PTR struct trace_total *sums = xcalloc(trace->problems.count + 1, sizeof *sums);
    for (size_t i = 0; i < trace->totals.count; i++) {
        const struct trace_total *total = &trace->totals.items[i];
        sums[total->problem].calls += total->problem_calls;
        sums[total->problem].time_us += total->time_us;
    }
    for (size_t i = 0; i < trace->problems.count; i++) {
        struct problem problem = trace->problems.items[i];
        if (!sums[i + 1].calls)
            continue;
        problem.count = LESSER(sums[i + 1].calls, MAX_ELEMENTS);
        problem.program_us = problem_rounded_us(sums[i + 1].time_us / (double)sums[i + 1].calls);
        VEC_PUSH(problems, problem);
    }
}
