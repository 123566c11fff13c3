/* The worker's news, and when to fetch it. */
#include <time.h>

#include "base/clock.h"
#include "ui/input/form.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/memory.h"
#include "ui/screen/terminal.h"

#define POLL_GAP_S 0.05     /* between frames that show the worker's news */
#define POLL_PATIENCE_S 0.5 /* between polls of a worker that has none */
#define SLOW_POLL_S 0.015
#define LONGEST_GAP_S 10.0
#define ACTIVE_S 3.0 /* after a key */
#define TRIM_DELAY_S 1.0

static void report(struct state *state, const struct worker_status *before) {
    const struct worker_status *status = &state->jobs.status;
    if (*status->notice && strcmp(status->notice, before->notice) != 0 && !*state->notice)
        state_notify(state, STYLE_WARNING, "%s", status->notice);
    if (status->failure && !before->failure)
        state_notify(state, STYLE_BAD, "%s", status->error.text);
    if (status->skipped > before->skipped && state->jobs.purpose == PURPOSE_MEASURE)
        state_notify(state, STYLE_WARNING, "Not measured: %s", status->skip_reason.text);
    else if (status->skipped > before->skipped && state->jobs.counts_first && !before->task)
        state_notify(state, STYLE_WARNING, "No counters: %s.", status->skip_reason.text);
    else if (status->skipped > before->skipped && status->task_count == 1 &&
             !state->jobs.groups.count)
        state->form.error = status->skip_reason;
    else if (status->skipped && before->busy && !status->busy && state->jobs.groups.count)
        state_notify(state, STYLE_WARNING, "Skipped %s; the last: %s",
                     text_counted(status->skipped, "size").text, status->skip_reason.text);
    else if (status->skipped && before->busy && !status->busy && status->task_count > 1)
        state_notify(state, STYLE_WARNING, "Skipped %zu of %zu problems; the last: %s",
                     status->skipped, status->task_count, status->skip_reason.text);
}

/* The work goes on, since the rankings are still in memory. */
static void watch_output(struct state *state) {
    struct jobs *jobs = &state->jobs;
    struct error error;
    if (!jobs->journal || jobs->told_of_output || journal_check(jobs->journal, &error))
        return;
    state_notify(state, STYLE_BAD, "%s. Press s to save them.", error.text);
    jobs->told_of_output = true;
}

/* Waiting for a busy machine is no cost of ours. */
static double thread_time_s(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Polling a huge ranking holds up keys. It gets a tenth of the time, and a hundredth while the user
 * is pressing any. */
static void schedule_poll(struct jobs *jobs) {
    bool yields = jobs->poll_cost_s > SLOW_POLL_S && jobs->key_s > jobs->polled_s - ACTIVE_S;
    jobs->poll_s = jobs->polled_s +
                   fmin(fmax(POLL_GAP_S, (yields ? 100 : 10) * jobs->poll_cost_s), LONGEST_GAP_S);
}

static const struct range_table *latest_table(const struct board *board) {
    return board->tables.count ? board->tables.items[board->tables.count - 1] : NULL;
}

static void poll_worker(struct state *state) {
    struct jobs *jobs = &state->jobs;
    struct worker_status before = jobs->status;
    uintptr_t table_before = (uintptr_t)latest_table(&state->live.board);
    double start_s = thread_time_s();
    SCOPED(strings) losses = worker_poll(jobs->worker, &state->live.board, &jobs->status);
    for (size_t i = 0; i < losses.count; i++)
        state_notify(state, STYLE_BAD, "%s", losses.items[i]);
    ranking_store_index(&state->live);
    state->epoch += (uintptr_t)latest_table(&state->live.board) != table_before;
    memory_shed(state);
    if (jobs->status.has_device)
        sensor_thread_follow(&state->sensors, jobs->status.device.uuid);
    report(state, &before);
    if (jobs->status.task != before.task)
        jobs->task_start_s = clock_now_s();
    if (jobs->status.task != before.task || !jobs->status.busy)
        watch_output(state);
    if (jobs->choosing_example && !jobs->status.busy) {
        jobs->choosing_example = false;
        form_load_example(state);
        if (!jobs->status.failure)
            jobs_follow_edit(state, false);
    }
    state_refresh(state);
    jobs->polled_s = clock_now_s();
    jobs->poll_cost_s = thread_time_s() - start_s;
    schedule_poll(jobs);
    jobs->trim_s = jobs->status.busy ? 0 : jobs->polled_s + TRIM_DELAY_S;
}

int jobs_fd(const struct state *state, double now_s) {
    return jobs_are_running(state) && now_s >= state->jobs.poll_s ? worker_fd(state->jobs.worker)
                                                                  : -1;
}

double jobs_deadline_s(const struct state *state, double now_s) {
    const struct jobs *jobs = &state->jobs;
    double deadline_s = jobs->due_s > 0 ? jobs->due_s : HUGE_VAL;
    if (jobs_are_running(state))
        return fmin(deadline_s, jobs->poll_s + (now_s < jobs->poll_s ? 0 : POLL_PATIENCE_S));
    return jobs->trim_s > 0 ? fmin(deadline_s, jobs->trim_s) : deadline_s;
}

bool jobs_tick(struct state *state, bool woken) {
    struct jobs *jobs = &state->jobs;
    double now_s = clock_now_s();
    bool busy = jobs_are_running(state);
    if (busy && now_s >= jobs->poll_s + (woken ? 0 : POLL_PATIENCE_S)) {
        poll_worker(state);
    } else if (jobs->due_s > 0 && now_s >= jobs->due_s) {
        jobs_run_line(state);
    } else if (!busy && jobs->trim_s > 0 && now_s >= jobs->trim_s) {
        jobs->trim_s = 0;
        memory_trim(state);
    } else {
        return false;
    }
    return true;
}

void jobs_yield_to_key(struct state *state) {
    state->jobs.key_s = clock_now_s();
    schedule_poll(&state->jobs);
}

void jobs_suspend(struct state *state) {
    bool was_running =
        jobs_are_running(state) && state->jobs.status.task < state->jobs.problems.count;
    if (was_running)
        worker_cancel(state->jobs.worker);
    terminal_suspend();
    if (was_running)
        jobs_resume(state);
    state->jobs.poll_s = clock_now_s() + POLL_PATIENCE_S;
}
