/* kernrank tune: records a command, ranks what it called, and says what `apply` would save. */
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/printing/savings.h"
#include "cli/running/recording.h"
#include "results/columns.h"
#include "top/advice.h"

#define USUAL_TOTAL_BUDGET_S 120

/* Before the command runs, which may take hours. */
static bool check_output(const struct options *options, struct error *error) {
    if (!options->output_path)
        return error_set(error, "tune needs -o RESULTS");
    SCOPED_PTR char *folder = file_folder_of(options->output_path);
    return (options->resume || command_input_check_new_output(options, error)) &&
           (access(options->output_path, F_OK) == 0 || access(folder, W_OK) == 0 ||
            error_from_errno(error, folder));
}

/* The command need not run again after a failure. */
static void keep_profile(const struct options *options, const struct recording *recording) {
    SCOPED_PTR char *wanted = xasprintf("%s.profile", options->output_path);
    SCOPED_PTR char *path =
        access(wanted, F_OK) ? xstrdup(wanted) : file_unused_name(wanted, "-", "new");
    SCOPED_PTR char *text = recording_profile(recording);
    struct error error;
    if (file_replace(path, text, strlen(text), &error))
        output_notice("the recorded problems are in %s, which run --ranges takes", path);
    else
        output_notice("%s", error.text);
}

static void tell_of_agenda(const struct options *options, const struct recording *recording,
                           const struct agenda *agenda) {
    size_t count = recording->problems.count, lone = agenda->tasks.count - agenda->span_count;
    double total_s = 0;
    for (size_t i = 0; i < agenda->tasks.count; i++)
        total_s += agenda->tasks.items[i].budget_s;
    if (recording->end.status && recording->end.signal != SIGINT)
        output_notice("warning: %s ended with status %d; tuning what it called until then",
                      options->application[0], recording->end.status);
    output_notice("recorded %s; ranking %s and %s takes up to %s",
                  text_counted(count, "problem").text,
                  text_counted(agenda->span_count, "span").text,
                  text_counted(lone, "single problem").text, duration_label(total_s).text);
    if (agenda->left_out)
        output_notice("the %zu that take the least time are left out; a larger --total-budget "
                      "takes them in",
                      agenda->left_out);
}

static bool print_ranking(void *savings, const struct ranking *ranking, struct error *error) {
    (void)error;
    savings_add_ranking(savings, ranking);
    return true;
}

static bool print_table(void *savings, const struct range_table *table, const struct board *board,
                        struct error *error) {
    (void)error;
    savings_add_table(savings, table, board);
    return true;
}

static int rank_recording(const struct options *options, const struct recording *recording) {
    SCOPED(agenda) agenda = {0};
    struct savings savings = {&recording->problems, &agenda.tasks};
    struct runner runner;
    struct error error;
    int status = EXIT_DONE;
    bool has_cublas = flags_named(&options->flags, "cublas")->given;
    if ((!has_cublas && !tracing_use_its_cublas(&recording->tracing, &error)) ||
        !agenda_make(options, &recording->problems, true, &agenda, &error))
        return output_fail(&error);
    tell_of_agenda(options, recording, &agenda);
    /* The CPU's winners are of no use to the command. */
    const struct device_info *device =
        runner_open(&runner, options) ? runner_device(&runner, &options->settings) : NULL;
    if (device && device_is_cpu(device)) {
        output_notice("tune needs a GPU");
        runner.failure = EXIT_NO_DEVICE;
    }
    if (!runner.failure)
        status = run_agenda(&runner, &agenda, false,
                            &(struct run_printer){print_ranking, print_table, &savings});
    if (!runner.failure) {
        SCOPED(strings) paths = {0};
        strings_add(&paths, options->output_path);
        SCOPED_PTR char *line = advice_apply_line(&recording->tracing.trace, &paths);
        savings_print_total(&savings);
        output_printf("to run with the winners:\n  %s\n", line);
    }
    return runner_close(&runner, status);
}

int command_tune(struct options *options) {
    SCOPED(recording) recording = {0};
    struct error error;
    options->settings.ranges = true;
    options->settings.advice = false;
    if (options->total_budget_s == 0 && !flags_named(&options->flags, "budget")->given)
        options->total_budget_s = USUAL_TOTAL_BUDGET_S;
    if (!check_output(options, &error) || !agenda_check_flags(options, &error) ||
        !dispatch_check_keys(&options->dispatch, &error) ||
        !recording_make(options, NULL, NULL, &recording, &error))
        return output_fail(&error);
    if (!recording.end.started)
        return recording.end.status;
    child_unblock_signals();
    recording_explain(&recording);
    if (!recording.problems.count) {
        output_notice("there is nothing to tune, so %s was not written", options->output_path);
        return recording.end.status ? recording.end.status : EXIT_FINDING;
    }
    int status = rank_recording(options, &recording);
    if (status > EXIT_FINDING)
        keep_profile(options, &recording);
    return status;
}
