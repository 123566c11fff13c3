/* Ranks a span: chooses the sizes to measure, has each measured as a task of its own, verifies the
 * winners inside their ranges, and makes the table. It runs on the supervisor's thread. */
#ifndef KERNRANK_ENGINE_RANGES_RANGES_H
#define KERNRANK_ENGINE_RANGES_RANGES_H

#include "engine/ranges/host.h"

/* Fails, with an empty table, only if the job is abandoned. */
bool ranges_rank(const struct span_task *task, double budget_s, uint64_t seed,
                 const struct range_host *host, struct range_table *table);

#endif
