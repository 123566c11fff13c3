#include "cli/arguments/shipped.h"
#include "cli/commands/commands.h"
#include "engine/device_server.h"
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

static int run_command(struct options *options) {
    shipped_resolve(options);
    return commands[options->command](options);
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
        status = command_help(&options);
    else if (options.version)
        status = command_version();
    else if (strcmp(argv[0], BUNDLE_PROGRAM) == 0)
        status = command_bundle(&options);
    else
        status = run_command(&options);
    return output_finish(status);
}
