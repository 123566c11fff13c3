#include "ui/work.h"

#include "base/clock.h"
#include "base/integer.h"
#include "ui/comparisons.h"

#define DEBOUNCE_S 0.25
#define SAVE_DEBOUNCE_S 0.05
#define LONG_JOB_MINUTES 3
enum { LEADERS = 8, LONGER_FACTOR = 3 };

bool work_is_busy(const struct state *state) {
    return state->work.status.busy && !state->work.stranded;
}

bool work_on_cpu(const struct state *state) {
    const struct worker_status *status = &state->work.status;
    const char *wish = state->sheet.settings.device;
    if (strcmp(wish, "auto") != 0)
        return strcmp(wish, "cpu") == 0;
    return status->has_device && strcmp(status->device.kind, "cpu") == 0;
}

static const struct ranking *find_for(const struct state *state, const struct shelf *shelf,
                                      const struct problem *problem) {
    char *key = problem_text(problem, PROBLEM_CANONICAL);
    const struct ranking *ranking = shelf_find(shelf, key, &state->sheet.settings);
    free(key);
    return ranking;
}

static void enter_leaders(const struct state *state, struct task *task) {
    const struct ranking *ranking = find_for(state, &state->live, &task->problem);
    if (!ranking)
        ranking = find_for(state, &state->opened, &task->problem);
    double last_s = fmax(state->sheet.settings.budget_s, ranking ? ranking->summary.wall_s : 0);
    task->budget_s = LONGER_FACTOR * last_s;
    for (size_t i = 0; ranking && i < LESSER(ranking->rows.count, LEADERS); i++)
        if (ranking->rows.items[i]->rank)
            strings_add(&task->candidates, ranking->rows.items[i]->candidate);
}

static const struct row *saved_winner(const struct state *state, const struct problem *problem) {
    const struct ranking *saved = find_for(state, comparisons_saved(state), problem);
    return saved ? ranking_best(saved) : NULL;
}

static struct job build_job(const struct state *state) {
    const struct work *work = &state->work;
    struct job job = {.settings = state->sheet.settings,
                      .kernel_paths = watch_paths(&state->kernels),
                      .debug_folder = xstrdup_or_null(work->debug_folder),
                      .sweeps = state->sheet.entries.count > 1};
    for (size_t i = 0; i < work->problems.count; i++) {
        struct task *task = job_add(&job, &work->problems.items[i]);
        const struct row *winner =
            work->errand == ERRAND_REPLAY ? saved_winner(state, &task->problem) : NULL;
        if (work->errand == ERRAND_LONGER)
            enter_leaders(state, task);
        if (winner)
            strings_add(&task->candidates, winner->candidate);
        task->only = winner != NULL;
    }
    job_avoid_crashes(&job, &state->live.board);
    return job;
}

void work_submit(struct state *state, enum errand errand, struct problems *problems) {
    struct work *work = &state->work;
    VEC_FREE(&work->problems);
    work->problems = *problems;
    *problems = (struct problems){0};
    work->errand = errand;
    work->due_s = 0;
    work->stopping = work->choosing_example = false;
    if (work->stranded) {
        state_notify(state, STYLE_BAD, "The device is lost. Save your work and start again.");
        return;
    }
    if (work->problems.count)
        state->comparisons.replaying = errand == ERRAND_REPLAY;
    double minutes = (double)work->problems.count * state->sheet.settings.budget_s / 60;
    if (errand == ERRAND_RUN && state->sheet.settings.budget_s >= 1 && work->problems.count > 1 &&
        minutes > LONG_JOB_MINUTES && !*state->notice)
        state_notify(state, STYLE_PLAIN,
                     "%zu problems take up to %.0f min; :set budget 0.3 is quicker.",
                     work->problems.count, minutes);
    if (!work->worker)
        work->worker = worker_start(work->journal);
    struct job job = build_job(state);
    if (errand == ERRAND_MEASURE && !dispatching_amend(state, &job)) {
        job_free(&job);
        work_cancel(state);
        return;
    }
    worker_submit(work->worker, &job);
    work->poll_s = work->poll_cost_s = 0;
    struct worker_status *status = &work->status;
    status->busy = true;
    status->phase = status->has_device ? PHASE_PREPARING : PHASE_OPENING;
    status->task = status->skipped = 0;
    status->task_count = work->problems.count;
    status->task_fraction = status->job_left_s = 0;
    status->tried = 0;
    status->failure = FAILURE_NONE;
}

struct problems work_remaining(const struct state *state) {
    const struct work *work = &state->work;
    struct problems remaining = {0};
    bool under_way = work->status.busy || work->status.lost;
    for (size_t i = work->status.task; under_way && i < work->problems.count; i++)
        VEC_PUSH(&remaining, work->problems.items[i]);
    return remaining;
}

void work_cancel(struct state *state) {
    state->work.problems.count = 0;
    state->work.due_s = 0;
    state->work.choosing_example = false;
    if (work_is_busy(state))
        worker_cancel(state->work.worker);
}

static bool is_done(const struct state *state, struct entry *entry) {
    const struct ranking *ranking = state_ranking(state, entry);
    return ranking && ranking->summary.outcome == OUTCOME_FINISHED &&
           !shelf_is_outdated(&state->live, ranking) &&
           !(state->kernels.files.count && state_is_saved(state, ranking)) &&
           settings_equal(&ranking->conditions->settings, &state->sheet.settings);
}

/* From the current problem on, which must be in the range, and round. Equal ones run once. */
static struct problems gather(struct state *state, size_t first, size_t count, bool done_too) {
    struct problems problems = {0};
    struct strmap seen = {0};
    for (size_t turn = 0; turn < count; turn++) {
        size_t i = first + (state->sheet.current - first + turn) % count;
        struct entry *entry = state->sheet.entries.items[i];
        if ((done_too || !is_done(state, entry)) && strmap_put(&seen, entry_key(entry), i))
            VEC_PUSH(&problems, entry->problem);
    }
    strmap_free(&seen);
    return problems;
}

void work_follow_edit(struct state *state, bool typing) {
    const struct sheet *sheet = &state->sheet;
    work_cancel(state);
    state_freeze(state, false);
    table_unpin(&state->table);
    if (typing) {
        state->work.due_s = clock_now_s() + DEBOUNCE_S;
        return;
    }
    struct problems problems =
        gather(state, sheet_line_start(sheet), sheet_line_size(sheet), false);
    if (problems.count)
        work_submit(state, ERRAND_RUN, &problems);
}

void work_follow_selection(struct state *state) {
    struct entry *entry = sheet_entry(&state->sheet);
    if (state_ranking(state, entry) || (work_is_busy(state) && state->work.errand != ERRAND_RUN))
        return;
    struct problems remaining = work_remaining(state), problems = {0};
    VEC_PUSH(&problems, entry->problem);
    for (size_t i = 0; i < remaining.count; i++) {
        char *key = problem_text(&remaining.items[i], PROBLEM_CANONICAL);
        if (strcmp(key, entry_key(entry)) != 0)
            VEC_PUSH(&problems, remaining.items[i]);
        free(key);
    }
    VEC_FREE(&remaining);
    work_submit(state, ERRAND_RUN, &problems);
}

void work_start_example(struct state *state) {
    work_submit(state, ERRAND_RUN, &(struct problems){0});
    state->work.choosing_example = true;
}

void work_run_current(struct state *state, enum errand errand) {
    struct problems problems = gather(state, state->sheet.current, 1, true);
    work_submit(state, errand, &problems);
}

void work_run_all(struct state *state, bool again) {
    struct problems problems = gather(state, 0, state->sheet.entries.count, false);
    if (!problems.count && again)
        problems = gather(state, 0, state->sheet.entries.count, true);
    if (problems.count)
        work_submit(state, ERRAND_RUN, &problems);
    else
        work_cancel(state);
}

void work_replay(struct state *state) {
    struct problems problems = gather(state, 0, state->sheet.entries.count, true);
    size_t kept = 0;
    for (size_t i = 0; i < problems.count; i++)
        if (saved_winner(state, &problems.items[i]))
            problems.items[kept++] = problems.items[i];
    problems.count = kept;
    if (kept) {
        state->comparisons.following = false;
        shelf_outdate(&state->live);
        state->epoch++;
        work_submit(state, ERRAND_REPLAY, &problems);
        state_show(state, VIEW_COMPARE);
    } else {
        state_notify(state, STYLE_PLAIN, "No saved winner to replay; open results first with o.");
    }
    VEC_FREE(&problems);
}

void work_stop(struct state *state) {
    struct work *work = &state->work;
    work->due_s = 0;
    if (!work_is_busy(state))
        return;
    if (work->stopping || work->choosing_example) {
        work_cancel(state);
    } else {
        worker_wrap_up(work->worker);
        work->problems.count = LESSER(work->problems.count, work->status.task + 1);
    }
    work->stopping = true;
    work->poll_s = work->poll_cost_s = 0;
}

const struct row *ranking_best_of(const struct ranking *ranking, const char *provider) {
    for (size_t i = 0; ranking && i < ranking->rows.count && ranking->rows.items[i]->rank; i++)
        if (row_is_from(ranking->rows.items[i], provider))
            return ranking->rows.items[i];
    return NULL;
}

static void outdate(struct state *state) {
    shelf_outdate(&state->live);
    state->epoch++;
}

bool work_add_kernel(struct state *state, const char *path, struct error *error) {
    size_t count = state->kernels.files.count;
    if (!watch_add(&state->kernels, path, error))
        return false;
    if (count < state->kernels.files.count && state->kernels.files.items[count].folder < 0)
        state_notify(state, STYLE_WARNING, "Cannot watch %s; press R after saving it.", path);
    outdate(state);
    return true;
}

void work_remove_kernel(struct state *state, size_t index) {
    watch_remove(&state->kernels, index);
    outdate(state);
}

void work_note_kernel_save(struct state *state) {
    struct work *work = &state->work;
    for (size_t i = 0; i < state->kernels.files.count; i++) {
        struct watched *file = &state->kernels.files.items[i];
        if (!file->saved)
            continue;
        file->saved = false;
        /* A version without a time, as after a compile error, leaves the last time standing. */
        const struct row *best = ranking_best_of(state->shown, file->name);
        if (best) {
            work->previous = (struct previous_version){.time_us = best->time_us};
            TEXT_COPY(work->previous.provider, file->name);
            TEXT_COPY(work->previous.key, state->shown->key);
        }
    }
    work_cancel(state);
    outdate(state);
    *state->notice = '\0';
    work->due_s = clock_now_s() + SAVE_DEBOUNCE_S;
}
