/* What runs the tasks of a span: the supervisor, or a model in a test. */
#ifndef KERNRANK_ENGINE_RANGES_HOST_H
#define KERNRANK_ENGINE_RANGES_HOST_H

#include "engine/job.h"

/* What became of a task. */
struct task_outcome {
    struct rows rows;         /* as each last stood */
    struct error skip_reason; /* empty unless the problem was skipped */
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

#endif
