/* How a run's work is divided: among machines by --shard, and among tasks by --total-budget. */
#ifndef KERNRANK_CLI_RUNNING_SHARES_H
#define KERNRANK_CLI_RUNNING_SHARES_H

#include "engine/job.h"

/* Every Nth task, so that each shard gets its part of a sweep's small and large ones. */
bool shares_in_shard(size_t position, int64_t shard, int64_t shard_count);

/* Sets the tasks' budgets, by the time that their calls take. */
void shares_divide(struct tasks *tasks, double total_s);
/* Removes the lightest that together take next to no time, and more until each of the rest can have
 * a useful budget, and counts their problems. */
size_t shares_drop_lightest(struct tasks *tasks, double total_s);

#endif
