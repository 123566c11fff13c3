#include "ui/jobs/jobs.h"

#include "base/clock.h"
#include "base/integer.h"
#include "ui/jobs/own_kernels.h"
#include "ui/model/comparisons.h"

#define DEBOUNCE_S 0.25
#define LONG_JOB_MINUTES 3
enum { LEADERS = 8, LONGER_FACTOR = 3 };

bool jobs_are_running(const struct state *state) {
    return state->jobs.status.busy;
}

bool jobs_on_cpu(const struct state *state) {
    const struct worker_status *status = &state->jobs.status;
    const char *wish = state->document.settings.device;
    if (strcmp(wish, "auto") != 0)
        return strcmp(wish, "cpu") == 0;
    return status->has_device && device_is_cpu(&status->device);
}

static const struct ranking *find_for(const struct state *state, const struct ranking_store *store,
                                      const struct problem *problem) {
    SCOPED_PTR char *key = problem_text(problem, PROBLEM_CANONICAL);
    return ranking_store_find(store, key, &state->document.settings);
}

static void enter_leaders(const struct state *state, struct task *task) {
    const struct ranking *ranking = find_for(state, &state->live, &task->problem);
    if (!ranking)
        ranking = find_for(state, &state->opened, &task->problem);
    double last_s = fmax(state->document.settings.budget_s, ranking ? ranking->summary.wall_s : 0);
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
    const struct jobs *jobs = &state->jobs;
    struct job job = {.settings = state->document.settings,
                      .kernel_paths = own_kernels_paths(state),
                      .debug_folder = xstrdup_or_null(jobs->debug_folder),
                      .is_interactive = true,
                      .sweeps = state->document.entries.count > 1};
    for (size_t i = 0; i < jobs->problems.count; i++) {
        struct task *task = job_add(&job, &jobs->problems.items[i]);
        const struct row *winner =
            jobs->purpose == PURPOSE_REPLAY ? saved_winner(state, &task->problem) : NULL;
        if (jobs->purpose == PURPOSE_LONGER)
            enter_leaders(state, task);
        if (winner)
            strings_add(&task->candidates, winner->candidate);
        task->only = winner != NULL;
    }
    job_avoid_crashes(&job, &state->live.board);
    return job;
}

void jobs_submit(struct state *state, enum purpose purpose, struct problems problems) {
    struct jobs *jobs = &state->jobs;
    VEC_FREE(&jobs->problems);
    jobs->problems = problems;
    jobs->purpose = purpose;
    jobs->due_s = 0;
    jobs->stopping = jobs->choosing_example = false;
    if (jobs->problems.count)
        state->comparisons.replaying = purpose == PURPOSE_REPLAY;
    double minutes = (double)jobs->problems.count * state->document.settings.budget_s / 60;
    if (purpose == PURPOSE_RUN && state->document.settings.budget_s >= 1 &&
        jobs->problems.count > 1 && minutes > LONG_JOB_MINUTES && !*state->notice)
        state_notify(state, STYLE_PLAIN,
                     "%zu problems take up to %.0f min; :set budget 0.3 is quicker.",
                     jobs->problems.count, minutes);
    struct job job = build_job(state);
    if (purpose == PURPOSE_MEASURE && !dispatching_amend(state, &job)) {
        job_free(&job);
        jobs_cancel(state);
        return;
    }
    worker_submit(jobs->worker, &job);
    jobs->poll_s = jobs->poll_cost_s = 0;
    jobs->task_start_s = clock_now_s();
    worker_status_begin(&jobs->status, jobs->problems.count);
}

struct problems jobs_remaining(const struct state *state) {
    const struct jobs *jobs = &state->jobs;
    struct problems remaining = {0};
    for (size_t i = jobs->status.task; jobs->status.busy && i < jobs->problems.count; i++)
        VEC_PUSH(&remaining, jobs->problems.items[i]);
    return remaining;
}

void jobs_cancel(struct state *state) {
    state->jobs.problems.count = 0;
    state->jobs.due_s = 0;
    state->jobs.choosing_example = false;
    if (jobs_are_running(state))
        worker_cancel(state->jobs.worker);
}

static bool is_done(const struct state *state, struct entry *entry) {
    const struct ranking *ranking = state_ranking(state, entry);
    return ranking && ranking->summary.outcome == OUTCOME_FINISHED &&
           !ranking_store_is_outdated(&state->live, ranking) &&
           !(state->kernels.count && state_is_saved(state, ranking)) &&
           settings_equal(&ranking->conditions->settings, &state->document.settings);
}

/* From the current problem on, which must be in the range, and round. Equal ones run once. */
static struct problems gather(struct state *state, size_t first, size_t count, bool done_too) {
    struct problems problems = {0};
    SCOPED(strmap) seen = {0};
    for (size_t turn = 0; turn < count; turn++) {
        size_t i = first + (state->document.current - first + turn) % count;
        struct entry *entry = state->document.entries.items[i];
        if ((done_too || !is_done(state, entry)) && strmap_put(&seen, entry_key(entry), i))
            VEC_PUSH(&problems, entry->problem);
    }
    return problems;
}

void jobs_run_entries(struct state *state, size_t first, size_t count) {
    struct problems problems = gather(state, first, count, false);
    state->jobs.due_s = 0;
    if (problems.count)
        jobs_submit(state, PURPOSE_RUN, problems);
}

void jobs_run_line(struct state *state) {
    const struct document *document = &state->document;
    jobs_run_entries(state, document_line_start(document), document_line_size(document));
}

void jobs_follow_edit(struct state *state, bool typing) {
    jobs_cancel(state);
    state_freeze(state, false);
    table_unpin(&state->table);
    if (typing)
        state->jobs.due_s = clock_now_s() + DEBOUNCE_S;
    else
        jobs_run_line(state);
}

void jobs_follow_selection(struct state *state) {
    struct entry *entry = document_entry(&state->document);
    if (state_ranking(state, entry) ||
        (jobs_are_running(state) && state->jobs.purpose != PURPOSE_RUN))
        return;
    SCOPED_VEC(problems) remaining = jobs_remaining(state);
    struct problems problems = {0};
    VEC_PUSH(&problems, entry->problem);
    for (size_t i = 0; i < remaining.count; i++) {
        SCOPED_PTR char *key = problem_text(&remaining.items[i], PROBLEM_CANONICAL);
        if (strcmp(key, entry_key(entry)) != 0)
            VEC_PUSH(&problems, remaining.items[i]);
    }
    jobs_submit(state, PURPOSE_RUN, problems);
}

void jobs_start_example(struct state *state) {
    jobs_submit(state, PURPOSE_RUN, (struct problems){0});
    state->jobs.choosing_example = true;
}

void jobs_run_current(struct state *state, int purpose) {
    state_freeze(state, false);
    jobs_submit(state, (enum purpose)purpose, gather(state, state->document.current, 1, true));
}

void jobs_run_all(struct state *state, bool again) {
    struct problems problems = gather(state, 0, state->document.entries.count, false);
    if (!problems.count && again)
        problems = gather(state, 0, state->document.entries.count, true);
    if (problems.count)
        jobs_submit(state, PURPOSE_RUN, problems);
    else
        jobs_cancel(state);
}

void jobs_replay(struct state *state) {
    struct problems problems = gather(state, 0, state->document.entries.count, true);
    size_t kept = 0;
    for (size_t i = 0; i < problems.count; i++)
        if (saved_winner(state, &problems.items[i]))
            problems.items[kept++] = problems.items[i];
    problems.count = kept;
    if (kept) {
        state->comparisons.following = false;
        state_outdate(state);
        jobs_submit(state, PURPOSE_REPLAY, problems);
        state_show(state, VIEW_COMPARE);
    } else {
        state_notify(state, STYLE_PLAIN, "No saved winner to replay; open results first with o.");
        VEC_FREE(&problems);
    }
}

void jobs_stop(struct state *state) {
    struct jobs *jobs = &state->jobs;
    jobs->due_s = 0;
    if (!jobs_are_running(state))
        return;
    if (jobs->stopping || jobs->choosing_example) {
        jobs_cancel(state);
    } else {
        worker_wrap_up(jobs->worker);
        jobs->problems.count = LESSER(jobs->problems.count, jobs->status.task + 1);
    }
    jobs->stopping = true;
    jobs->poll_s = jobs->poll_cost_s = 0;
}
