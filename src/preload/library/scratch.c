#include "preload/library/scratch.h"

#include <pthread.h>

#include "preload/library/process.h"

enum { LEAST_BLOCK_BYTES = 2 << 20 };

/* Calls that one thread captures on one stream follow each other, so they can share a block. */
struct block {
    struct block *next;
    CUdeviceptr memory;
    size_t bytes;
    unsigned long long context; /* its id, which a context made after a reset does not share */
    atomic_bool held;
    cuuint64_t capture;
    CUstream stream;
    pthread_t thread;
};

static struct {
    _Atomic(CUmemoryPool) pool;
    struct block *blocks;
    size_t block_bytes;
} devices[MAX_DEVICES];

bool launch_site_find(struct launch_site *site, CUstream stream) {
    CUstreamCaptureStatus status;
    site->stream = stream;
    if (site->driver->capture_info(stream, &status, &site->capture, &site->graph, NULL, NULL))
        return false;
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        site->graph = NULL;
    return status != CU_STREAM_CAPTURE_STATUS_INVALIDATED;
}

/* It keeps what it has, and never makes one stream wait for another's memory. */
static CUmemoryPool make_pool(const struct launch_site *site, size_t limit) {
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .maxSize = limit};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = site->device;
    CUmemoryPool pool;
    if (site->driver->cuMemPoolCreate(&pool, &properties))
        return NULL;
    site->driver->cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                        &(cuuint64_t){limit});
    site->driver->cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
                                        &(int){0});
    return pool;
}

static CUdeviceptr take_for_stream(const struct launch_site *site, size_t bytes, size_t limit) {
    _Atomic(CUmemoryPool) *pool = &devices[site->device].pool;
    if (!*pool) {
        process_lock();
        if (!*pool)
            *pool = make_pool(site, limit);
        process_unlock();
    }
    CUdeviceptr memory;
    return *pool && !site->driver->cuMemAllocFromPoolAsync(&memory, bytes, *pool, site->stream)
               ? memory
               : 0;
}

/* The driver calls this once the graph, its copies and their launches are all gone. */
static void release_block(void *block) {
    ((struct block *)block)->held = false;
}

static struct block *add_block(const struct launch_site *site, size_t bytes, size_t limit) {
    size_t rounded = LEAST_BLOCK_BYTES, *total = &devices[site->device].block_bytes;
    while (rounded < bytes)
        rounded *= 2;
    rounded = *total + rounded > limit ? bytes : rounded;
    struct block *block = *total + rounded > limit ? NULL : calloc(1, sizeof *block);
    if (!block || site->driver->cuMemAlloc_v2(&block->memory, rounded)) {
        free(block);
        return NULL;
    }
    block->bytes = rounded;
    block->next = devices[site->device].blocks;
    devices[site->device].blocks = block;
    *total += rounded;
    return block;
}

static bool give_to_graph(const struct launch_site *site, struct block *block) {
    CUuserObject owner;
    block->capture = site->capture;
    block->stream = site->stream;
    block->thread = pthread_self();
    block->held = true;
    if (site->driver->cuUserObjectCreate(&owner, block, release_block, 1,
                                         CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) == CUDA_SUCCESS)
        return !site->driver->cuGraphRetainUserObject(site->graph, owner, 1,
                                                      CU_GRAPH_USER_OBJECT_MOVE);
    block->held = false;
    return false;
}

static CUdeviceptr take_for_graph(const struct launch_site *site, size_t bytes, size_t limit) {
    CUcontext current;
    unsigned long long context;
    if (site->driver->cuCtxGetCurrent(&current) || site->driver->cuCtxGetId(current, &context))
        return 0;
    struct block *spare = NULL;
    for (struct block *block = devices[site->device].blocks; block; block = block->next) {
        if (block->bytes < bytes || block->context != context)
            continue;
        if (!block->held)
            spare = spare && spare->bytes < block->bytes ? spare : block;
        else if (block->capture == site->capture && block->stream == site->stream &&
                 pthread_equal(block->thread, pthread_self()))
            return block->memory;
    }
    spare = spare ? spare : add_block(site, bytes, limit);
    if (!spare)
        return 0;
    spare->context = context;
    return give_to_graph(site, spare) ? spare->memory : 0;
}

CUdeviceptr scratch_take(const struct launch_site *site, size_t bytes, size_t limit) {
    if (!site->graph)
        return take_for_stream(site, bytes, limit);
    process_lock();
    CUdeviceptr memory = take_for_graph(site, bytes, limit);
    process_unlock();
    return memory;
}

void scratch_return(const struct launch_site *site, CUdeviceptr memory) {
    if (!site->graph)
        site->driver->cuMemFreeAsync(memory, site->stream);
}
