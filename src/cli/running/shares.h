/* Dividing a large job: its problems among processes, and its time among problems. */
#ifndef KERNRANK_CLI_RUNNING_SHARES_H
#define KERNRANK_CLI_RUNNING_SHARES_H

#include "problem/problem.h"

/* Keeps part `shard` (from 1) of `shard_count`. Problems are dealt out in turn, so the split
 * depends on their order alone, and neighbours in a sweep go to different parts. */
void shares_keep_shard(struct problems *problems, int64_t shard, int64_t shard_count);
bool shares_in_shard(size_t position, int64_t shard, int64_t shard_count);
/* Seconds for each problem, to be freed. Without a `total_s` they are `each_s`. Otherwise they add
 * up to it: a small minimum, and the rest in proportion to count times estimated cost. */
double *shares_of_budget(const struct problems *problems, double total_s, double each_s) NEVER_NULL;

#endif
