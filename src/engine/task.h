/* One task from start to end: stage, search, last race, advice, summary. */
#ifndef KERNRANK_ENGINE_TASK_H
#define KERNRANK_ENGINE_TASK_H

#include "backend/provider.h"
#include "backend/sensors.h"
#include "engine/relay.h"
#include "engine/reporter.h"

/* What lasts from task to task on one device. */
struct venue {
    struct device *device;
    struct sensors *sensors;
    struct providers providers;
    struct relay relay;
    struct strmap peaks; /* a peak problem's text -> its rate in MFLOP/s; 0 if it has none */
};

double task_budget_s(const struct job *job, const struct task *task);
void task_run(struct venue *venue, struct reporter *reporter, const struct job *job,
              const struct task *task);

#endif
