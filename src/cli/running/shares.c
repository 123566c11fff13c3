#include "cli/running/shares.h"

#include <math.h>

/* About what it takes to time the baselines and the heuristics' choices. */
#define LEAST_BUDGET_S 0.25
/* A data-centre GPU, roughly. Only the ratios between problems matter. */
#define FLOPS_PER_US 4e8
#define BYTES_PER_US 3e6
#define LAUNCH_US 2

bool shares_in_shard(size_t position, int64_t shard, int64_t shard_count) {
    return (int64_t)position % shard_count == shard - 1;
}

void shares_keep_shard(struct problems *problems, int64_t shard, int64_t shard_count) {
    size_t kept = 0;
    for (size_t i = 0; i < problems->count; i++)
        if (shares_in_shard(i, shard, shard_count))
            problems->items[kept++] = problems->items[i];
    problems->count = kept;
}

static double weight_of(const struct problem *problem) {
    return (double)problem->count * (LAUNCH_US + fmax(problem_flops(problem) / FLOPS_PER_US,
                                                      problem_bytes(problem) / BYTES_PER_US));
}

double *shares_of_budget(const struct problems *problems, double total_s, double each_s) {
    double *shares = xcalloc(problems->count + 1, sizeof *shares), total_weight = 0;
    double count = (double)problems->count, least = fmin(LEAST_BUDGET_S, total_s / 2 / count);
    for (size_t i = 0; i < problems->count; i++) {
        shares[i] = weight_of(&problems->items[i]);
        total_weight += shares[i];
    }
    for (size_t i = 0; i < problems->count; i++)
        shares[i] =
            total_s > 0 ? least + (total_s - count * least) * shares[i] / total_weight : each_s;
    return shares;
}
