#include "trace/injection.h"

#include <cupti.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "trace/origins.h"

/* CUPTI holds a buffer back until all its work has ended, so small ones arrive sooner. */
enum { BUFFER_BYTES = 1 << 16, MOST_CALLBACK_IDS = 2048 };
enum { FLUSH_PERIOD_MS = 100, LAST_FLUSH_MS = 5000 };

#define CUPTI_FUNCTIONS(X)            \
    X(cuptiSubscribe)                 \
    X(cuptiUnsubscribe)               \
    X(cuptiEnableCallback)            \
    X(cuptiGetCallbackName)           \
    X(cuptiGetResultString)           \
    X(cuptiGetGraphNodeId)            \
    X(cuptiActivityRegisterCallbacks) \
    X(cuptiActivityEnable)            \
    X(cuptiActivityGetNextRecord)     \
    X(cuptiActivityFlushAll)
#define DECLARE(name) __typeof__(name) *name;

static struct {
    CUPTI_FUNCTIONS(DECLARE)
    CUptiResult (*cuptiGetGraphExecId)(CUgraphExec graph, uint32_t *id); /* from 12.3 */
} cupti;

enum call_role { CALL_OTHER, CALL_KERNEL, CALL_COPY, CALL_GRAPH, CALL_UPDATE };

static struct {
    struct trace_table *table;
    pid_t process;
    unsigned char roles[MOST_CALLBACK_IDS]; /* of the driver's functions */
    atomic_int device;                      /* of the first kernel, plus 1 */
    sem_t exiting, flushed;
} tracer;

/* The call of the driver that this thread is in. */
static _Thread_local struct {
    enum call_role role;
    struct activity_origin origin;
    bool is_captured;
} launching;

/* The high half of a node's id is its graph's. */
static uint64_t key_of_updated_graph(uint32_t graph) {
    return (uint64_t)graph << 32 | UINT32_MAX;
}

static void keep_origin(uint64_t node, struct activity_origin origin) {
    if (origin.problem || origin.range)
        origin_store_node(node, origin);
}

static void follow_call(enum call_role role, const CUpti_CallbackData *call) {
    uint32_t graph;
    if (role == CALL_UPDATE) { /* its nodes keep their ids, but may now compute other problems */
        if (cupti.cuptiGetGraphExecId &&
            !cupti.cuptiGetGraphExecId(*(const CUgraphExec *)call->functionParams, &graph))
            origin_store_node(key_of_updated_graph(graph), (struct activity_origin){.problem = 1});
    } else if (call->callbackSite == CUPTI_API_ENTER) {
        launching.role = role;
        launching.origin = origin_of_launch(role == CALL_COPY);
        launching.is_captured = false;
        origin_store_launch(call->correlationId, launching.origin);
    } else {
        if (role != CALL_COPY && !launching.is_captured &&
            *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS)
            tracer.table->launches++;
        launching.role = CALL_OTHER;
    }
}

/* A captured launch makes a node, and instantiating the graph makes a clone of that. */
static void follow_node(CUpti_CallbackId id, const CUpti_GraphData *data) {
    uint64_t node, original;
    if (cupti.cuptiGetGraphNodeId(data->node, &node))
        return;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        if (!cupti.cuptiGetGraphNodeId(data->originalNode, &original))
            keep_origin(node, origin_recall_node(original));
    } else if (launching.role == CALL_KERNEL || launching.role == CALL_COPY) {
        keep_origin(node, launching.origin);
        launching.origin.is_first = false;
        launching.is_captured = true;
    }
}

static void CUPTIAPI follow(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < MOST_CALLBACK_IDS)
        follow_call(tracer.roles[id], data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        follow_node(id, ((const CUpti_ResourceData *)data)->resourceDescriptor);
}

static void add(struct table_activity activity, uint32_t correlation, uint32_t graph,
                uint64_t node) {
    bool is_timed = activity.start_ns && activity.end_ns >= activity.start_ns;
    activity.origin = origin_recall_launch(correlation);
    activity.is_replayed = node != 0;
    if (node) {
        uint32_t launch_range = activity.origin.range;
        activity.origin = origin_recall_node(key_of_updated_graph(graph)).problem
                              ? (struct activity_origin){0}
                              : origin_recall_node(node);
        activity.origin.range = activity.origin.range ? activity.origin.range : launch_range;
    }
    if (is_timed && (node ? origin_settle_launch(correlation) : activity.kind == ACTIVITY_KERNEL))
        tracer.table->timed_launches++;
    else if (node && !is_timed && activity.kind == ACTIVITY_KERNEL)
        tracer.table->launches++;
    if (is_timed)
        table_add(tracer.table, &activity);
}

static const char *name_of_copy(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "copy from host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "copy from device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "copy within the host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "copy between devices";
    default:
        return "copy within the device";
    }
}

#define ADD_RECORD(record, ...)                                           \
    add((struct table_activity){__VA_ARGS__, .start_ns = (record)->start, \
                                .end_ns = (record)->end},                 \
        (record)->correlationId, (record)->graphId, (record)->graphNodeId)

/* Later versions of these records only add members at the end. */
static void take_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel9 *k = (const void *)record;
        if (!tracer.device)
            tracer.device = (int)k->deviceId + 1;
        ADD_RECORD(k, k->name ? k->name : "unnamed kernel", ACTIVITY_KERNEL,
                   .shape = {{k->gridX, k->gridY, k->gridZ},
                             {k->blockX, k->blockY, k->blockZ},
                             k->registersPerThread,
                             k->staticSharedMemory + k->dynamicSharedMemory});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *set = (const void *)record;
        ADD_RECORD(set, "memset", ACTIVITY_MEMSET, .bytes = set->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = (const void *)record;
        ADD_RECORD(copy, name_of_copy(copy->copyKind), ACTIVITY_COPY, .bytes = copy->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const void *)record;
        ADD_RECORD(copy, name_of_copy(copy->copyKind), ACTIVITY_COPY, .bytes = copy->bytes);
    }
}

static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)context;
    (void)stream;
    (void)size;
    for (CUpti_Activity *record = NULL;
         used && !cupti.cuptiActivityGetNextRecord(buffer, used, &record);)
        take_record(record);
    free(buffer);
}

static bool find_function(void *library, const char *name, void *function_pointer) {
    void *symbol = dlsym(library, name);
    memcpy(function_pointer, (void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static void describe_gpu(CUdevice device) {
    __typeof__(cuDeviceGetName) *get_name;
    __typeof__(cuDeviceGetAttribute) *get;
    struct table_gpu *gpu = &tracer.table->gpu;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int major = 0, minor = 0;
    if (!driver || !find_function(driver, "cuDeviceGetName", (void *)&get_name) ||
        !find_function(driver, "cuDeviceGetAttribute", (void *)&get))
        return;
    get_name(gpu->name, sizeof gpu->name - 1, device);
    get(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    get(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    get(&gpu->sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    get(&gpu->clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device);
    get(&gpu->memory_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, device);
    get(&gpu->memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device);
    gpu->arch = 10 * major + minor;
    tracer.table->has_gpu = true;
}

/* Whether the semaphore was posted in time. */
static bool await(sem_t *posted, long wait_ms) {
    struct timespec due;
    clock_gettime(CLOCK_REALTIME, &due);
    long ns = due.tv_nsec + wait_ms % 1000 * 1000000;
    due = (struct timespec){due.tv_sec + wait_ms / 1000 + ns / 1000000000, ns % 1000000000};
    while (sem_timedwait(posted, &due))
        if (errno != EINTR)
            return false;
    return true;
}

/* CUPTI's own thread delivers only full buffers. After the last flush its code may be torn down. */
static void *flush_often(void *unused) {
    for (bool is_last = false; !is_last;) {
        is_last = await(&tracer.exiting, FLUSH_PERIOD_MS);
        cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        if (tracer.device && !tracer.table->gpu_claims && !tracer.table->gpu_claims++)
            describe_gpu(tracer.device - 1);
    }
    sem_post(&tracer.flushed);
    return unused;
}

/* The wait has an end, since a signal's handler may exit while its thread holds a lock of CUPTI. */
static void flush_at_exit(void) {
    if (getpid() == tracer.process && !sem_post(&tracer.exiting))
        await(&tracer.flushed, LAST_FLUSH_MS);
}

static void start_flushing(void) {
    sigset_t all, before;
    pthread_t thread;
    tracer.process = getpid();
    sem_init(&tracer.exiting, 0, 0);
    sem_init(&tracer.flushed, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!pthread_create(&thread, NULL, flush_often, NULL) && !pthread_detach(thread))
        atexit(flush_at_exit);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Two copies of CUPTI in a process would each take the driver's callbacks from the other. */
static void *open_cupti(void) {
    void *library = NULL;
    for (int major = CUDA_VERSION / 1000 + 1; !library && major >= 12; major--) {
        char name[32];
        snprintf(name, sizeof name, "libcupti.so.%d", major);
        library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    }
    return library ? library : dlopen(tracer.table->cupti_path, RTLD_LAZY);
}

static enum call_role role_of(const char *function) {
    static const struct {
        const char *start;
        enum call_role role;
    } starts[] = {
        {"cuLaunchKernel", CALL_KERNEL}, {"cuLaunchCooperativeKernel", CALL_KERNEL},
        {"cuMemcpy", CALL_COPY},         {"cuMemset", CALL_COPY},
        {"cuGraphLaunch", CALL_GRAPH},   {"cuGraphExecUpdate", CALL_UPDATE},
    };
    for (size_t i = 0; function && i < COUNT_OF(starts); i++)
        if (strncmp(function, starts[i].start, strlen(starts[i].start)) == 0)
            return starts[i].role;
    return CALL_OTHER;
}

/* A callback costs the program time, so only the functions that launch work get one. */
static void enable_callbacks(CUpti_SubscriberHandle subscriber) {
    for (uint32_t id = 1; id < MOST_CALLBACK_IDS; id++) {
        const char *name = NULL;
        if (!cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name))
            tracer.roles[id] = (unsigned char)role_of(name);
        if (tracer.roles[id])
            cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                              CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                              CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
}

static const char *reason_for(CUptiResult result) {
    const char *name = "CUPTI failed";
    cupti.cuptiGetResultString(result, &name);
    return result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ? CUPTI_IS_HELD : name;
}

/* Gives the reason if it fails. Subscribing is how to learn that CUPTI is free, before touching
 * another tool's settings. */
static const char *start(void) {
    void *library = open_cupti();
    if (!library)
        return dlerror();
#define FIND(name)                                           \
    if (!find_function(library, #name, (void *)&cupti.name)) \
        return "CUPTI lacks " #name;
    CUPTI_FUNCTIONS(FIND)
    find_function(library, "cuptiGetGraphExecId", (void *)&cupti.cuptiGetGraphExecId);
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, follow, NULL);
    if (result)
        return reason_for(result);
    result = cupti.cuptiActivityRegisterCallbacks(provide_buffer, take_buffer);
    result = result ? result : cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (result) {
        cupti.cuptiUnsubscribe(subscriber);
        return reason_for(result);
    }
    cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
    cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
    cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2);
    enable_callbacks(subscriber);
    start_flushing();
    return NULL;
}

void injection_start(struct trace_table *table) {
    if (tracer.table)
        return;
    tracer.table = table;
    const char *failure = start();
    if (!failure)
        table->tracers++;
    else
        table_note_failure(table, failure);
    (void)dlerror();
}
