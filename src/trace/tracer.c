#include "trace/tracer.h"

#include <cupti.h>
#include <pthread.h>

#include "base/integer.h"
#include "trace/table.h"

enum { BUFFER_BYTES = 1 << 18 };

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY};

/* CUPTI's callbacks take no argument, and may run on its own thread. */
static struct {
    pthread_mutex_t lock;
    struct activities kept;
    bool keeping;
    CUpti_SubscriberHandle subscriber;
} tracer = {PTHREAD_MUTEX_INITIALIZER};

static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = xrealloc(NULL, BUFFER_BYTES, 1);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

/* Later versions of these records only add members at the end. */
static void keep(const CUpti_Activity *record) {
    struct activity activity;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
        activity = (struct activity){{xstrdup(kernel->name ? kernel->name : "?"),
                                      {kernel->gridX, kernel->gridY, kernel->gridZ},
                                      {kernel->blockX, kernel->blockY, kernel->blockZ},
                                      kernel->registersPerThread,
                                      kernel->staticSharedMemory + kernel->dynamicSharedMemory},
                                     kernel->start,
                                     kernel->end,
                                     kernel->correlationId};
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *set = (const CUpti_ActivityMemset4 *)record;
        activity = (struct activity){{xstrdup("memset")}, set->start, set->end, set->correlationId};
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = (const CUpti_ActivityMemcpy5 *)record;
        activity =
            (struct activity){{xstrdup("memcpy")}, copy->start, copy->end, copy->correlationId};
    } else {
        return;
    }
    activity.launch.duration_us = (double)(int64_t)(activity.end_ns - activity.start_ns) / 1e3;
    VEC_PUSH(&tracer.kept, activity);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)context;
    (void)stream;
    (void)size;
    pthread_mutex_lock(&tracer.lock);
    for (CUpti_Activity *record = NULL;
         tracer.keeping && cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        keep(record);
    pthread_mutex_unlock(&tracer.lock);
    free(buffer);
}

static void CUPTIAPI ignore_call(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *call) {
    (void)data;
    (void)domain;
    (void)id;
    (void)call;
}

bool tracer_start(struct error *error) {
    /* Subscribing is how to learn that CUPTI is free, before touching another tool's settings. */
    CUptiResult result =
        tracer.subscriber ? CUPTI_SUCCESS : cuptiSubscribe(&tracer.subscriber, ignore_call, NULL);
    if (result != CUPTI_SUCCESS)
        tracer.subscriber = NULL;
    else
        result = cuptiActivityRegisterCallbacks(provide_buffer, take_buffer);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(kinds); i++)
        result = cuptiActivityEnable(kinds[i]);
    if (result == CUPTI_SUCCESS)
        return true;
    tracer_stop();
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return error_set(error, CUPTI_IS_HELD);
    const char *name = "CUPTI failed";
    cuptiGetResultString(result, &name);
    return error_set(error, "%s", name);
}

void tracer_stop(void) {
    if (!tracer.subscriber)
        return;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cuptiActivityDisable(kinds[i]);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void tracer_keep(void) {
    pthread_mutex_lock(&tracer.lock);
    tracer.keeping = true;
    pthread_mutex_unlock(&tracer.lock);
}

static int by_serial(const void *left, const void *right) {
    const struct activity *a = left, *b = right;
    if (a->serial != b->serial)
        return (int32_t)(a->serial - b->serial); /* it wraps round */
    return ORDER_OF(a->start_ns, b->start_ns);
}

struct activities tracer_take(void) {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&tracer.lock);
    struct activities taken = tracer.kept;
    tracer.kept = (struct activities){0};
    tracer.keeping = false;
    pthread_mutex_unlock(&tracer.lock);
    VEC_SORT(&taken, by_serial);
    return taken;
}
