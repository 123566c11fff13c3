#include "trace/occupancy.h"

#include <math.h>

#include "base/integer.h"

/* Registers are given to warps in steps, from a separate file for each scheduler. */
enum { WARP_THREADS = 32, REGISTER_STEP = 256, SCHEDULERS = 4, SHARED_STEP = 128 };

static double possible_of(const struct launch *launch, const struct sm_limits *sm,
                          const char **limit) {
    int64_t warps = ceil_div(launch->block[0] * launch->block[1] * launch->block[2], WARP_THREADS);
    int64_t warp_registers = round_up(GREATER(launch->registers, 1) * WARP_THREADS, REGISTER_STEP);
    int64_t shared = round_up(GREATER(launch->shared_bytes + sm->reserved_bytes, 1), SHARED_STEP);
    const struct {
        const char *name;
        int64_t blocks;
    } limits[] = {
        {"block size", LESSER(sm->threads / WARP_THREADS / warps, sm->blocks)},
        {"shared memory", sm->shared_bytes / shared},
        {"registers", sm->registers / SCHEDULERS / warp_registers * SCHEDULERS / warps},
    };
    size_t least = 0;
    for (size_t i = 1; i < COUNT_OF(limits); i++)
        least = limits[i].blocks < limits[least].blocks ? i : least;
    double possible = (double)(limits[least].blocks * warps * WARP_THREADS) / sm->threads;
    *limit = possible < 1 ? limits[least].name : "";
    return possible;
}

struct occupancy occupancy_of(const struct launches *launches, const struct sm_limits *sm,
                              int64_t sm_count) {
    struct occupancy occupancy = {0, "", (double)NAN};
    double longest_us = 0, total_us = 0;
    for (size_t i = 0; i < launches->count; i++) {
        const struct launch *launch = &launches->items[i];
        int64_t busy_sms = LESSER(launch->grid[0] * launch->grid[1] * launch->grid[2], sm_count);
        if (busy_sms <= 0 || launch->block[0] * launch->block[1] * launch->block[2] <= 0)
            continue; /* a memset or a copy */
        const char *limit;
        double sm_us = launch->duration_us * (double)busy_sms;
        occupancy.possible += sm_us * possible_of(launch, sm, &limit);
        total_us += sm_us;
        if (launch->duration_us > longest_us) {
            longest_us = launch->duration_us;
            occupancy.limit = limit;
            occupancy.idle_sms = (double)(sm_count - busy_sms);
        }
    }
    occupancy.possible /= total_us;
    return occupancy;
}
