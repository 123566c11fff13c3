#include "preload/library/scratch.h"

#include "preload/library/capture.h"
#include "preload/library/process.h"

enum { LEAST_BLOCK_BYTES = 64 << 10, KEEPING_STREAMS = 16 };

/* The counters follow the workspace. No call uses their bytes for anything else, and each leaves
 * them zero. */
struct scratch_block {
    CUdeviceptr memory;
    size_t workspace_bytes, counter_bytes;
    size_t zero_bytes; /* of the counters, that are known to be zero */
    unsigned long long context;
    atomic_bool held; /* by a graph, or by the thread that is enqueuing a call with a stream's */

    unsigned long long stream; /* the id of the one that keeps it */

    struct scratch_block *next, *next_of_capture; /* the second is valid during one search */
    cuuint64_t capture;
    CUgraphNode last_use; /* NULL while a call is being captured with it, or if that is unknown */
};

static struct {
    _Atomic(CUmemoryPool) pool;
    struct scratch_block kept[KEEPING_STREAMS];
    atomic_int kept_count;
    atomic_size_t kept_bytes;
    struct scratch_block *blocks; /* of graphs */
    size_t block_bytes;
} devices[MAX_DEVICES];

static size_t aligned(size_t bytes) {
    return (size_t)round_up((int64_t)bytes, RUNTIME_FULL_ALIGNMENT);
}

/* So that blocks come in few sizes. */
static size_t with_room(size_t bytes, size_t least) {
    while (least < bytes)
        least *= 2;
    return least;
}

static size_t counter_room(size_t bytes) {
    return bytes ? with_room(bytes, RUNTIME_FULL_ALIGNMENT) : 0;
}

static bool has_room(const struct scratch_block *block, const struct scratch *need) {
    return block->workspace_bytes >= need->workspace_bytes &&
           block->counter_bytes >= need->counter_bytes;
}

static size_t bytes_of(const struct scratch_block *block) {
    return block->workspace_bytes + block->counter_bytes;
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

static CUdeviceptr take_from_pool(const struct launch_site *site, size_t bytes, size_t limit) {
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

static struct scratch_block *find_kept(const struct launch_site *site, unsigned long long stream) {
    struct scratch_block *kept = devices[site->device].kept;
    for (int i = 0, count = devices[site->device].kept_count; i < count; i++)
        if (kept[i].stream == stream && kept[i].context == site->context)
            return &kept[i];
    return NULL;
}

/* The driver does not tell when a stream is destroyed, so it keeps its place for good. A handle can
 * be used again, but an id is not. Each thread's own stream has the same handle, and may have the
 * same id. */
static struct scratch_block *block_of_stream(const struct launch_site *site) {
    atomic_int *count = &devices[site->device].kept_count;
    unsigned long long stream;
    if (site->stream == CU_STREAM_PER_THREAD || driver.cuStreamGetId(site->stream, &stream))
        return NULL;
    struct scratch_block *block = find_kept(site, stream);
    if (block || *count == KEEPING_STREAMS)
        return block;
    process_lock();
    if (*count < KEEPING_STREAMS && !find_kept(site, stream)) {
        devices[site->device].kept[*count].stream = stream;
        devices[site->device].kept[*count].context = site->context;
        ++*count;
    }
    process_unlock();
    return find_kept(site, stream);
}

/* Streams keep no more than half of the pool, so that there is room for the calls of others. */
static bool grow(const struct launch_site *site, size_t limit, struct scratch_block *block,
                 const struct scratch *need) {
    atomic_size_t *total = &devices[site->device].kept_bytes;
    size_t workspace_bytes =
        with_room(GREATER(need->workspace_bytes, block->workspace_bytes), LEAST_BLOCK_BYTES);
    size_t counter_bytes = counter_room(GREATER(need->counter_bytes, block->counter_bytes));
    size_t more = workspace_bytes + counter_bytes - bytes_of(block);
    bool fits = atomic_fetch_add(total, more) + more <= limit / 2;
    CUdeviceptr memory = fits ? take_from_pool(site, workspace_bytes + counter_bytes, limit) : 0;
    if (!memory) {
        *total -= more;
        return false;
    }
    if (block->memory)
        driver.cuMemFreeAsync(block->memory, site->stream);
    block->memory = memory;
    block->workspace_bytes = workspace_bytes;
    block->counter_bytes = counter_bytes;
    block->zero_bytes = 0;
    return true;
}

/* The steps of two threads that call on one stream can alternate, so only one gets its block. */
static struct scratch_block *take_kept(const struct launch_site *site, size_t limit,
                                       const struct scratch *need) {
    struct scratch_block *block = block_of_stream(site);
    if (!block || atomic_exchange(&block->held, true))
        return NULL;
    if (has_room(block, need) || grow(site, limit, block, need))
        return block;
    block->held = false;
    return NULL;
}

/* The driver calls this once the graph, its copies and their launches are all gone. */
static void release_block(void *block) {
    ((struct scratch_block *)block)->held = false;
}

static struct scratch_block *add_block(const struct launch_site *site, size_t limit,
                                       const struct scratch *need) {
    size_t *total = &devices[site->device].block_bytes;
    struct scratch_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    block->counter_bytes = counter_room(need->counter_bytes);
    block->workspace_bytes = with_room(need->workspace_bytes, LEAST_BLOCK_BYTES);
    if (*total + bytes_of(block) > limit)
        block->workspace_bytes = aligned(need->workspace_bytes);
    if (*total + bytes_of(block) > limit || driver.cuMemAlloc_v2(&block->memory, bytes_of(block))) {
        free(block);
        return NULL;
    }
    block->next = devices[site->device].blocks;
    devices[site->device].blocks = block;
    *total += bytes_of(block);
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

static struct scratch_block *take_for_graph(const struct launch_site *site, size_t limit,
                                            const struct scratch *need) {
    CUcontext current;
    unsigned long long context;
    if (driver.cuCtxGetCurrent(&current) || driver.cuCtxGetId(current, &context))
        return NULL;
    struct scratch_block *spare = NULL, *of_capture = NULL;
    for (struct scratch_block *block = devices[site->device].blocks; block; block = block->next) {
        if (!has_room(block, need) || block->context != context)
            continue;
        if (!block->held) {
            spare = spare && bytes_of(spare) < bytes_of(block) ? spare : block;
        } else if (block->capture == site->capture) {
            block->next_of_capture = of_capture;
            of_capture = block;
        }
    }
    struct scratch_block *finished =
        of_capture ? capture_find_predecessor(site->stream, block_last_used_by, of_capture) : NULL;
    if (finished)
        return finished;
    spare = spare ? spare : add_block(site, limit, need);
    if (!spare)
        return NULL;
    spare->context = context;
    return give_to_graph(site, spare) ? spare : NULL;
}

/* Clearing counters within the graph would take as long at each launch as a short kernel does. They
 * have not been used yet, so a stream of our own can clear them now. */
static void clear_beside_graph(struct scratch_block *block) {
    CUstream stream;
    if (driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING))
        return;
    if (!driver.cuMemsetD8Async(block->memory + block->workspace_bytes, 0, block->counter_bytes,
                                stream) &&
        !driver.cuStreamSynchronize(stream))
        block->zero_bytes = block->counter_bytes;
    driver.cuStreamDestroy_v2(stream);
}

static struct scratch_block *take_captured(const struct launch_site *site, size_t limit,
                                           const struct scratch *need) {
    process_lock();
    struct scratch_block *block = take_for_graph(site, limit, need);
    if (block)
        block->last_use = NULL;
    process_unlock();
    if (block && block->zero_bytes < need->counter_bytes)
        clear_beside_graph(block);
    return block;
}

bool scratch_take(const struct launch_site *site, size_t limit, struct scratch *scratch) {
    if (!scratch->workspace_bytes && !scratch->counter_bytes)
        return true;
    struct scratch_block *block = scratch->block =
        site->is_captured ? take_captured(site, limit, scratch) : take_kept(site, limit, scratch);
    size_t counters_at = block ? block->workspace_bytes : aligned(scratch->workspace_bytes);
    if (block)
        scratch->workspace = block->memory;
    else if (!site->is_captured)
        scratch->workspace = take_from_pool(site, counters_at + scratch->counter_bytes, limit);
    scratch->counters = scratch->counter_bytes ? scratch->workspace + counters_at : 0;
    scratch->has_stale_counters = !block || block->zero_bytes < scratch->counter_bytes;
    return scratch->workspace != 0;
}

/* A call that was cut short can leave its counters at anything, in a graph at each launch. Then no
 * other call of the capture gets the block. */
void scratch_return(const struct launch_site *site, const struct scratch *scratch, bool whole) {
    struct scratch_block *block = scratch->block;
    bool spoilt = !whole && scratch->counter_bytes;
    if (block && spoilt)
        block->zero_bytes = 0;
    if (!block) {
        if (scratch->workspace)
            driver.cuMemFreeAsync(scratch->workspace, site->stream);
    } else if (site->is_captured) {
        process_lock();
        block->last_use = spoilt ? NULL : capture_last_node(site->stream);
        process_unlock();
    } else {
        block->zero_bytes = spoilt ? 0 : GREATER(block->zero_bytes, scratch->counter_bytes);
        block->held = false;
    }
}
