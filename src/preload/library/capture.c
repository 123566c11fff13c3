#include "preload/library/capture.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/integer.h"

enum { MOST_NODES = 4096, MOST_EDGES = 64 };

struct edges {
    size_t count;
    CUgraphNode from[MOST_EDGES];
    CUgraphEdgeData data[MOST_EDGES]; /* zeros from a driver that has only ordinary edges */
};

/* Those that the stream's next node will get. */
static struct edges edges_of_stream(CUstream stream) {
    struct edges edges = {0};
    CUstreamCaptureStatus status;
    const CUgraphNode *from = NULL;
    const CUgraphEdgeData *data = NULL;
    size_t count = 0;
    CUresult failure =
        driver.cuStreamGetCaptureInfo_v3
            ? driver.cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &from, &data, &count)
            : driver.capture_info(stream, &status, NULL, NULL, &from, &count);
    if (failure || status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return edges;
    for (; edges.count < LESSER(count, MOST_EDGES); edges.count++) {
        edges.from[edges.count] = from[edges.count];
        if (data)
            edges.data[edges.count] = data[edges.count];
    }
    return edges;
}

static struct edges edges_of_node(CUgraphNode node) {
    struct edges edges = {MOST_EDGES};
    CUresult failure =
        driver.cuGraphNodeGetDependencies_v2
            ? driver.cuGraphNodeGetDependencies_v2(node, edges.from, edges.data, &edges.count)
            : driver.node_dependencies(node, edges.from, &edges.count);
    edges.count = failure ? 0 : LESSER(edges.count, MOST_EDGES);
    return edges;
}

CUgraphNode capture_last_node(CUstream stream) {
    struct edges edges = edges_of_stream(stream);
    return edges.count == 1 && edges.data[0].from_port == CU_GRAPH_KERNEL_NODE_PORT_DEFAULT
               ? edges.from[0]
               : NULL;
}

/* A breadth-first search against the direction of the edges. */
struct graph_search {
    size_t count;
    CUgraphNode queue[MOST_NODES];
    CUgraphNode seen[2 * MOST_NODES]; /* a hash set of the queue's nodes */
};

static void enqueue(struct graph_search *search, CUgraphNode node) {
    size_t at = (size_t)((uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    CUgraphNode *slot = &search->seen[at % COUNT_OF(search->seen)];
    while (*slot && *slot != node)
        slot = &search->seen[++at % COUNT_OF(search->seen)];
    if (!*slot && search->count < MOST_NODES)
        *slot = search->queue[search->count++] = node;
}

/* A kernel behind a programmatic edge starts early, but CUDA requires it to wait for the kernel
 * before it, so its end implies that one's. An edge from the launch-order port implies nothing. */
static void follow(struct graph_search *search, struct edges edges, bool programmatic_too) {
    for (size_t i = 0; i < edges.count; i++)
        if (edges.data[i].from_port == CU_GRAPH_KERNEL_NODE_PORT_DEFAULT ||
            (programmatic_too && edges.data[i].from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC))
            enqueue(search, edges.from[i]);
}

void *capture_find_predecessor(CUstream stream, void *(*visit)(CUgraphNode node, void *context),
                               void *context) {
    struct graph_search *search = calloc(1, sizeof *search);
    void *found = NULL;
    if (!search)
        return NULL;
    /* The next node need not be a kernel that waits. */
    follow(search, edges_of_stream(stream), false);
    for (size_t i = 0; i < search->count && !(found = visit(search->queue[i], context)); i++)
        follow(search, edges_of_node(search->queue[i]), true);
    free(search);
    return found;
}
