#include "engine/counting.h"

#include "base/clock.h"
#include "engine/candidate_run.h"
#include "engine/provider_search.h"
#include "engine/reference_kernel.h"

static void add_what_needs_no_counter(const struct problem_run *run,
                                      const struct candidate_run *candidate, struct row *row) {
    const struct device *device = run->device;
    const struct problem *problem = &run->task->problem;
    struct counter_values *values = &row->counters;
    double written = problem_written_bytes(problem);
    counter_values_set(values, COUNTER_NEEDED_READ, problem_bytes(problem) - written);
    counter_values_set(values, COUNTER_NEEDED_WRITE, written);
    struct occupancy occupancy = occupancy_of(&row->launches, &device->sm, device->info.sm_count);
    counter_values_set(values, COUNTER_POSSIBLE_OCCUPANCY, occupancy.possible);
    counter_values_set(values, COUNTER_IDLE_SMS, occupancy.idle_sms);
    TEXT_COPY(row->occupancy_limit, occupancy.limit);
    if (candidate->loaded)
        counter_values_set(values, COUNTER_LOCAL_BYTES,
                           device->ops->recipes->local_bytes(candidate->loaded));
}

/* `row` is the candidate's own or an earlier one, and has its launches. */
static void count_row(struct problem_run *run, struct candidate_run *candidate, struct row *row) {
    struct error error;
    bool ok = false;
    counter_values_free(&row->counters);
    if (*run->task->counting_crash)
        error_set(&error, "collecting them crashed (%s)", run->task->counting_crash);
    else if (!run->device->ops->count)
        error_set(&error, "they are collected on a GPU only");
    else
        ok = candidate_count(run, candidate, row->launches.count, &row->counters, &error);
    free(row->counters_missing);
    row->counters_missing = ok ? NULL : xstrdup(error.text);
    add_what_needs_no_counter(run, candidate, row);
}

static void report_progress(const struct problem_run *run, size_t done, size_t count) {
    struct progress progress = {PHASE_COUNTING, (double)done / (double)count, .tried = run->tried};
    reporter_send(run->reporter, &(struct message){MESSAGE_PROGRESS, .progress = progress});
}

void counting_finalists(struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run), finalists = {0};
    double start_s = clock_now_s();
    for (size_t i = 0; i < leaders.count; i++)
        if (leaders.items[i]->row.finalist)
            VEC_PUSH(&finalists, leaders.items[i]);
    run->is_counting = true;
    for (size_t i = 0; i < finalists.count && !problem_run_abandoned(run); i++) {
        report_progress(run, i, finalists.count);
        count_row(run, finalists.items[i], &finalists.items[i]->row);
        candidate_report(run, finalists.items[i], true);
    }
    run->is_counting = false;
    run->start_s += clock_now_s() - start_s;
}

static bool count_earlier_row(struct problem_run *run, struct row *row, struct error *error) {
    struct provider_search *search = provider_searches_find(run, row->candidate);
    if (!search)
        return error_set(error, "%s: " NO_SUCH_PROVIDER, row->candidate);
    const struct user_file *file = search->provider->user_file;
    if (file && row->kernel_digest && strcmp(file->digest, row->kernel_digest) != 0)
        return error_set(error, "%s has changed since it was timed", file->path);
    struct candidate_run *candidate =
        candidate_prepare(run, search, strchr(row->candidate, ':') + 1);
    candidate->row.baseline = row->baseline;
    if (candidate_is_sound(candidate)) /* a first call may load or tune */
        candidate_try(run, candidate);
    bool ok = candidate_is_sound(candidate) ||
              error_set(error, "%s: %s", row->candidate, candidate->row.reason);
    if (ok)
        count_row(run, candidate, row);
    candidate_retire(run, candidate);
    return ok;
}

static bool count_earlier_rows(struct problem_run *run, struct error *error) {
    const struct task *task = run->task;
    const struct rows *rows = &task->earlier->rows;
    if (*task->counting_crash)
        return error_set(error, "collecting them crashed (%s)", task->counting_crash);
    report_progress(run, 0, 1);
    if (!reference_kernel_check_available(run, error) ||
        !operands_open(&run->operands, false, error))
        return false;
    operands_fill(&run->operands);
    provider_searches_open(run);
    bool ok = problem_run_finish(run, error);
    for (size_t i = 0; ok && i < rows->count; i++)
        if (strings_contain(&task->candidates, rows->items[i].candidate))
            ok = count_earlier_row(run, &rows->items[i], error);
    return ok;
}

/* Under its own conditions and date, since its times are not new. */
static void repeat_ranking(struct device_session *session, const struct task *task) {
    struct earlier *earlier = task->earlier;
    struct problem problem = task->problem;
    const struct reporter *reporter = &session->reporter;
    reporter_emit(reporter, (struct record){RECORD_CONDITIONS, .conditions = &earlier->conditions});
    reporter_emit(reporter, (struct record){RECORD_PROBLEM, .problem = &problem});
    for (size_t i = 0; i < earlier->rows.count; i++)
        reporter_emit(reporter, (struct record){RECORD_ROW, .row = earlier->rows.items[i]});
    reporter_emit(reporter, (struct record){RECORD_SUMMARY, .summary = earlier->summary});
    session->announced = false;
}

static bool check_device(const struct device_info *then, const struct device_info *now,
                         struct error *error) {
    if (strcmp(then->name, now->name) != 0)
        return error_set(error, "the ranking is from %s, and this is %s", then->name, now->name);
    return strcmp(then->cublas, now->cublas) == 0 ||
           error_set(error, "the ranking was made with another cuBLAS (%s)", then->cublas);
}

void counting_task(struct device_session *session, const struct task *task) {
    const struct conditions *then = &task->earlier->conditions;
    struct settings settings = then->settings;
    struct problem_run run = problem_run_new(session, task);
    struct error error;
    TEXT_COPY(settings.metrics, session->job.settings.metrics);
    settings.mode = MODE_CHECK; /* nothing is timed */
    run.settings = run.operands.workload.settings = &settings;
    run.silent = run.is_counting = true;
    run.checks = false;
    bool ok =
        check_device(&then->device, &run.device->info, &error) && count_earlier_rows(&run, &error);
    provider_searches_close(&run);
    operands_close(&run.operands);
    summary_free(&run.summary);
    if (!ok)
        reporter_send(run.reporter, &(struct message){MESSAGE_SKIPPED, .error = error});
    else if (!problem_run_abandoned(&run))
        repeat_ranking(session, task);
}
