#include "engine/problem_run.h"

#include "base/clock.h"

enum { USUAL_CALLS = 40 };

struct problem_run problem_run_new(struct device_session *session, const struct task *task) {
    const struct job *job = &session->job;
    return (struct problem_run){
        .session = session,
        .job = job,
        .task = task,
        .settings = &job->settings,
        .device = session->device,
        .reporter = &session->reporter,
        .operands.workload = {session->device, &task->problem, &job->settings,
                              .budget_s = task_budget_s(job, task), task->capacity},
        .random = {(uint64_t)job->settings.seed},
        .summary = summary_new(),
        .start_s = clock_now_s(),
        .budget_s = task_budget_s(job, task),
        .checks = job->settings.mode != MODE_TIME,
    };
}

void problem_run_emit_row(struct problem_run *run, const struct row *row, bool durable) {
    if (!run->silent)
        reporter_send(run->reporter, &(struct message){durable ? MESSAGE_RECORD : MESSAGE_PREVIEW,
                                                       .record = {RECORD_ROW, .row = *row}});
}

void problem_run_suspect(const struct problem_run *run, const struct row *row, bool is_running,
                         double limit_s) {
    if (run->is_counting) {
        struct suspect profiler = {.limit_s = limit_s, .is_counting = true};
        reporter_send(run->reporter, &(struct message){MESSAGE_SUSPECT, .suspect = profiler});
        return;
    }
    SCOPED_PTR char *name = xasprintf("%s%s", run->silent ? PROBE_PREFIX : "", row->candidate);
    struct row named = row_new(name);
    named.baseline = row->baseline && !run->silent;
    named.kernel_path = row->kernel_path; /* borrowed, like the digest */
    named.kernel_digest = row->kernel_digest;
    reporter_send(run->reporter,
                  &(struct message){MESSAGE_SUSPECT, .suspect = {named, is_running, limit_s}});
    free(named.candidate);
}

void problem_run_suspect_provider(const struct problem_run *run, const struct provider *provider) {
    struct row row = {xasprintf(SEARCH_PREFIX "%s", provider->name)};
    row.kernel_digest = provider->user_file ? (char *)provider->user_file->digest : NULL;
    problem_run_suspect(run, &row, false, 0);
    free(row.candidate);
}

void problem_run_clear_suspect(const struct problem_run *run) {
    reporter_send(run->reporter, &(struct message){MESSAGE_SUSPECT, .suspect = {{0}}});
}

static double share_of_space_tried(const struct problem_run *run) {
    double space = 0;
    for (size_t i = 0; i < run->searches.count; i++) {
        const struct provider_search *search = run->searches.items[i];
        bool exact, counts = search->has_more && search->provider->ops->space &&
                             search->provider->kind != PROVIDER_FLOOR;
        space += fmax(counts ? search->provider->ops->space(search->state, &exact) : 0,
                      (double)search->tried);
    }
    return (double)(run->tried + 1) / (space + 1);
}

/* Completes it with the run's figures. */
static void send_progress(struct problem_run *run, struct progress progress) {
    double elapsed_s = problem_run_elapsed_s(run);
    if (run->silent)
        return;
    progress.fraction = run->settings->search == SEARCH_EXHAUSTIVE ? share_of_space_tried(run)
                                                                   : elapsed_s / run->budget_s;
    progress.left_s = elapsed_s / fmax(progress.fraction, 1e-12) - elapsed_s;
    progress.tried = run->tried;
    reporter_send(run->reporter, &(struct message){MESSAGE_PROGRESS, .progress = progress});
}

void problem_run_progress(struct problem_run *run, enum phase phase) {
    send_progress(run, (struct progress){phase});
}

void problem_run_compiling(struct problem_run *run, const struct provider *provider) {
    struct progress progress = {PHASE_COMPILING};
    if (provider->user_file)
        TEXT_COPY(progress.compiling, provider->name);
    send_progress(run, progress);
}

void problem_run_excuse(struct problem_run *run, double seconds) {
    run->start_s += seconds;
    run->excused_s += seconds;
    send_progress(run, (struct progress){PHASE_SEARCHING, .excused_s = seconds});
}

bool problem_run_finish(struct problem_run *run, struct error *error) {
    if (run->device->ops->finish(run->device, error))
        return true;
    if (run->device->lost)
        reporter_fault(run->reporter, error);
    return false;
}

bool problem_run_abandoned(const struct problem_run *run) {
    return run->reporter->flags->abandoned;
}

bool problem_run_finds_long(const struct problem_run *run, double call_us) {
    return call_us >= LONG_CALL_US && USUAL_CALLS * call_us * 1e-6 > run->budget_s;
}

bool problem_run_needs_kernel(const struct problem_run *run) {
    return run->task->problem.operation->library_caveat != NULL;
}

bool problem_run_is_over(const struct problem_run *run, double until_s) {
    return problem_run_abandoned(run) || run->reporter->flags->wrapping_up ||
           clock_now_s() > until_s;
}

double problem_run_elapsed_s(const struct problem_run *run) {
    return clock_now_s() - run->start_s;
}
