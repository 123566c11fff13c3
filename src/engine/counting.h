/* Gives rows their hardware counters, in calls of their own that are never timed. */
#ifndef KERNRANK_ENGINE_COUNTING_H
#define KERNRANK_ENGINE_COUNTING_H

#include "engine/problem_run.h"

/* After the last race. The time that it takes is not charged to the budget. */
void counting_finalists(struct problem_run *run);
/* Runs a task of task_count_rows. */
void counting_task(struct device_session *session, const struct task *task);

#endif
