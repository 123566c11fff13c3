#include "cli/running/runner.h"

#include <math.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "cli/printing/output.h"
#include "kernel/user_file.h"
#include "results/columns.h"

#define PROGRESS_EVERY_S 0.1
#define SLOW_COMPILING_S 3.0
#define SLOW_ON_CPU_FLOPS 5e8
enum { POLL_MS = 250 };

static bool fail(struct runner *runner, const struct error *error) {
    runner->failure = output_fail(error);
    return false;
}

static bool ask_the_same(const struct settings *made, const struct settings *wanted) {
    return (made->mode == wanted->mode || made->mode == MODE_BOTH) &&
           made->workspace_mib == wanted->workspace_mib && made->exclude == wanted->exclude &&
           made->threshold == wanted->threshold && made->fill == wanted->fill &&
           !strcmp(made->providers, wanted->providers) &&
           settings_want_counters(made) >= settings_want_counters(wanted) &&
           (!*wanted->metrics || !strcmp(made->metrics, wanted->metrics));
}

/* Whether a saved ranking answers the question that a run asks. One that raced only named
 * candidates has no coverage. */
static bool answers(const struct ranking *ranking, const struct settings *wanted,
                    const struct options *options) {
    bool complete = options->candidates.count || ranking->summary.coverage.count ||
                    !ranking_winner(ranking) || options->command == COMMAND_REPLAY;
    for (size_t i = 0; i < options->candidates.count; i++)
        complete &= ranking_find(ranking, options->candidates.items[i]) != NULL;
    return complete && ask_the_same(&ranking->conditions->settings, wanted);
}

static bool open_journal(struct runner *runner, struct error *error) {
    const struct options *options = runner->options;
    struct stat status;
    const char *path = options->output_path;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode))
        return error_set(error, "%s: results go to a file, not a folder or a pipe", path);
    enum journal_mode fresh = options->force ? JOURNAL_OVERWRITE : JOURNAL_CREATE;
    runner->journal =
        journal_open(path, options->resume ? JOURNAL_RESUME : fresh, &runner->past, error);
    runner->is_file_blank = runner->journal && !exists;
    return runner->journal != NULL;
}

bool runner_open(struct runner *runner, const struct options *options) {
    struct error error;
    *runner = (struct runner){options, .past.keeps_lesser = !options->measure};
    output_catch_signals();
    if (!options->output_path || open_journal(runner, &error))
        runner->worker = worker_start(runner->journal, &error);
    return runner->worker || fail(runner, &error);
}

bool runner_begin_with(struct runner *runner, struct board *board) {
    struct error error;
    runner->past = *board;
    *board = (struct board){0};
    struct results_content content = {runner->past.rankings, runner->past.tables};
    return journal_begin_with(runner->journal, content, &error) || fail(runner, &error);
}

/* A GPU's number means nothing on another machine, and a winner is always verified unless it was
 * saved unverified. */
struct settings runner_saved_settings(const struct options *options,
                                      const struct conditions *saved) {
    struct settings settings = saved->settings;
    TEXT_COPY(settings.device, device_is_cpu(&saved->device) ? "cpu" : "auto");
    settings.mode = settings.mode == MODE_TIME ? MODE_TIME : MODE_BOTH;
    settings.counters = false;
    *settings.metrics = '\0';
    return options_override(options, settings);
}

static void show_progress(const struct runner *runner, const char *subject) {
    const struct worker_status *status = &runner->status;
    /* A search may end early or run over, so later budgets count as the earlier ones did. */
    double pace = runner->given_s > 0 ? runner->spent_s / runner->given_s : 1;
    double left_s = fmax(status->task_left_s, 0) + pace * runner->later_s;
    SCOPED(strbuf) line = {0};
    if (runner->total)
        strbuf_printf(&line, "[%zu/%zu] ", runner->position + 1, runner->total);
    double compiling_s = worker_compiling_s(status);
    if (left_s > 0 && compiling_s == 0)
        strbuf_printf(&line, "%s left, ", duration_label(left_s).text);
    strbuf_add(&line, choice_name(phase_choices, (int)status->phase));
    if (compiling_s > 0)
        strbuf_printf(&line, " %s for %s", status->compiling, duration_label(compiling_s).text);
    if (*subject)
        strbuf_printf(&line, ", %lld tried: %s", (long long)status->tried, subject);
    output_progress(strbuf_text(&line));
}

/* The run stops if its results no longer reach the file, and keeps what it has written. */
static bool check_journal(struct runner *runner) {
    struct error error;
    if (!runner->journal || journal_check(runner->journal, &error))
        return true;
    fail(runner, &error);
    SCOPED_PTR char *copy = journal_rescue(runner->journal);
    if (copy)
        output_notice("stopped; %s holds what was finished", copy);
    runner->is_file_blank = false;
    return false;
}

static void tell_of_slowness(struct runner *runner, const char *subject) {
    if (runner->told_of_slowness || !device_is_cpu(&runner->status.device))
        return;
    output_notice("%s is large for the CPU's plain loops, and will run far past its budget; "
                  "\"kernrank run tour\" has small problems",
                  subject);
    runner->told_of_slowness = true;
}

/* A log has no progress line. */
static void tell_of_compiling(struct runner *runner) {
    if (runner->told_of_compiling || worker_compiling_s(&runner->status) < SLOW_COMPILING_S)
        return;
    output_notice("%s is still compiling; that does not count against the budget",
                  runner->status.compiling);
    runner->told_of_compiling = true;
}

static void tell_of_device(struct runner *runner) {
    const char *notice = runner->status.notice;
    if (!*notice || hash_text(0, notice) == runner->told_notice)
        return;
    output_notice("%s", notice);
    runner->told_notice = hash_text(0, notice);
}

static bool run_job(struct runner *runner, struct job *job, const char *subject) {
    struct worker_status *status = &runner->status;
    bool large = job->tasks.count && problem_flops(&job->tasks.items->problem) > SLOW_ON_CPU_FLOPS;
    board_free(&runner->board);
    worker_submit(runner->worker, job);
    double shown_s = 0;
    do {
        poll(&(struct pollfd){worker_fd(runner->worker), POLLIN}, 1, POLL_MS);
        SCOPED(strings) notices = worker_poll(runner->worker, &runner->board, status);
        output_notices(&notices);
        runner->is_file_blank &= !runner->board.rankings.count && !runner->board.tables.count;
        tell_of_device(runner);
        if (large && status->has_device)
            tell_of_slowness(runner, subject);
        tell_of_compiling(runner);
        if (output_must_stop()) {
            runner->failure = EXIT_BAD_USE;
            return false;
        }
        if (status->busy && clock_now_s() - shown_s >= PROGRESS_EVERY_S) {
            shown_s = clock_now_s();
            show_progress(runner, subject);
        }
    } while (status->busy);
    if (!status->failure)
        return true;
    output_notice("%s", status->error.text);
    runner->failure = status->failure == FAILURE_DEVICE ? EXIT_NO_DEVICE : EXIT_BAD_USE;
    return false;
}

const struct device_info *runner_device(struct runner *runner, const struct settings *settings) {
    struct job job = {*settings, .kernel_paths = strings_copy(&runner->options->kernel_paths)};
    return run_job(runner, &job, "") ? &runner->status.device : NULL;
}

static bool run_task(struct runner *runner, const struct job *model, struct task task) {
    const struct options *options = runner->options;
    struct job job = {model->settings,
                      .kernel_paths = strings_copy(&options->kernel_paths),
                      .load_folder = xstrdup_or_null(options->load_folder),
                      .dump_folder = xstrdup_or_null(options->dump_folder),
                      .debug_folder = options->debug ? xstrdup(DEBUG_FOLDER) : NULL,
                      .candidate_limit = model->candidate_limit,
                      .sweeps = model->sweeps};
    VEC_PUSH(&job.tasks, task);
    job_avoid_crashes(&job,
                      board_find(&runner->board, &task.problem) ? &runner->board : &runner->past);

    SCOPED_PTR char *subject =
        task.ranges ? span_title(&task.ranges->span) : problem_text(&task.problem, PROBLEM_BRIEF);
    bool was_open = runner->status.has_device;
    double start_s = clock_now_s();
    bool ok = run_job(runner, &job, subject);
    if (was_open) {
        runner->spent_s += clock_now_s() - start_s;
        runner->given_s += task.budget_s > 0 ? task.budget_s : model->settings.budget_s;
    }
    return ok;
}

const struct ranking *runner_race(struct runner *runner, const struct job *model,
                                  struct task task) {
    return run_task(runner, model, task) ? board_find(&runner->board, &task.problem) : NULL;
}

/* The saved table that serves the span now, if it answers the task. */
static const struct range_table *find_table(struct runner *runner, const struct settings *settings,
                                            const struct span_task *task) {
    /* A table that was only replayed is no answer to --retune. */
    bool is_retuned = runner->options->command == COMMAND_REPLAY && !task->replayed;
    bool resuming = runner->options->resume && runner->past.tables.count && !is_retuned;
    for (size_t i = 0; resuming && i < runner->ranked_spans.count; i++)
        resuming = !span_covers(&runner->ranked_spans.items[i], &task->span);
    const struct device_info *device = resuming ? runner_device(runner, settings) : NULL;
    for (size_t i = device ? runner->past.tables.count : 0; i-- > 0;) {
        const struct range_table *table = runner->past.tables.items[i];
        if (!conditions_match(table->conditions, &(struct conditions){*device, *settings}) ||
            !span_covers(&table->span, &task->span))
            continue;
        bool is_answer = ask_the_same(&table->conditions->settings, settings) &&
                         range_table_answers(table, &task->span, task->pin);
        return is_answer ? table : NULL;
    }
    return NULL;
}

const struct range_table *runner_rank_span(struct runner *runner, const struct job *model,
                                           struct task task, const struct board **board) {
    const struct range_table *done = find_table(runner, &model->settings, task.ranges);
    *board = done ? &runner->past : &runner->board;
    if (done || runner->failure) {
        task_free(&task);
        return done;
    }
    SCOPED_PTR char *title = span_title(&task.ranges->span);
    if (!run_task(runner, model, task))
        return NULL;
    if (!runner->board.tables.count) {
        output_notice("%s: %s", title, runner->status.skip_reason.text);
        return NULL;
    }
    VEC_PUSH(&runner->ranked_spans, runner->board.tables.items[0]->span);
    return runner->board.tables.items[0];
}

static bool has_measured(const struct board *board, const char *digest) {
    for (size_t i = 0; i < board->rankings.count; i++) {
        const struct ranking *ranking = board->rankings.items[i];
        for (size_t j = 0; ranking->summary.outcome == OUTCOME_FINISHED && j < ranking->rows.count;
             j++) {
            const char *measured = ranking->rows.items[j]->kernel_digest;
            if (measured && strcmp(measured, digest) == 0)
                return true;
        }
    }
    return false;
}

/* Results do not say which problems a kernel file could have done, so none is run again for it. */
static void tell_of_new_kernels(struct runner *runner) {
    const struct strings *paths = &runner->options->kernel_paths;
    for (size_t i = 0; !runner->told_of_kernels && i < paths->count; i++) {
        SCOPED(user_file) file = {0};
        struct error reported_by_the_worker;
        if (user_file_read(paths->items[i], &file, &reported_by_the_worker) &&
            !has_measured(&runner->past, file.digest))
            output_notice("the finished problems were ranked without %s as it is now, and --resume "
                          "keeps them; --force ranks all again",
                          paths->items[i]);
    }
    runner->told_of_kernels = true;
}

/* The saved ranking, which may be NULL, if it spares the problem a run; else NULL. */
static const struct ranking *resume_from(struct runner *runner, struct ranking *ranking,
                                         const struct settings *settings,
                                         const struct problem *problem) {
    if (!ranking || ranking->summary.outcome != OUTCOME_FINISHED || runner->failure)
        return NULL;
    ranking->problem = *problem;
    /* These look for a candidate by name. */
    struct error error;
    const struct ranking *found =
        runner->options->candidates.count || runner->options->command == COMMAND_REPLAY
            ? ranking_whole(ranking, &runner->resumed, &error)
            : ranking;
    if (!found)
        fail(runner, &error);
    return found && answers(found, settings, runner->options) ? found : NULL;
}

const struct ranking *runner_finished(struct runner *runner, const struct settings *settings,
                                      const struct problem *problem) {
    bool resuming = runner->options->resume && runner->past.rankings.count;
    const struct device_info *device = resuming ? runner_device(runner, settings) : NULL;
    if (!device)
        return NULL;
    SCOPED_PTR char *key = problem_text(problem, PROBLEM_CANONICAL);
    struct ranking *standing = board_find_on(&runner->past, key, device, settings->cache);
    const struct ranking *found = resume_from(runner, standing, settings, problem);
    if (standing && !found)
        found = resume_from(runner, board_find_lesser(&runner->past, standing), settings, problem);
    if (found)
        tell_of_new_kernels(runner);
    return found;
}

bool runner_advance(struct runner *runner) {
    runner->position++;
    if (!output_flush())
        runner->failure = EXIT_BAD_USE;
    return !runner->failure && check_journal(runner);
}

/* A run that tried no candidate replaces the old content only if it succeeded, as an empty shard
 * does. Returns the exit status. */
static int end_waiting(struct runner *runner, int status) {
    struct error error;
    if (status == EXIT_FINDING)
        output_notice("nothing could be run, so %s is as it was", journal_path(runner->journal));
    return status != EXIT_DONE || journal_stop_waiting(runner->journal, &error)
               ? status
               : output_fail(&error);
}

int runner_close(struct runner *runner, int status) {
    const char *path = runner->options->output_path;
    worker_stop(runner->worker);
    status = runner->failure ? runner->failure : status;
    if (runner->journal && journal_is_waiting(runner->journal))
        status = end_waiting(runner, status);
    else if (runner->failure && runner->is_file_blank && !output_must_stop())
        unlink(path); /* so that the corrected command does not find a file in its way */
    else if (runner->failure && path && runner->worker &&
             (output_must_stop() || runner->status.failure == FAILURE_OUTPUT))
        output_notice("stopped; %s holds what was finished, and %s does the rest", path,
                      runner->options->measure ? "measuring again" : "--resume");
    journal_close(runner->journal);
    whole_free(&runner->resumed);
    board_free(&runner->past);
    board_free(&runner->board);
    VEC_FREE(&runner->ranked_spans);

    return status;
}
