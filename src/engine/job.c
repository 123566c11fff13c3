#include "engine/job.h"

struct task *job_add(struct job *job, const struct problem *problem) {
    VEC_PUSH(&job->tasks, (struct task){.problem = *problem});
    return &job->tasks.items[job->tasks.count - 1];
}

struct task *job_add_group(struct job *job, const struct span_group *group) {
    enum { BUDGETS_OF_A_FAMILY = 10 };
    struct task *task = job_add(job, &group->span.top);
    if (!group->span.key_count)
        return task;
    task->budget_s = BUDGETS_OF_A_FAMILY * job->settings.budget_s / (double)group->siblings;
    task->ranges = xmemdup(&(struct span_task){group->span}, sizeof *task->ranges);
    for (size_t i = 0; i < group->members.count; i++)
        VEC_PUSH(&task->ranges->members, group->members.items[i]);
    return task;
}

double task_budget_s(const struct job *job, const struct task *task) {
    return task->budget_s > 0 ? task->budget_s : job->settings.budget_s;
}

void task_add_crash(struct task *task, const struct row *row, const char *device) {
    if (strcmp(task->crashed_on, device) != 0)
        rows_free(&task->crashed);
    TEXT_COPY(task->crashed_on, device);
    VEC_PUSH(&task->crashed, row_copy(row));
}

void job_avoid_crashes(struct job *job, const struct board *board) {
    for (size_t i = 0; board->rankings.count && i < job->tasks.count; i++) {
        struct task *task = &job->tasks.items[i];
        const struct ranking *ranking = board_find(board, &task->problem);
        for (size_t j = 0; ranking && j < ranking->rows.count; j++)
            if (ranking->rows.items[j]->status == STATUS_CRASHED)
                task_add_crash(task, ranking->rows.items[j], ranking->conditions->device.name);
    }
}

static bool recall_ranking(struct task *task, const struct ranking *saved,
                           const struct strings *candidates, struct error *error) {
    SCOPED(whole) whole = {0};
    const struct ranking *ranking = ranking_whole(saved, &whole, error);
    if (!ranking)
        return false;
    task->candidates = strings_copy(candidates);
    struct earlier *earlier = task->earlier = xcalloc(1, sizeof *earlier);
    task->only = true;
    earlier->conditions = *ranking->conditions;
    earlier->summary = summary_copy(&ranking->summary);
    for (size_t i = 0; i < ranking->rows.count; i++)
        VEC_PUSH(&earlier->rows, row_copy(ranking->rows.items[i]));
    return true;
}

bool task_amend(struct task *task, const struct ranking *saved, const struct strings *candidates,
                struct error *error) {
    if (!recall_ranking(task, saved, candidates, error))
        return false;
    for (size_t i = 0; i < task->earlier->rows.count; i++) {
        struct row *row = &task->earlier->rows.items[i];
        if (row->finalist)
            strings_add_new(&task->candidates, row->candidate);
        row->finalist = false;
        VEC_FREE(&row->samples);
    }
    return true;
}

bool task_count_rows(struct task *task, const struct ranking *saved,
                     const struct strings *candidates, struct error *error) {
    task->only_counts = true;
    return recall_ranking(task, saved, candidates, error);
}

void rows_free(struct rows *rows) {
    VEC_FREE_WITH(rows, row_free);
}

void task_free(struct task *task) {
    strings_free(&task->candidates);
    strings_free(&task->seeds);
    rows_free(&task->crashed);
    if (task->earlier) {
        rows_free(&task->earlier->rows);
        summary_free(&task->earlier->summary);
    }
    free(task->earlier);
    if (task->ranges) {
        VEC_FREE(&task->ranges->members);
        free(task->ranges->pin);
    }
    free(task->ranges);
    VEC_FREE(&task->parts);
}

void job_free(struct job *job) {
    VEC_FREE_WITH(&job->tasks, task_free);
    strings_free(&job->kernel_paths);
    free(job->load_folder);
    free(job->dump_folder);
    free(job->debug_folder);
    *job = (struct job){0};
}
