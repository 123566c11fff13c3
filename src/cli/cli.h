/* The command line: its commands, its exit statuses and its messages. */
#ifndef KERNRANK_CLI_CLI_H
#define KERNRANK_CLI_CLI_H

#include "base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FINDING = 1,   /* no verified candidate, a wrong built-in kernel, a regression */
    EXIT_BAD_USE = 2,   /* bad usage or input, or output that cannot be written */
    EXIT_NO_DEVICE = 3, /* no usable device */
};

enum command_id {
    COMMAND_WORKSTATION,
    COMMAND_RUN,
    COMMAND_LIST,
    COMMAND_SHOW,
    COMMAND_REPLAY,
    COMMAND_COMPARE,
    COMMAND_DISPATCH,
    COMMAND_IMPORT,
    COMMAND_EXPORT,
    COMMAND_RECORD,
    COMMAND_APPLY,
    COMMAND_DEVICES,
    COMMAND_SELFTEST,
    COMMAND_HELP,
    COMMAND_COMPLETE,
    COMMAND_COUNT
};

struct options;

struct cli_command {
    const char *name; /* empty for the workstation */
    const char *operands, *summary;
    int (*run)(const struct options *options); /* returns the exit status */
};

extern const struct cli_command cli_commands[COMMAND_COUNT];

/* The workstation, if the word is no command. */
enum command_id cli_command_named(const char *word);

int cli_main(int argc, char **argv);
/* One line on standard error, made printable. cli_fail returns `status`. */
void cli_notice(const char *format, ...) PRINTF_LIKE(1, 2);
int cli_fail(int status, const struct error *error);

int command_workstation(const struct options *options);
int command_run(const struct options *options);
int command_list(const struct options *options);
int command_show(const struct options *options);
int command_replay(const struct options *options);
int command_compare(const struct options *options);
int command_dispatch(const struct options *options);
int command_import(const struct options *options);
int command_export(const struct options *options);
int command_record(const struct options *options);
int command_apply(const struct options *options);
int command_devices(const struct options *options);
int command_selftest(const struct options *options);
int command_help(const struct options *options);
int command_complete(const struct options *options);
int command_version(void);

#endif
