/* A stand-in for CUPTI, with functions by which a test's program pretends to launch work. It has
 * one graph. With $STANDIN_HELD, another tool has subscribed. */
#include <cupti.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LAUNCH = 1, GRAPH_LAUNCH, MEMSET, UPDATE };
enum { CAPTURED_GRAPH = 1, RUNNABLE_GRAPH, MOST_NODES = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *buffer;
static size_t buffer_bytes, used;
static uint32_t correlation;
static uint64_t gpu_ns;
static bool is_capturing;
static CUpti_ActivityKernel9 nodes[MOST_NODES];
static int node_count;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *made, CUpti_CallbackFunc function, void *data) {
    callback = getenv("STANDIN_HELD") ? NULL : function;
    return callback ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    static const char *const names[] = {"", "cuLaunchKernel", "cuGraphLaunch", "cuMemsetD8Async",
                                        "cuGraphExecUpdate"};
    *name = id <= UPDATE ? names[id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
    *id = (uintptr_t)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec graph, uint32_t *id) {
    *id = RUNNABLE_GRAPH;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *start, size_t bytes, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof *nodes : start;
    *record = (void *)next;
    return next < start + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static void deliver(void) {
    if (buffer)
        complete(NULL, 0, buffer, buffer_bytes, used);
    buffer = NULL;
    used = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    pthread_mutex_lock(&lock);
    if (flags || !getenv("STANDIN_WITHHOLDS"))
        deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

/* The record's `end` is its duration so far. */
static void run(CUpti_ActivityKernel9 record) {
    size_t most;
    pthread_mutex_lock(&lock);
    gpu_ns = gpu_ns ? gpu_ns : (uint64_t)time(NULL) * 1000000000;
    record.correlationId = correlation;
    record.start = gpu_ns;
    record.end = gpu_ns += record.end;
    if (used + sizeof record > buffer_bytes)
        deliver();
    if (!buffer)
        request(&buffer, &buffer_bytes, &most);
    memcpy(buffer + used, &record, sizeof record);
    used += sizeof record;
    pthread_mutex_unlock(&lock);
}

static void call(CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
    CUresult result = CUDA_SUCCESS;
    CUgraphExec first_parameter = NULL;
    correlation += site == CUPTI_API_ENTER;
    callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id,
             &(CUpti_CallbackData){site, .functionParams = (void *)&first_parameter,
                                   .functionReturnValue = &result, .correlationId = correlation});
}

static uint64_t id_of(uint64_t graph, int node) {
    return graph << 32 | (uint64_t)node;
}

static void announce(CUpti_CallbackId id, uint64_t graph, int node) {
    CUpti_GraphData data = {.node = (CUgraphNode)id_of(graph, node),
                            .originalNode = (CUgraphNode)id_of(CAPTURED_GRAPH, node)};
    callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, id,
             &(CUpti_ResourceData){.resourceDescriptor = &data});
}

/* The name must last. */
void standin_launch(const char *name, int microseconds) {
    CUpti_ActivityKernel9 record = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name,
                                    .end = 1000 * (uint64_t)microseconds};
    record.gridX = 4;
    record.blockX = 32;
    record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
    if (!callback)
        return;
    call(LAUNCH, CUPTI_API_ENTER);
    if (is_capturing) {
        announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CAPTURED_GRAPH, node_count);
        record.graphId = RUNNABLE_GRAPH;
        record.graphNodeId = id_of(RUNNABLE_GRAPH, node_count);
        nodes[node_count++] = record;
    } else {
        run(record);
    }
    call(LAUNCH, CUPTI_API_EXIT);
}

/* On a stream that is not being captured. It leaves no record. */
void standin_memset(void) {
    call(MEMSET, CUPTI_API_ENTER);
    call(MEMSET, CUPTI_API_EXIT);
}

/* Its end instantiates the graph. */
void standin_capture(bool begins) {
    is_capturing = begins;
    for (int i = 0; i < node_count; i++) {
        announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, RUNNABLE_GRAPH, i);
        announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, RUNNABLE_GRAPH, i);
    }
}

void standin_replay(void) {
    call(GRAPH_LAUNCH, CUPTI_API_ENTER);
    for (int i = 0; i < node_count; i++)
        run(nodes[i]);
    call(GRAPH_LAUNCH, CUPTI_API_EXIT);
}

/* As if a signal had come in the middle of a launch. */
void standin_lock(void) {
    pthread_mutex_lock(&lock);
}

void standin_update(void) {
    call(UPDATE, CUPTI_API_ENTER);
    call(UPDATE, CUPTI_API_EXIT);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters) */
