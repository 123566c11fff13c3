/* Times calls on a GPU, by CUPTI's activity records or, failing that, by CUDA events. */
#include <cudaTypedefs.h>

#include "base/integer.h"
#include "device/cuda/support.h"
#include "trace/tracer.h"

enum { WARM_IDLE_CYCLES = 80000 }; /* about as long as an eviction */

struct timer {
    bool traces;
    PFN_cuCtxRecordEvent_v12050 record_after_all_streams;
    CUcontext context;
    size_t timing_count;                      /* since the last collect */
    struct events VEC_OF(cudaEvent_t) events; /* two for each timed call, reused */
};

static void record_event(struct gpu *gpu, size_t number) {
    struct events *events = &gpu->timer->events;
    cudaEvent_t event;
    if (number == events->count && GPU_CHECK(gpu, cudaEventCreate, &event))
        VEC_PUSH(events, event);
    if (number >= events->count)
        return;
    if (number % 2 == 0) {
        GPU_CHECK(gpu, cudaEventRecord, events->items[number], gpu->stream);
        return;
    }
    /* Work that a call leaves on another stream counts too. The two APIs' error codes agree. */
    gpu_check(gpu,
              (cudaError_t)gpu->timer->record_after_all_streams(gpu->timer->context,
                                                                events->items[number]),
              "cuCtxRecordEvent");
}

static void evict_or_idle(struct gpu *gpu, bool cold) {
    int64_t vectors = cold ? gpu->scratch_bytes / 16 : 0, cycles = cold ? 0 : WARM_IDLE_CYCLES;
    void *arguments[] = {&gpu->scratch, &vectors, &cycles};
    support_launch(gpu, NULL, "kr_timing_begin", support_blocks(gpu, vectors), 1, arguments);
}

void timer_evict(struct gpu *gpu) {
    evict_or_idle(gpu, true);
}

static void begin_timing(struct gpu *gpu, bool cold) {
    if (gpu->timer->timing_count == 0) {
        jit_wait_until_idle(gpu->jit); /* a busy host would delay the launches */
        if (gpu->timer->traces)
            tracer_keep();
    }
    evict_or_idle(gpu, cold);
    if (!gpu->timer->traces)
        record_event(gpu, 2 * gpu->timer->timing_count);
}

void timer_begin_timing(const struct workload *workload) {
    begin_timing(gpu_of(workload->device), workload->settings->cache == CACHE_COLD);
}

void timer_end_timing(struct device *device) {
    struct gpu *gpu = gpu_of(device);
    if (gpu->timer->traces)
        support_launch(gpu, NULL, "kr_timing_end", 1, 1, NULL);
    else
        record_event(gpu, 2 * gpu->timer->timing_count + 1);
    gpu->timer->timing_count++;
}

static void collect_events(const struct timer *timer, struct timings *timings) {
    for (size_t i = 0; i < timer->timing_count; i++) {
        float ms = NAN;
        if (2 * i + 1 < timer->events.count)
            cudaEventElapsedTime(&ms, timer->events.items[2 * i], timer->events.items[2 * i + 1]);
        VEC_PUSH(timings, (struct timing){ms * 1e3, ms * 1e3});
    }
}

/* Takes over the launches of `count` activities. */
static struct timing timing_of(struct activity *activities, size_t count) {
    struct timing timing = {0};
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    bool sound = count > 0;
    for (struct activity *activity = activities; activity < activities + count; activity++) {
        sound &= activity->start_ns && activity->end_ns > activity->start_ns;
        first_ns = LESSER(first_ns, activity->start_ns);
        last_ns = GREATER(last_ns, activity->end_ns);
        timing.busy_us += activity->launch.duration_us;
        VEC_PUSH(&timing.launches, activity->launch);
        activity->launch.name = NULL;
    }
    timing.time_us = sound ? (double)(last_ns - first_ns) / 1e3 : (double)NAN;
    return timing;
}

static void collect_traces(const struct timer *timer, struct timings *timings) {
    SCOPED_VEC(activities) all = tracer_take();
    size_t before = timings->count, start = SIZE_MAX;
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i].launch.name;
        if (strcmp(name, "kr_timing_begin") == 0) {
            start = i + 1;
        } else if (strcmp(name, "kr_timing_end") == 0 && start != SIZE_MAX) {
            VEC_PUSH(timings, timing_of(all.items + start, i - start));
            start = SIZE_MAX;
        }
    }
    /* If a record was dropped there is no telling which call launched what. */
    bool complete = timings->count - before == timer->timing_count;
    while (!complete && timings->count > before)
        launches_free(&timings->items[--timings->count].launches);
    while (timings->count - before < timer->timing_count)
        VEC_PUSH(timings, (struct timing){(double)NAN, (double)NAN});
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].launch.name);
}

void timer_collect(struct device *device, struct timings *timings) {
    struct timer *timer = gpu_of(device)->timer;
    (timer->traces ? collect_traces : collect_events)(timer, timings);
    timer->timing_count = 0;
}

/* CUPTI can start without complaint and then deliver nothing, or no times. */
static bool traces_arrive(struct device *device, struct error *error) {
    struct gpu *gpu = gpu_of(device);
    SCOPED_VEC(timings) timings = {0};
    struct region some = {gpu->scratch, 256};
    uint64_t digest;
    begin_timing(gpu, false);
    support_digest(device, &some, 1, &digest);
    timer_end_timing(device);
    GPU_CHECK(gpu, cudaStreamSynchronize, gpu->stream);
    timer_collect(device, &timings);
    bool arrived = timings.count == 1 && timings.items[0].time_us > 0;
    for (size_t i = 0; i < timings.count; i++)
        launches_free(&timings.items[i].launches);
    if (!arrived)
        tracer_stop();
    return arrived || error_set(error, "CUPTI delivers no kernel times");
}

static void prepare_events(struct gpu *gpu) {
    enum { VERSION = 12050 };
    PFN_cuCtxGetCurrent_v4000 get_context;
    if (GPU_CHECK(gpu, cudaGetDriverEntryPointByVersion, "cuCtxGetCurrent", (void **)&get_context,
                  VERSION, cudaEnableDefault, NULL))
        get_context(&gpu->timer->context);
    GPU_CHECK(gpu, cudaGetDriverEntryPointByVersion, "cuCtxRecordEvent",
              (void **)&gpu->timer->record_after_all_streams, VERSION, cudaEnableDefault, NULL);
}

void timer_open(struct device *device, bool events_only) {
    struct timer *timer = gpu_of(device)->timer = xcalloc(1, sizeof *timer);
    struct error why;
    timer->traces = !events_only && tracer_start(&why);
    timer->traces = timer->traces && traces_arrive(device, &why);
    if (!timer->traces)
        prepare_events(gpu_of(device));
    TEXT_COPY(device->info.timer, timer->traces ? "cupti" : "events");
    if (!timer->traces && !events_only)
        TEXT_FORMAT(device->notice,
                    "%s, so times are by CUDA events, which read a few microseconds high",
                    why.text);
}
