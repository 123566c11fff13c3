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
    struct occupancy occupancy = {(double)NAN, "", (double)NAN};
    double longest_us = -1;
    for (size_t i = 0; i < launches->count; i++) {
        const struct launch *launch = &launches->items[i];
        const int64_t *grid = launch->grid, *block = launch->block;
        if (block[0] * block[1] * block[2] <= 0 || !(launch->duration_us > longest_us))
            continue; /* a memset or a copy has no blocks */
        longest_us = launch->duration_us;
        occupancy.possible = possible_of(launch, sm, &occupancy.limit);
        occupancy.idle_sms = (double)GREATER(sm_count - grid[0] * grid[1] * grid[2], 0);
    }
    return occupancy;
}
