#include "preload/library/scratch.h"

#include "preload/library/capture.h"
#include "preload/library/process.h"

enum { LEAST_BLOCK_BYTES = 64 << 10 };

struct scratch_block {
    struct scratch_block *next, *next_of_capture; /* the second is valid during one search */
    CUdeviceptr memory;
    size_t bytes;
    unsigned long long context; /* its id, which a context made after a reset does not share */
    atomic_bool held;
    cuuint64_t capture;
    CUgraphNode last_use; /* NULL while a call is being captured with it, or if that is unknown */
};

static struct {
    _Atomic(CUmemoryPool) pool;
    struct scratch_block *blocks;
    size_t block_bytes;
} devices[MAX_DEVICES];

bool launch_site_find(struct launch_site *site) {
    CUstreamCaptureStatus status;
    if (driver.capture_info(site->stream, &status, &site->capture, &site->graph, NULL, NULL))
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
    if (driver.cuMemPoolCreate(&pool, &properties))
        return NULL;
    driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){limit});
    driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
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
    return *pool && !driver.cuMemAllocFromPoolAsync(&memory, bytes, *pool, site->stream) ? memory
                                                                                         : 0;
}

/* The driver calls this once the graph, its copies and their launches are all gone. */
static void release_block(void *block) {
    ((struct scratch_block *)block)->held = false;
}

static struct scratch_block *add_block(const struct launch_site *site, size_t bytes, size_t limit) {
    size_t rounded = LEAST_BLOCK_BYTES, *total = &devices[site->device].block_bytes;
    while (rounded < bytes)
        rounded *= 2;
    rounded = *total + rounded > limit ? bytes : rounded;
    struct scratch_block *block = *total + rounded > limit ? NULL : calloc(1, sizeof *block);
    if (!block || driver.cuMemAlloc_v2(&block->memory, rounded)) {
        free(block);
        return NULL;
    }
    block->bytes = rounded;
    block->next = devices[site->device].blocks;
    devices[site->device].blocks = block;
    *total += rounded;
    return block;
}

static bool give_to_graph(const struct launch_site *site, struct scratch_block *block) {
    CUuserObject owner;
    block->capture = site->capture;
    block->held = true;
    if (driver.cuUserObjectCreate(&owner, block, release_block, 1,
                                  CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) == CUDA_SUCCESS)
        return !driver.cuGraphRetainUserObject(site->graph, owner, 1, CU_GRAPH_USER_OBJECT_MOVE);
    block->held = false;
    return false;
}

static void *block_last_used_by(CUgraphNode node, void *blocks) {
    struct scratch_block *block = blocks;
    while (block && block->last_use != node)
        block = block->next_of_capture;
    return block;
}

static struct scratch_block *take_for_graph(const struct launch_site *site, size_t bytes,
                                            size_t limit) {
    CUcontext current;
    unsigned long long context;
    if (driver.cuCtxGetCurrent(&current) || driver.cuCtxGetId(current, &context))
        return NULL;
    struct scratch_block *spare = NULL, *of_capture = NULL;
    for (struct scratch_block *block = devices[site->device].blocks; block; block = block->next) {
        if (block->bytes < bytes || block->context != context)
            continue;
        if (!block->held) {
            spare = spare && spare->bytes < block->bytes ? spare : block;
        } else if (block->capture == site->capture) {
            block->next_of_capture = of_capture;
            of_capture = block;
        }
    }
    struct scratch_block *finished =
        of_capture ? capture_find_predecessor(site->stream, block_last_used_by, of_capture) : NULL;
    if (finished)
        return finished;
    spare = spare ? spare : add_block(site, bytes, limit);
    if (!spare)
        return NULL;
    spare->context = context;
    return give_to_graph(site, spare) ? spare : NULL;
}

struct scratch scratch_take(const struct launch_site *site, size_t bytes, size_t limit) {
    if (!site->graph)
        return (struct scratch){take_for_stream(site, bytes, limit)};
    process_lock();
    struct scratch_block *block = take_for_graph(site, bytes, limit);
    if (block)
        block->last_use = NULL;
    process_unlock();
    return (struct scratch){block ? block->memory : 0, block};
}

void scratch_return(const struct launch_site *site, struct scratch scratch) {
    if (!scratch.block) {
        driver.cuMemFreeAsync(scratch.memory, site->stream);
        return;
    }
    process_lock();
    scratch.block->last_use = capture_last_node(site->stream);
    process_unlock();
}
