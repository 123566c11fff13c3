#include "trace/origins.h"

#include <pthread.h>

#include "base/integer.h"

enum { MOST_DEPTH = 64, SETS = 1 << 15, WAYS = 8, LAUNCHES = 1 << 20 };

static _Thread_local struct {
    int problem_depth, range_depth;
    uint32_t problem, ranges[MOST_DEPTH];
    bool has_launched;
} thread;

void origin_enter_problem(uint32_t problem) {
    if (thread.problem_depth++)
        return;
    thread.problem = problem;
    thread.has_launched = false;
}

void origin_leave_problem(void) {
    if (thread.problem_depth && !--thread.problem_depth)
        thread.problem = 0;
}

static uint32_t innermost_range(void) {
    return thread.range_depth ? thread.ranges[LESSER(thread.range_depth, MOST_DEPTH) - 1] : 0;
}

int origin_push_range(uint32_t name) {
    if (thread.range_depth < MOST_DEPTH)
        thread.ranges[thread.range_depth] = name ? name : innermost_range();
    return thread.range_depth++;
}

int origin_pop_range(void) {
    return thread.range_depth ? --thread.range_depth : -1;
}

struct activity_origin origin_of_launch(bool is_copy) {
    struct activity_origin origin = {thread.problem, innermost_range(),
                                     thread.problem && !thread.has_launched && !is_copy};
    thread.has_launched |= !is_copy;
    return origin;
}

/* A ring, which a launching thread writes without a lock. */
static _Atomic struct stored_launch {
    uint64_t turn : 12, problem : 25, range : 25, is_first : 1, is_unsettled : 1;
} launches[LAUNCHES];

#define LOW_BITS(value, count) ((value) & ((1U << (count)) - 1))

void origin_store_launch(uint32_t correlation, struct activity_origin origin) {
    struct stored_launch launch = {LOW_BITS(correlation / LAUNCHES, 12),
                                   LOW_BITS(origin.problem, 25), LOW_BITS(origin.range, 25),
                                   origin.is_first, true};
    atomic_store_explicit(&launches[correlation % LAUNCHES], launch, memory_order_release);
}

struct activity_origin origin_recall_launch(uint32_t correlation) {
    struct stored_launch launch = launches[correlation % LAUNCHES];
    return launch.turn == correlation / LAUNCHES
               ? (struct activity_origin){launch.problem, launch.range, launch.is_first}
               : (struct activity_origin){0};
}

bool origin_settle_launch(uint32_t correlation) {
    struct stored_launch launch = launches[correlation % LAUNCHES], settled = launch;
    settled.is_unsettled = false;
    return launch.is_unsettled && launch.turn == correlation / LAUNCHES &&
           atomic_compare_exchange_strong(&launches[correlation % LAUNCHES], &launch, settled);
}

static struct {
    pthread_mutex_t lock;
    uint32_t clock;
    struct stored_origin {
        uint64_t key;
        uint32_t used;
        struct activity_origin origin;
    } sets[SETS][WAYS];
} store; /* glibc's initial mutex is zeros, which keeps these out of the library's file */

/* The key's place, or else the one that it would take. */
static struct stored_origin *place_for(uint64_t key) {
    struct stored_origin *set = store.sets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SETS];
    struct stored_origin *oldest = set;
    for (struct stored_origin *way = set; way < set + WAYS; way++) {
        if (way->key == key)
            return way;
        oldest = store.clock - way->used > store.clock - oldest->used ? way : oldest;
    }
    return oldest;
}

void origin_store_node(uint64_t key, struct activity_origin origin) {
    pthread_mutex_lock(&store.lock);
    struct stored_origin *place = place_for(key);
    *place = (struct stored_origin){key, ++store.clock, origin};
    pthread_mutex_unlock(&store.lock);
}

struct activity_origin origin_recall_node(uint64_t key) {
    struct activity_origin origin = {0};
    pthread_mutex_lock(&store.lock);
    struct stored_origin *place = place_for(key);
    if (place->key == key) {
        origin = place->origin;
        place->used = store.clock;
    }
    pthread_mutex_unlock(&store.lock);
    return origin;
}
