/* kernrank without a command: hands over to the workstation, or to run. */
#include <unistd.h>

#include "cli/commands/commands.h"
#include "ui/workstation.h"

static bool open_workstation(const struct options *options, struct error *error) {
    struct workstation_start start = {.spec = options->spec.operation ? &options->spec : NULL,
                                      .settings = options->settings,
                                      .kernel_paths = options->kernel_paths,
                                      .output_path = options->output_path,
                                      .import = options->import,
                                      .resume = options->resume,
                                      .force = options->force,
                                      .debug_folder = options->debug ? DEBUG_FOLDER : NULL};
    if (command_input_results_count(options) == options->paths.count)
        start.results_paths = options->paths;
    else if (options->paths.count == 1)
        start.profile_path = options->paths.items[0];
    else
        return error_set(error, "the workstation opens one profile, or any number of results "
                                "files; kernrank run takes several profiles");
    return workstation_run(&start, error);
}

int command_workstation(struct options *options) {
    if (options->needs_run || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return command_run(options);
    struct error error;
    bool ok = command_input_read(options, &error) && command_input_check_output(options, &error) &&
              command_input_check_model_flags(options, &error) && open_workstation(options, &error);
    return ok ? EXIT_DONE : output_fail(&error);
}
