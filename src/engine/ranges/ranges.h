/* Ranks a span: chooses the sizes to measure, has each measured as a task of its own, verifies the
 * winners inside their ranges, and makes the table. It runs on the supervisor's thread. */
#ifndef KERNRANK_ENGINE_RANGES_RANGES_H
#define KERNRANK_ENGINE_RANGES_RANGES_H

#include "engine/job.h"

/* What became of a task. */
struct task_outcome {
    struct rows rows; /* as each last stood; those that are merely slow may be left out */
    bool builtin_wrong;
};

struct range_host {
    /* Returns false if the job has been abandoned. */
    bool (*run)(void *context, struct task *task, struct task_outcome *outcome);
    double (*now_s)(void *context);
    /* Whether to stop searching, and only verify what has been found. */
    bool (*is_wrapping_up)(void *context);
    void *context;
};

/* Fails, with an empty table, only if the job is abandoned. */
bool ranges_rank(const struct span_task *task, double budget_s, uint64_t seed,
                 const struct range_host *host, struct range_table *table);

#endif
