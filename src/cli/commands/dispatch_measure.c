/* dispatch --measure: races what the tables lack, and adds it to the results. */
#include <sys/stat.h>

#include "cli/arguments/shipped.h"
#include "cli/commands/commands.h"
#include "cli/running/runner.h"
#include "dispatch/pin.h"
#include "dispatch/wanted.h"

struct measure_state {
    size_t raced, skipped, pinned;
    bool elsewhere; /* the first that was skipped is from another device */
    bool found_fault;
};

/* Reads the results into `copied` if they are to go to another file. */
static bool prepare_file(const struct options *options, struct board *copied, struct error *error) {
    struct stat status;
    const char *path = options->words.items[0];
    if (options->output_path)
        return command_input_check_new_output(options, error) &&
               command_input_load(&options->words, copied, error);
    if (options->words.count > 1 || !strcmp(path, "-"))
        return error_set(error, "--measure adds to a single file; name a new one with -o");
    if (shipped_holds(path))
        return error_set(error, "%s comes with kernrank; name a copy with -o", path);
    return results_file_recognises(path) ||
           error_set(error, "%s: %s", path,
                     stat(path, &status) == 0 ? "not a kernrank results file" : "no such file");
}

static void run_race(struct runner *runner, struct measure_state *state,
                     const struct ranking *saved, const struct strings *wanted) {
    const struct error *reason = &runner->status.skip_reason;
    struct task task = {saved->problem};
    struct error error;
    if (!task_amend(&task, saved, wanted, &error)) {
        runner->failure = output_fail(&error);
        return;
    }
    struct job model = {runner_saved_settings(runner->options, saved->conditions)};
    const struct ranking *ranking = runner_race(runner, &model, task);
    if (ranking && ranking->summary.outcome == OUTCOME_FINISHED) {
        state->found_fault |= ranking->summary.builtin_wrong;
        state->raced++;
    } else if (!runner->failure && !state->skipped++) {
        SCOPED_PTR char *text = problem_text(&saved->problem, PROBLEM_BRIEF);
        state->elsewhere = !strcmp(reason->field, "device");
        output_notice("%s: %s", text, reason->text);
    }
}

static int conclude(const struct measure_state *state, const char *path) {
    if (state->skipped && !state->raced && !state->pinned)
        return state->elsewhere ? EXIT_NO_DEVICE : EXIT_BAD_USE;
    if (state->raced)
        output_notice("raced %s again, and added that to %s",
                      text_counted(state->raced, "point").text, path);
    if (state->pinned)
        output_notice("ranked %s with a pin, and added that to %s",
                      text_counted(state->pinned, "span").text, path);
    if (!state->raced && !state->pinned)
        output_notice("nothing was missing");
    if (state->skipped > 1)
        output_notice("%zu points could not be measured", state->skipped);
    return state->found_fault || state->skipped ? EXIT_FINDING : EXIT_DONE;
}

static void measure_table(struct runner *runner, struct measure_state *state,
                          const struct dispatch_table *table) {
    SCOPED(wanted) wanted = dispatch_wanted(table, &runner->options->dispatch);
    for (size_t i = 0; i < table->points.count; i++) {
        const struct ranking *saved = table->points.items[i].ranking;
        runner->later_s =
            (double)(runner->total - runner->position - 1) * saved->conditions->settings.budget_s;
        if (!runner->failure && wanted.items[i].count)
            run_race(runner, state, saved, &wanted.items[i]);
        if (!runner->failure)
            runner_advance(runner);
    }
}

static void pass_over_ranges(struct runner *runner, const struct dispatch *dispatch) {
    struct error why;
    error_set(&why,
              "--measure adds nothing to a range table but a pin; run --ranges measures it anew");
    if (dispatch->tables.count)
        output_notice("%s", why.text);
    else
        runner->failure = output_fail(&why);
}

static void measure_pin(struct runner *runner, struct measure_state *state,
                        const struct unmet_pin *unmet) {
    struct job model = {runner_saved_settings(runner->options, unmet->table->conditions)};
    struct span_group group = {unmet->span, .siblings = 1};
    struct pin pin;
    struct error error;
    const struct board *board;
    const struct device_info *device = runner_device(runner, &model.settings);
    if (!device || !pin_parse(unmet->text, &pin, &error))
        return;
    if (!conditions_match(unmet->table->conditions,
                          &(struct conditions){*device, model.settings})) {
        SCOPED_PTR char *then = conditions_text(unmet->table->conditions);
        output_notice("a range table from %s cannot be pinned here", then);
        state->elsewhere = true;
        state->skipped++;
        return;
    }
    job_add_group(&model, &group)->ranges->pin = xstrdup(pin_candidate(&pin));
    const struct range_table *table =
        runner_rank_span(runner, &model, model.tasks.items[0], &board);
    VEC_FREE(&model.tasks);
    state->found_fault |= table && (table->builtin_wrong || !table->same_bits);
    state->pinned += table != NULL;
    state->skipped += !table;
}

static void measure_tables(struct runner *runner, struct measure_state *state) {
    SCOPED(dispatch) dispatch = {0};
    struct error error;
    if (!dispatch_build(&runner->past, &runner->options->dispatch, &dispatch, &error) &&
        !dispatch.pin_unmet)
        runner->failure = output_fail(&error);
    else if (dispatch.ranges.count && !runner->options->dispatch.pins.count)
        pass_over_ranges(runner, &dispatch);
    SCOPED_VEC(unmet_pins) unmet = dispatch_unmet_pins(&dispatch, &runner->options->dispatch);
    for (size_t i = 0; !runner->failure && i < unmet.count; i++)
        measure_pin(runner, state, &unmet.items[i]);
    for (size_t i = 0; i < dispatch.tables.count; i++)
        runner->total += dispatch.tables.items[i].points.count;
    for (size_t i = 0; i < dispatch.tables.count; i++)
        measure_table(runner, state, &dispatch.tables.items[i]);
}

int dispatch_measure(struct options *options) {
    struct measure_state state = {0};
    SCOPED(board) copied = {0};
    struct runner runner;
    struct error error;
    if (!prepare_file(options, &copied, &error))
        return output_fail(&error);
    options->force = options->output_path != NULL;
    options->resume = !options->force;
    if (options->force) {
        strings_free(&options->words);
        strings_add(&options->words, options->output_path);
    }
    options->output_path = options->words.items[0];
    if (runner_open(&runner, options) && (options->resume || runner_begin_with(&runner, &copied)))
        measure_tables(&runner, &state);
    return runner_close(&runner,
                        runner.failure ? runner.failure : conclude(&state, options->output_path));
}
