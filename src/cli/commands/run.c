/* kernrank run: ranks problems without a screen. */
#include "base/file.h"
#include "base/integer.h"
#include "cli/commands/commands.h"
#include "cli/printing/report.h"
#include "cli/running/schedule.h"

int run_status_of(const struct ranking *ranking, bool lone) {
    if (lone && ranking->summary.bad_input)
        return EXIT_BAD_USE;
    bool excused = !lone && ranking_is_unsupported(ranking);
    return ranking->summary.builtin_wrong || !(ranking_has_answer(ranking) || excused)
               ? EXIT_FINDING
               : EXIT_DONE;
}

static void tell_if_skipped(const struct ranking *ranking, bool lone) {
    if (ranking->summary.outcome != OUTCOME_SKIPPED || !ranking->summary.reason)
        return;
    SCOPED_PTR char *text = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    if (lone)
        output_notice("%s", ranking->summary.reason);
    else
        output_notice("skipped %s: %s", text, ranking->summary.reason);
}

/* These two take over the task, and return the exit status that it calls for. */
static int rank_problem(struct runner *runner, const struct job *model, struct task task,
                        const struct run_printer *printer) {
    const struct options *options = runner->options;
    /* Saved results hold no tensors to dump, and may come from other data than is loaded. */
    const struct ranking *ranking = options->dump_folder || options->load_folder
                                        ? NULL
                                        : runner_finished(runner, &model->settings, &task.problem);
    if (!ranking && !runner->failure) {
        task.candidates = strings_copy(&options->candidates);
        task.only = options->candidates.count > 0;
        task.typed = true;
        ranking = runner_race(runner, model, task);
    }
    struct error error;
    if (!ranking)
        return EXIT_DONE;
    tell_if_skipped(ranking, !model->sweeps);
    if (!printer->print_ranking(printer->context, ranking, &error))
        runner->failure = output_fail(&error);
    return run_status_of(ranking, !model->sweeps);
}

static int rank_span(struct runner *runner, const struct job *model, struct task task,
                     const struct run_printer *printer) {
    bool is_pinned = task.ranges->pin != NULL;
    const struct board *board;
    const struct range_table *table = runner_rank_span(runner, model, task, &board);
    struct error error;
    if (!table)
        return EXIT_FINDING;
    if (!printer->print_table(printer->context, table, board, &error))
        runner->failure = output_fail(&error);
    return table->builtin_wrong || (is_pinned && !table->same_bits) ? EXIT_FINDING : EXIT_DONE;
}

int run_agenda(struct runner *runner, struct agenda *agenda, bool lone,
               const struct run_printer *printer) {
    struct job model = {runner->options->settings, .sweeps = !lone};
    struct schedule schedule = schedule_of(&agenda->tasks, runner->options->total_budget_s);
    int status = EXIT_DONE;
    runner->total = agenda->tasks.count;
    if (runner->total && schedule.end_s > 0) /* opening it is no task's overrun */
        runner_device(runner, &model.settings);
    for (size_t i = 0; !runner->failure && i < agenda->tasks.count; i++) {
        struct task task = agenda->tasks.items[i];
        agenda->tasks.items[i] = (struct task){0};
        task.budget_s = schedule_next(&schedule, task.budget_s);
        runner->later_s = schedule.planned_s;
        int found = (task.ranges ? rank_span : rank_problem)(runner, &model, task, printer);
        status = GREATER(status, found);
        if (!runner->failure)
            runner_advance(runner);
    }
    return status;
}

bool run_check_folders(const struct options *options, size_t problem_count, struct error *error) {
    if (problem_count != 1 && (options->dump_folder || options->load_folder))
        return error_set(error, "%s is for a single problem, and the input has %zu",
                         options->dump_folder ? "--dump" : "--load", problem_count);
    return !options->dump_folder || file_make_folders(options->dump_folder, error);
}

static bool print_ranking(void *report, const struct ranking *ranking, struct error *error) {
    return report_print(report, ranking, error);
}

/* Formats for programs hold rows, so they get the rankings that were made on the way. */
static bool print_table(void *context, const struct range_table *table, const struct board *board,
                        struct error *error) {
    struct report *report = context;
    bool ok = true;
    if (format_is_for_people(report->format))
        report_print_ranges(report, table);
    else
        for (size_t i = 0; ok && i < board->rankings.count; i++)
            if (range_table_holds(table, board->rankings.items[i]))
                ok = report_print(report, board->rankings.items[i], error);
    return ok;
}

int run_input(struct options *options) {
    SCOPED_VEC(problems) problems = {0};
    SCOPED(agenda) agenda = {0};
    struct error error;
    if (!command_input_problems(options, &problems, &error) ||
        !command_input_check_output(options, &error) ||
        !run_check_folders(options, problems.count, &error) ||
        !agenda_make(options, &problems, false, &agenda, &error))
        return output_fail(&error);
    bool lone = problems.count == 1;
    VEC_FREE(&problems);
    if (!agenda.tasks.count)
        output_notice("this shard has no problem: there are more shards than problems");
    else if (options->settings.ranges && !agenda.span_count && options->shard_count == 1)
        output_notice("--ranges: no problems differ in just one or two sizes, as those of "
                      "n=1,2048 do, so each is ranked alone");

    struct runner runner;
    int status = EXIT_DONE;
    if (runner_open(&runner, options)) {
        struct report report = report_new(options);
        status = run_agenda(&runner, &agenda, lone,
                            &(struct run_printer){print_ranking, print_table, &report});
        report_close(&report, !runner.failure);
        output_flush();
    }
    return runner_close(&runner, status);
}

int command_run(struct options *options) {
    struct error error;
    return command_input_open(options, &error) ? run_input(options) : output_fail(&error);
}
