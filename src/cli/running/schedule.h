/* Keeps a run to its --total-budget, whatever its tasks take. */
#ifndef KERNRANK_CLI_RUNNING_SCHEDULE_H
#define KERNRANK_CLI_RUNNING_SCHEDULE_H

#include "engine/job.h"

/* All zeros leaves budgets as they were planned. */
struct schedule {
    double end_s;
    double planned_s; /* for the tasks that are left */
    size_t left, done;
    double overrun_s; /* of those that are done, past their budgets */
    double began_s, given_s;
};

/* `total_s` counts from now, and is 0 for none. */
struct schedule schedule_of(const struct tasks *tasks, double total_s);
/* The budget for the next task, which begins now. */
double schedule_next(struct schedule *schedule, double planned_s);

#endif
