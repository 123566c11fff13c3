/* The interface of a GPU or the CPU: memory, the reference, cache eviction and the timer. Only the
 * device process calls it.
 *
 * Calls queue up in order. Those that return nothing keep their first failure, which the next
 * `finish` reports. */
#ifndef KERNRANK_DEVICE_DEVICE_H
#define KERNRANK_DEVICE_DEVICE_H

#include <stdatomic.h>

#include "problem/capacity.h"
#include "problem/facts.h"
#include "problem/problem.h"
#include "problem/settings.h"
#include "trace/counters.h"
#include "trace/occupancy.h"

/* One problem's operands and workspace in a device's memory. */
struct workload {
    struct device *device;
    const struct problem *problem;
    const struct settings *settings;
    struct tensor tensors[MAX_TENSORS];
    void *data[MAX_TENSORS];    /* NULL for an absent tensor */
    void *written[MAX_TENSORS]; /* of a tensor that has `write`, a copy in the host's memory */
    void *workspace;
    int64_t workspace_bytes;
    double budget_s;
    /* If it lists any sizes, providers propose candidates that take those at run time wherever they
     * can. Its limits are the problem's own sizes. */
    struct capacity capacity;
    const struct strings *named; /* candidates that are to run whatever is proposed; may be NULL */
};

struct region {
    const void *start;
    int64_t bytes;
};
enum { MAX_REGIONS = 3 * (MAX_TENSORS + 1) };

/* One timed call. */
struct timing {
    double time_us, busy_us; /* NAN if the timer lost it */
    struct launches launches;
};
struct timings VEC_OF(struct timing);

/* A call whose hardware counters are wanted. It is enqueued several times. */
struct counted_call {
    bool (*enqueue)(void *context, struct error *error);
    void *context;
    size_t launch_count; /* 0 if it is not known */
};

struct providers;
struct recipe;
struct loaded_recipe;

enum readiness { READY, NOT_SUPPORTED, BROKEN };

/* How a device runs recipes. The workload and the recipe must outlast what is loaded. */
struct recipe_ops {
    /* Waits for the compiler, and gives the time that it took; 0 if nothing was compiled. */
    enum readiness (*load)(const struct workload *workload, const struct recipe *recipe,
                           struct loaded_recipe **loaded, double *compile_ms, struct error *error);
    enum readiness (*enqueue)(const struct loaded_recipe *loaded, struct error *error);
    /* After a call: NULL if its counters are ready for the next, else what happened to them. */
    const char *(*find_damage)(const struct loaded_recipe *loaded);
    void (*unload)(struct loaded_recipe *loaded);
    /* The most local memory that a thread of its own kernels has; NAN without such a kernel. */
    double (*local_bytes)(const struct loaded_recipe *loaded);
};

struct device_ops {
    void (*close)(struct device *device); /* only as the process ends */
    /* Appends every provider, users' kernel files included. They last until the next call. */
    bool (*providers)(struct device *device, const struct strings *kernel_paths,
                      struct providers *providers, struct error *error);
    const struct recipe_ops *recipes; /* NULL if its providers make none */

    int64_t (*free_bytes)(struct device *device);
    void *(*allocate)(struct device *device,
                      int64_t bytes); /* aligned to 256; NULL if there is no room */
    void (*release)(struct device *device, void *memory);
    void (*set)(struct device *device, void *memory, int byte, int64_t bytes);
    /* Either side may be host memory, and then the copy is complete on return. */
    void (*copy)(struct device *device, void *to, const void *from, int64_t bytes);
    void (*fill)(struct device *device, const struct tensor *tensor, void *data);

    /* `on_host`, unless it is NULL, gives the same inputs as the workload holds, for checking a
     * whole reference. */
    bool (*reference)(const struct workload *workload, const struct source *on_host,
                      const struct reference *reference, struct error *error);
    struct comparison (*compare)(struct device *device, const struct answer *answer);
    /* A checksum of each region. */
    void (*digest)(struct device *device, const struct region *regions, int count,
                   uint64_t *digests);

    /* Whatever is enqueued between these two is one timed call. */
    void (*begin_timing)(const struct workload *workload);
    void (*end_timing)(struct device *device);
    /* After `finish`: appends the timings since the last call, in order. */
    void (*collect)(struct device *device, struct timings *timings);
    /* Optional, together. With the queue empty, `count` appends the call's hardware counters and
     * the settings' metrics, and leaves it empty. It may set `lost`. */
    bool (*count)(const struct workload *workload, const struct counted_call *call,
                  struct counter_values *values, struct error *error);
    bool (*check_metrics)(struct device *device, const struct strings *metrics,
                          struct error *error);
    /* Optional: whether other work keeps interrupting this process's. Takes some milliseconds. */
    bool (*is_shared)(struct device *device);
    /* Waits for the queue. After a failure that only a new process mends, it also sets `lost`. */
    bool (*finish)(struct device *device, struct error *error);
};

struct device {
    const struct device_ops *ops;
    void *state;
    struct device_info info;
    char notice[512];
    /* Set by whoever opens the device. Once it is true any work but `copy` may stop short, and its
     * results and times mean nothing. */
    const atomic_bool *abandoned;
    bool lost;
    bool can_hang;       /* whether calls need a deadline */
    bool no_workspace;   /* none of its candidates uses any */
    double deadline_s;   /* if not 0, replaces the settings' */
    double most_terms;   /* in a reference that ends in reasonable time */
    double quick_terms;  /* in one that takes about a millisecond */
    int64_t peak_size;   /* the side of a problem that reaches its peak rate; 0 for none */
    struct sm_limits sm; /* of a GPU */
};

/* The workload's tensors as the reference's functions take them. With a reference, its
 * intermediates too. */
void workload_sources(const struct workload *workload, const struct reference *reference,
                      struct source sources[MAX_TENSORS]);

/* Whether every byte of a small piece of its memory has that value. */
bool device_holds(struct device *device, const void *memory, int64_t bytes, int byte);

static inline bool device_abandoned(const struct device *device) {
    return atomic_load_explicit(device->abandoned, memory_order_relaxed);
}

#endif
