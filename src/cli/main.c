#include "cli/arguments/shipped.h"
#include "cli/commands/commands.h"
#include "engine/device_server.h"
#include "kernel/declared/operation_file.h"
#include "preload/exchange.h"

static int (*const commands[COMMAND_COUNT])(struct options *options) = {
    [COMMAND_WORKSTATION] = command_workstation,
    [COMMAND_RUN] = command_run,
    [COMMAND_LIST] = command_list,
    [COMMAND_NEW] = command_new,
    [COMMAND_SHOW] = command_show,
    [COMMAND_REPLAY] = command_replay,
    [COMMAND_COMPARE] = command_compare,
    [COMMAND_DISPATCH] = command_dispatch,
    [COMMAND_IMPORT] = command_import,
    [COMMAND_EXPORT] = command_export,
    [COMMAND_TOP] = command_top,
    [COMMAND_RECORD] = command_record,
    [COMMAND_TUNE] = command_tune,
    [COMMAND_APPLY] = command_apply,
    [COMMAND_DEVICES] = command_devices,
    [COMMAND_SELFTEST] = command_selftest,
    [COMMAND_HELP] = command_help,
    [COMMAND_COMPLETE] = command_complete,
};

static int run_command(struct options *options, int (*command)(struct options *options)) {
    struct error error;
    shipped_resolve(options);
    if (!operation_files_adopt(&options->kernel_paths, &options->declared, &error))
        return output_fail(&error);
    return command(options);
}

int main(int argc, char **argv) {
    unsetenv(
        EXCHANGE_VARIABLE); /* within another kernrank's command, rankings must still be true */
    if (device_server_is_wanted(argc, argv))
        return device_server_main(argv);
    SCOPED(options) options = {0};
    struct error error;
    int status;
    output_start();
    if (!options_parse(argc, argv, &options, &error))
        status = output_fail(&error);
    else if (options.help)
        status = run_command(&options, command_help);
    else if (options.version)
        status = command_version();
    else if (strcmp(argv[0], BUNDLE_PROGRAM) == 0)
        status = command_bundle(&options);
    else
        status = run_command(&options, commands[options.command]);
    return output_finish(status);
}
