#include "engine/task.h"

#include <time.h>

#include "base/clock.h"
#include "engine/candidate_run.h"
#include "engine/counting.h"
#include "engine/probe.h"
#include "engine/provider_search.h"
#include "engine/race.h"
#include "engine/reference_kernel.h"
#include "engine/same_bits.h"
#include "engine/search.h"
#include "engine/tensor_files.h"
#include "results/standings.h"

#define COLLAPSED_CLOCK 0.5 /* of the highest; a power cap takes away less */

/* Counting a library's configurations takes long if none has been proposed. */
static void note_coverage(struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    bool is_late = leaders.count && candidate_is_long(run, leaders.items[0]);
    for (size_t i = 0; i < run->searches.count && !run->task->only; i++) {
        const struct provider_search *search = run->searches.items[i];
        struct coverage coverage = {
            .tried = search->tried, .space = (double)search->tried, .exact = !search->has_more};
        if (search->provider->kind == PROVIDER_FLOOR)
            continue;
        if (is_late && search->tried <= 1 && !search->provider->is_kernel_file)
            coverage = (struct coverage){.tried = search->tried, .space = (double)NAN};
        else if (search->provider->ops->space)
            coverage.space =
                fmax(coverage.space, search->provider->ops->space(search->state, &coverage.exact));
        TEXT_COPY(coverage.provider, search->provider->name);
        VEC_PUSH(&run->summary.coverage, coverage);
    }
}

/* Returns what disturbed the race that has just ended, or NULL. */
static const char *note_readings(struct problem_run *run) {
    struct summary *summary = &run->summary;
    struct readings readings = sensors_read(run->session->sensors);
    struct device *device = run->device;
    bool shared = device->ops->is_shared && device->ops->is_shared(device);
    summary->sm_mhz = readings.sm_mhz;
    summary->memory_mhz = readings.memory_mhz;
    /* In a container NVML may not list other processes, or may be missing. */
    summary->other_processes =
        shared ? fmax(readings.other_processes, 1) : readings.other_processes;
    TEXT_COPY(summary->throttle, readings.throttle);
    if (shared)
        return "another process used the GPU";
    if (readings.sm_mhz < COLLAPSED_CLOCK * readings.sm_max_mhz)
        return "the clocks had collapsed";
    return device->can_hang && race_drifted(run) ? "the GPU changed speed" : NULL;
}

static void race_last(struct problem_run *run, double end_s) {
    double reserve_s = race_reserve_s(run), now_s = clock_now_s();
    problem_run_progress(run, PHASE_FINAL);
    race_final(run, fmin(fmax(end_s, now_s + reserve_s / 2), now_s + 2 * reserve_s));
    run->raced_s = clock_now_s();
    const char *disturbance = run->task->depth == DEPTH_RANKING ? note_readings(run) : NULL;
    if (!disturbance || problem_run_abandoned(run) || run->reporter->flags->wrapping_up)
        return;
    TEXT_COPY(run->summary.raced_again, disturbance);
    double room_s =
        fmin(reserve_s, (1 + MOST_OVERRUN) * run->budget_s - problem_run_elapsed_s(run));
    race_reopen(run, room_s / 2);
    race_final(run, clock_now_s() + room_s);
    note_readings(run);
}

/* The candidate that the board will show first, and the time of its baseline or NAN. */
static struct candidate_run *find_winner(const struct problem_run *run, double *baseline_us) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    struct ranking ranking = {0};
    for (size_t i = 0; i < leaders.count; i++)
        VEC_PUSH(&ranking.rows, &leaders.items[i]->row);
    standings_assign(&ranking);
    struct candidate_run *winner = NULL;
    for (size_t i = 0; i < leaders.count; i++)
        winner = &leaders.items[i]->row == ranking.rows.items[0] ? leaders.items[i] : winner;
    const struct row *baseline = ranking_baseline(&ranking);
    *baseline_us = baseline ? baseline->time_us : (double)NAN;
    VEC_FREE(&ranking.rows);
    return winner;
}

static void dump_winner(struct problem_run *run, struct candidate_run *winner) {
    struct error error;
    candidate_check(run, winner, POISON_LARGE);
    if (!problem_run_abandoned(run) &&
        !tensor_files_dump(&run->operands, run->job->dump_folder, false, &error))
        reporter_fail(run->reporter, FAILURE_OUTPUT, &error);
}

static bool prepare_operands(struct problem_run *run, struct error *error) {
    struct checked_operands *operands = &run->operands;
    const char *folder = run->job->load_folder;
    if (!reference_kernel_check_available(run, error) ||
        !operands_open(operands, run->checks, error) ||
        (folder && !tensor_files_load(operands, folder, run->reporter, error)) ||
        !reference_kernel_open(run, error)) {
        run->summary.bad_input = true;
        return false;
    }
    operands_fill(operands);
    return problem_run_finish(run, error);
}

static bool wants_side_measurements(const struct problem_run *run) {
    const struct operation *operation = run->task->problem.operation;
    return run->settings->mode != MODE_CHECK && (operation->variants || operation->peak) &&
           !run->task->earlier && !run->task->capacity.count;
}

static bool can_amend(const struct problem_run *run, struct error *error) {
    const struct conditions *saved = &run->task->earlier->conditions;
    const struct conditions *today = &run->session->conditions;
    const struct strings *candidates = &run->task->candidates;
    if (conditions_match(saved, today)) {
        for (size_t i = 0; i < candidates->count; i++)
            if (!provider_searches_offer(run, candidates->items[i]))
                return error_set(error, "%s: " NO_SUCH_PROVIDER, candidates->items[i]);
        return true;
    }
    SCOPED_PTR char *then = conditions_text(saved), *now = conditions_text(today);
    return error_in_field(error, "device", "results from %s cannot be added to on %s", then, now);
}

static void recall_earlier(struct problem_run *run, const struct earlier *earlier) {
    run->summary = summary_copy(&earlier->summary);
    for (size_t i = 0; i < earlier->rows.count; i++)
        problem_run_emit_row(run, &earlier->rows.items[i], true);
}

/* A large GEMM's whole reference takes as long as dozens of calls. A sample does for the libraries'
 * defaults, and for the many sizes of a span, whose winners meet a whole one when they are
 * examined. */
static bool begins_with_sample(const struct problem_run *run) {
    if (run->has_users)
        return false;
    if (run->task->depth != DEPTH_RANKING)
        return run->task->depth == DEPTH_QUICK;
    return run->settings->mode != MODE_CHECK && !run->job->dump_folder && !run->job->debug_folder &&
           operands_whole_reference_s(&run->operands) > run->budget_s / 2;
}

static bool search_and_race(struct problem_run *run, struct error *error) {
    bool advises = wants_side_measurements(run) && run->settings->advice && !run->task->only;
    /* These count from the run's start, which a long compilation moves. */
    double race_s = run->budget_s * (advises ? 1 - ADVICE_SHARE : 1);
    double search_s = run->settings->search == SEARCH_EXHAUSTIVE ? HUGE_VAL : race_s;
    provider_searches_open(run);
    struct trials opening = search_opening(run);
    struct error fault;
    bool ok =
        !run->checks || operands_compute_reference(&run->operands, begins_with_sample(run), error);
    if (!problem_run_finish(run, &fault) && ok)
        ok = error_set(error, "%s", fault.text);
    for (size_t i = 0; !ok && i < opening.count; i++)
        free(opening.items[i].config);
    opening.count = ok ? opening.count : 0;
    trials_try(run, &opening, run->start_s + search_s);
    if (!ok)
        return false;
    if (run->task->capacity.count) {
        run->budget_s *= search_narrow_for_span(run);
        search_s = race_s = run->budget_s;
    }
    double closing_s =
        run->task->depth == DEPTH_RANKING ? fmin(run->session->closing_s, run->budget_s / 4) : 0;
    search_onward(run, run->start_s + search_s - closing_s);
    if (run->settings->mode != MODE_CHECK && run->task->depth != DEPTH_QUICK)
        race_last(run, run->start_s + race_s - closing_s);
    same_bits_check(run);
    if (run->task->depth != DEPTH_RANKING)
        return true;
    note_coverage(run);
    if (run->raced_s > 0 && !*run->summary.raced_again)
        run->session->closing_s = clock_now_s() - run->raced_s;
    if (settings_want_counters(run->settings))
        counting_finalists(run);
    return true;
}

/* Frees the problem's memory before it measures others. */
static void close_and_advise(struct problem_run *run) {
    double baseline_us;
    struct candidate_run *winner = find_winner(run, &baseline_us);
    if (winner && run->job->dump_folder)
        dump_winner(run, winner);
    /* On the CPU the baseline is far from the peak, so the winner runs too if that costs little. */
    SCOPED_PTR char *quick =
        winner && !run->device->can_hang ? xstrdup(winner->row.candidate) : NULL;
    provider_searches_close(run);
    reference_kernel_close(run);
    operands_close(&run->operands);
    if (wants_side_measurements(run) && baseline_us > 0 && !problem_run_abandoned(run)) {
        struct record so_far = {RECORD_SUMMARY, .summary = run->summary};
        so_far.summary.wall_s = problem_run_elapsed_s(run);
        reporter_send(run->reporter, &(struct message){MESSAGE_RANKED, .record = so_far});
        problem_run_progress(run, PHASE_ADVICE);
        probe_peak(run, quick);
        if (run->settings->advice && !run->task->only)
            probe_advice(run, baseline_us);
    }
}

static void skip(struct problem_run *run, const struct error *error) {
    run->summary.outcome = OUTCOME_SKIPPED;
    run->summary.reason = xstrdup(error->text);
    TEXT_COPY(run->summary.field, error->field);
    reporter_send(run->reporter, &(struct message){MESSAGE_SKIPPED, .error = *error});
}

static void announce_conditions(struct device_session *session) {
    struct conditions *conditions = &session->conditions;
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(conditions->date, sizeof conditions->date, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&now.tv_sec, &utc));
    conditions->date_ns = now.tv_nsec;
    reporter_emit(&session->reporter, (struct record){RECORD_CONDITIONS, .conditions = conditions});
    session->announced = true;
}

void task_run(struct device_session *session, const struct task *task) {
    struct problem_run run = problem_run_new(session, task);
    struct problem problem = task->problem;
    struct error error;
    if (task->earlier && !can_amend(&run, &error)) {
        reporter_send(run.reporter, &(struct message){MESSAGE_SKIPPED, .error = error});
        return;
    }
    if (!session->announced)
        announce_conditions(session);
    reporter_emit(run.reporter, (struct record){RECORD_PROBLEM, .problem = &problem});
    problem_run_progress(&run, PHASE_PREPARING);
    run.summary.outcome = OUTCOME_FINISHED;
    if (task->earlier)
        recall_earlier(&run, task->earlier);
    bool ok = prepare_operands(&run, &error) && search_and_race(&run, &error);
    if (!reference_kernel_check_success(&run, &error)) {
        run.summary.bad_input = true;
        ok = false;
    }
    if (!ok)
        skip(&run, &error);
    /* Advice is an extra: a new job that arrives while it is measured costs the ranking nothing. */
    bool complete = !problem_run_abandoned(&run);
    close_and_advise(&run);
    run.summary.wall_s = fmax(run.summary.wall_s, 0) + problem_run_elapsed_s(&run);
    if (complete)
        reporter_emit(run.reporter, (struct record){RECORD_SUMMARY, .summary = run.summary});
    summary_free(&run.summary);
}
