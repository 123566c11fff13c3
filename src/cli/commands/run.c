/* kernrank run: ranks problems without a screen. */
#include "base/file.h"
#include "base/integer.h"
#include "cli/commands/commands.h"
#include "cli/printing/report.h"
#include "cli/running/runner.h"
#include "cli/running/shares.h"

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

static const struct ranking *rank_one(struct runner *runner, const struct job *model,
                                      const struct problem *problem, double budget_s) {
    const struct options *options = runner->options;
    /* Saved results hold no tensors to dump, and may come from other data than is loaded. */
    const struct ranking *finished = options->dump_folder || options->load_folder
                                         ? NULL
                                         : runner_finished(runner, &model->settings, problem);
    if (finished || runner->failure)
        return finished;
    return runner_race(runner, model,
                       (struct task){*problem, budget_s, strings_copy(&options->candidates),
                                     .only = options->candidates.count > 0, .typed = true});
}

/* Returns the worst exit status that a ranking calls for. */
static int rank_all(struct runner *runner, const struct problems *problems, bool lone) {
    const struct options *options = runner->options;
    struct job model = {options->settings, .sweeps = problems->count > 1};
    struct report report = report_new(options);
    int status = EXIT_DONE;
    SCOPED_PTR double *budgets =
        shares_of_budget(problems, options->total_budget_s, options->settings.budget_s);
    for (size_t i = 0; i < problems->count; i++)
        runner->later_s += budgets[i];
    runner->total = problems->count;
    for (size_t i = 0; i < problems->count; i++) {
        runner->later_s -= budgets[i];
        const struct ranking *ranking = rank_one(runner, &model, &problems->items[i], budgets[i]);
        if (!ranking)
            break;
        status = GREATER(status, run_status_of(ranking, lone));
        tell_if_skipped(ranking, lone);
        struct error error;
        if (!report_print(&report, ranking, &error))
            runner->failure = output_fail(&error);
        if (runner->failure || !runner_advance(runner))
            break;
    }
    report_close(&report, !runner->failure);
    output_flush();
    return status;
}

bool run_check_folders(const struct options *options, size_t problem_count, struct error *error) {
    if (problem_count != 1 && (options->dump_folder || options->load_folder))
        return error_set(error, "%s is for a single problem, and the input has %zu",
                         options->dump_folder ? "--dump" : "--load", problem_count);
    return !options->dump_folder || file_make_folders(options->dump_folder, error);
}

int run_input(struct options *options) {
    SCOPED_VEC(problems) problems = {0};
    struct error error;
    if (!command_input_problems(options, &problems, &error) ||
        !command_input_check_output(options, &error) ||
        !run_check_folders(options, problems.count, &error))
        return output_fail(&error);
    bool lone = problems.count == 1;
    shares_keep_shard(&problems, options->shard, options->shard_count);
    if (!problems.count)
        output_notice("this shard has no problem: there are more shards than problems");

    struct runner runner;
    int status = runner_open(&runner, options) ? rank_all(&runner, &problems, lone) : EXIT_DONE;
    return runner_close(&runner, status);
}

int command_run(struct options *options) {
    struct error error;
    return command_input_open(options, &error) ? run_input(options) : output_fail(&error);
}
