#include "engine/job.h"

struct task *job_add(struct job *job, const struct problem *problem) {
    VEC_PUSH(&job->tasks, (struct task){.problem = *problem});
    return &job->tasks.items[job->tasks.count - 1];
}

void job_avoid_crashes(struct job *job, const struct board *board) {
    for (size_t i = 0; board->rankings.count && i < job->tasks.count; i++) {
        struct task *task = &job->tasks.items[i];
        const struct ranking *ranking = board_find(board, &task->problem);
        if (ranking)
            TEXT_COPY(task->crashed_on, ranking->conditions->device.name);
        for (size_t j = 0; ranking && j < ranking->rows.count; j++)
            if (ranking->rows.items[j]->status == STATUS_CRASHED)
                VEC_PUSH(&task->crashed, row_copy(ranking->rows.items[j]));
    }
}

static void task_free(struct task *task) {
    strings_free(&task->candidates);
    for (size_t i = 0; i < task->crashed.count; i++)
        row_free(&task->crashed.items[i]);
    VEC_FREE(&task->crashed);
}

void job_free(struct job *job) {
    for (size_t i = 0; i < job->tasks.count; i++)
        task_free(&job->tasks.items[i]);
    VEC_FREE(&job->tasks);
    strings_free(&job->kernel_paths);
    free(job->load_folder);
    free(job->dump_folder);
    free(job->debug_folder);
    *job = (struct job){0};
}
