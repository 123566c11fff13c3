/* Ranks one problem in the device process: makes its operands, searches, runs the last race,
 * measures advice and reports the summary. */
#ifndef KERNRANK_ENGINE_TASK_H
#define KERNRANK_ENGINE_TASK_H

#include "engine/problem_run.h"

void task_run(struct device_session *session, const struct task *task);

#endif
