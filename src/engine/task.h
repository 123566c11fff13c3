/* One task from start to end: stage, search, last race, advice, summary. */
#ifndef KERNRANK_ENGINE_TASK_H
#define KERNRANK_ENGINE_TASK_H

#include "engine/reporter.h"
#include "engine/venue.h"

void task_run(struct venue *venue, struct reporter *reporter, const struct job *job,
              const struct task *task);

#endif
