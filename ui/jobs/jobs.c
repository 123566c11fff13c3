#include "ui/jobs/jobs.h"

#include "base/clock.h"
#include "base/integer.h"
#include "ui/jobs/own_kernels.h"
#include "ui/jobs/spans.h"
#include "ui/model/comparisons.h"

#define SHORT_RACE_S 5.0
#define DEBOUNCE_S 0.25
#define LONG_JOB_MINUTES 3
enum { LEADERS = 8, LONGER_FACTOR = 3 };

bool jobs_are_running(const struct state *state) {
    return state->jobs.status.busy;
}

bool jobs_exceed_line(const struct state *state) {
    const struct jobs *jobs = &state->jobs;
    size_t count = 0;
    for (size_t i = 0; i < jobs->problems.count; i++) {
        const struct span_group *group = jobs->groups.count ? &jobs->groups.items[i] : NULL;
        count += group && group->span.key_count ? group->members.count : 1;
    }
    return count > document_line_size(&state->document);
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

static void lengthen_span(const struct state *state, struct task *task) {
    const struct range_table *table = range_tables_covering(state, &task->ranges->span);
    task->budget_s = LONGER_FACTOR * fmax(task->budget_s, table ? table->wall_s : 0);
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
        struct task *task = jobs->groups.count ? job_add_group(&job, &jobs->groups.items[i])
                                               : job_add(&job, &jobs->problems.items[i]);
        const struct row *winner =
            jobs->purpose == PURPOSE_REPLAY ? saved_winner(state, &task->problem) : NULL;
        if (jobs->purpose == PURPOSE_LONGER)
            (task->ranges ? lengthen_span : enter_leaders)(state, task);
        if (winner)
            strings_add(&task->candidates, winner->candidate);
        task->only = winner != NULL;
    }
    job_avoid_crashes(&job, &state->live.board);
    return job;
}

static void warn_of_length(struct state *state, const struct job *job) {
    double minutes = 0;
    size_t count = job->tasks.count;
    for (size_t i = 0; i < count; i++)
        minutes += task_budget_s(job, &job->tasks.items[i]) / 60;
    if (job->settings.budget_s >= 1 && count > 1 && minutes > LONG_JOB_MINUTES && !*state->notice)
        state_notify(state, STYLE_PLAIN, "%zu %s take up to %.0f min; :set budget 0.3 is quicker.",
                     count, state->jobs.groups.count ? "spans and problems" : "problems", minutes);
}

/* `counting`, unless it is NULL, takes the place of the first problem's task. */
static void submit(struct state *state, enum purpose purpose, struct problems problems,
                   struct span_groups groups, const struct task *counting) {
    struct jobs *jobs = &state->jobs;
    VEC_FREE(&jobs->problems);
    span_groups_free(&jobs->groups);
    jobs->problems = problems;
    jobs->groups = groups;
    jobs->purpose = purpose;
    jobs->due_s = 0;
    jobs->stopping = jobs->choosing_example = false;
    jobs->counts_first = counting != NULL;
    if (jobs->problems.count > jobs->counts_first)
        state->comparisons.replaying = purpose == PURPOSE_REPLAY;
    struct job job = build_job(state);
    if (counting) {
        task_free(&job.tasks.items[0]);
        job.tasks.items[0] = *counting;
    } else if (purpose == PURPOSE_RUN) {
        warn_of_length(state, &job);
    }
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

void jobs_submit(struct state *state, enum purpose purpose, struct problems problems) {
    submit(state, purpose, problems, (struct span_groups){0}, NULL);
}

/* Takes over the groups, and returns whether there were any. */
static bool submit_groups(struct state *state, enum purpose purpose, struct span_groups groups) {
    struct problems tops = {0};
    bool has_span = false;
    for (size_t i = 0; i < groups.count; i++) {
        VEC_PUSH(&tops, groups.items[i].span.top);
        has_span |= groups.items[i].span.key_count > 0;
    }
    if (!has_span)
        span_groups_free(&groups);
    if (tops.count)
        submit(state, purpose, tops, groups, NULL);
    return tops.count;
}

static struct problems remaining_problems(const struct state *state) {
    const struct jobs *jobs = &state->jobs;
    struct problems remaining = {0};
    for (size_t i = GREATER(jobs->status.task, (size_t)jobs->counts_first);
         jobs->status.busy && i < jobs->problems.count; i++)
        VEC_PUSH(&remaining, jobs->problems.items[i]);
    return remaining;
}

void jobs_resume(struct state *state) {
    struct jobs *jobs = &state->jobs;
    struct span_groups groups = {0};
    for (size_t i = jobs->status.task; jobs->groups.count && i < jobs->problems.count; i++) {
        VEC_PUSH(&groups, jobs->groups.items[i]);
        jobs->groups.items[i].members = (struct span_members){0};
    }
    submit(state, jobs->purpose, remaining_problems(state), groups, NULL);
}

void jobs_cancel(struct state *state) {
    state->jobs.problems.count = 0;
    state->jobs.due_s = 0;
    state->jobs.choosing_example = false;
    if (jobs_are_running(state))
        worker_cancel(state->jobs.worker);
}

bool jobs_is_done(const struct state *state, struct entry *entry) {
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
        if ((done_too || !jobs_is_done(state, entry)) && strmap_put(&seen, entry_key(entry), i))
            VEC_PUSH(&problems, entry->problem);
    }
    return problems;
}

/* Returns whether there was anything to run. */
static bool run_some(struct state *state, size_t first, size_t count, bool done_too) {
    if (state->document.settings.ranges)
        return submit_groups(state, PURPOSE_RUN, spans_gather(state, first, count, done_too));
    struct problems problems = gather(state, first, count, done_too);
    if (problems.count)
        jobs_submit(state, PURPOSE_RUN, problems);
    return problems.count;
}

void jobs_run_entries(struct state *state, size_t first, size_t count) {
    state->jobs.due_s = 0;
    run_some(state, first, count, false);
}

void jobs_run_line(struct state *state) {
    const struct document *document = &state->document;
    jobs_run_entries(state, document_line_start(document), document_line_size(document));
}

void jobs_follow_edit(struct state *state, bool typing) {
    jobs_cancel(state);
    state_freeze(state, false);
    table_follow_first(&state->table);
    if (typing)
        state->jobs.due_s = clock_now_s() + DEBOUNCE_S;
    else
        jobs_run_line(state);
}

void jobs_follow_selection(struct state *state) {
    struct entry *entry = state_entry(state);
    if (state_ranking(state, entry) ||
        (jobs_are_running(state) &&
         (state->jobs.purpose != PURPOSE_RUN || state->jobs.groups.count)))
        return;
    SCOPED_VEC(problems) remaining = remaining_problems(state);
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
    struct problems problems = {0};
    VEC_PUSH(&problems, state_entry(state)->problem);
    state_freeze(state, false);
    jobs_submit(state, (enum purpose)purpose, problems);
}

void jobs_run_span(struct state *state, int purpose) {
    if (state->ranges.table && state->ranges.table->pinned)
        state_notify(state, STYLE_PLAIN,
                     "This table is pinned; kernrank run --ranges --pin ranks it again.");
    else
        submit_groups(state, (enum purpose)purpose, spans_of_view(state));
}

void jobs_run_all(struct state *state, bool again) {
    size_t count = state->document.entries.count;
    if (!run_some(state, 0, count, false) && !(again && run_some(state, 0, count, true)))
        jobs_cancel(state);
}

/* Counters go ahead of another problem's race, which then starts again, unless that is long. */
static const char *why_rows_cannot_be_counted(const struct state *state) {
    const struct jobs *jobs = &state->jobs;
    const struct ranking *ranking = state->table.ranking;
    bool is_long = state->document.settings.budget_s > SHORT_RACE_S;
    if (!jobs_are_running(state) && ranking->summary.outcome != OUTCOME_FINISHED)
        return "This ranking is unfinished; R runs it again.";
    if (!jobs_are_running(state) && ranking_store_is_outdated(&state->live, ranking))
        return "This ranking is out of date; R runs it again.";
    if (ranking->summary.outcome != OUTCOME_FINISHED || jobs->due_s > 0 ||
        ranking_store_is_outdated(&state->live, ranking) ||
        (jobs_are_running(state) &&
         (jobs->purpose != PURPOSE_RUN || jobs->groups.count || is_long)))
        return "Counters wait for the race to end; z ends it now.";
    return NULL;
}

bool jobs_count_rows(struct state *state, const struct strings *candidates) {
    const struct ranking *ranking = state->table.ranking;
    const char *refusal = why_rows_cannot_be_counted(state);
    struct task task = {ranking->problem};
    struct error error;
    if (refusal || !task_count_rows(&task, ranking, candidates, &error)) {
        state_notify(state, refusal ? STYLE_PLAIN : STYLE_BAD, "%s",
                     refusal ? refusal : error.text);
        return false;
    }
    struct problems problems = remaining_problems(state);
    VEC_INSERT(&problems, 0, ranking->problem);
    submit(state, PURPOSE_RUN, problems, (struct span_groups){0}, &task);
    return true;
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
