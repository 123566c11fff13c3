/* The totals of a program's GPU work, in memory that all its processes share with kernrank. It
 * takes no lock, so it stays whole whichever of them is killed, and its size is fixed. All zeros is
 * an empty one. */
#ifndef KERNRANK_TRACE_TABLE_H
#define KERNRANK_TRACE_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TABLE_NAMES = 1 << 16,
    TABLE_NAME_BYTES = 1 << 24,
    TABLE_TOTALS = 1 << 17,
    TABLE_INTERVALS = 1 << 17, /* the latest are kept */
    TABLE_INTERVAL_US = 100000,
    TABLE_BUSY_WORDS = 1 << 17,
};

enum activity_kind { ACTIVITY_KERNEL, ACTIVITY_COPY, ACTIVITY_MEMSET };

/* What launched a piece of work. Each number is 0 if it is unknown. */
struct activity_origin {
    uint32_t problem; /* as the caller numbers them */
    uint32_t range;   /* the name of the innermost NVTX range */
    bool is_first;    /* of the kernels of its problem's call */
};

struct launch_shape {
    int32_t grid[3], block[3];
    int32_t registers, shared_bytes;
};

/* One kernel, copy or memset that has run. */
struct table_activity {
    const char *name;
    enum activity_kind kind;
    struct activity_origin origin;
    bool is_replayed; /* from a CUDA graph */
    uint64_t start_ns, end_ns;
    uint64_t bytes; /* of a copy or memset */
    struct launch_shape shape;
};

enum table_sum { SUM_CALLS, SUM_REPLAYS, SUM_FIRSTS, SUM_NS, SUM_BYTES, SUM_COUNT };

/* Of the activities that have one name and origin. It is in use once it has a call. */
struct table_total {
    uint32_t name, problem, range;
    int32_t kind;
    atomic_int_least64_t sums[SUM_COUNT];
    atomic_int_least32_t shape[sizeof(struct launch_shape) / sizeof(int32_t)]; /* the latest */
    atomic_bool shapes_vary;
};

/* As the driver describes it. */
struct table_gpu {
    char name[96];
    int32_t arch, sm_count, clock_khz, memory_khz, memory_bus_bits;
};

struct trace_table {
    char cupti_path[1024]; /* for a program that has not loaded a CUPTI of its own */
    atomic_int tracers;    /* the processes that are traced */
    atomic_int failures;   /* those that are not; the first of them writes the reason */
    char failure[256];
    atomic_int gpu_claims; /* the first to claim it writes `gpu` */
    atomic_bool has_gpu;
    struct table_gpu gpu;
    atomic_bool lacks_ranges;      /* some found no room */
    atomic_int_least64_t launches; /* of kernels and graphs */

    atomic_uint name_count, name_bytes;
    atomic_uint name_slots[2 * TABLE_NAMES];
    uint32_t name_offsets[TABLE_NAMES];
    char names[TABLE_NAME_BYTES + 1];

    atomic_uint total_count;
    atomic_uint total_slots[2 * TABLE_TOTALS];
    struct table_total totals[TABLE_TOTALS];
    struct table_total rest; /* what found no room; it has no name */

    atomic_int_least64_t timed_launches;    /* far from `launches`, which other threads write */
    atomic_int_least64_t first_us, last_us; /* of all work */
    atomic_int_least64_t busy_us;           /* during which any GPU ran anything */
    atomic_uint_least64_t busy_words[TABLE_BUSY_WORDS], intervals[TABLE_INTERVALS];
};

#define CUPTI_IS_HELD "another tool holds CUPTI"
void table_note_failure(struct trace_table *table, const char *reason);
/* The number of a range's name, from 1; 0 if there is no room. */
uint32_t table_range_number(struct trace_table *table, const char *text);
/* Empty for 0. */
const char *table_name(const struct trace_table *table, uint32_t number);
/* Times are those of CLOCK_REALTIME, as CUPTI's are. */
void table_add(struct trace_table *table, const struct table_activity *activity);
/* Of the total's latest launch. */
struct launch_shape table_shape(const struct table_total *total);
/* How long the GPU was busy in an interval, counted from the epoch. */
int64_t table_busy_us(const struct trace_table *table, int64_t interval);

#endif
