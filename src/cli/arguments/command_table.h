/* The commands' names, operands and summaries, for the parser, the help and the shells' completion.
 */
#ifndef KERNRANK_CLI_ARGUMENTS_COMMAND_TABLE_H
#define KERNRANK_CLI_ARGUMENTS_COMMAND_TABLE_H

#include <stdbool.h>

enum command_id {
    COMMAND_WORKSTATION,
    COMMAND_RUN,
    COMMAND_LIST,
    COMMAND_NEW,
    COMMAND_SHOW,
    COMMAND_REPLAY,
    COMMAND_COMPARE,
    COMMAND_DISPATCH,
    COMMAND_IMPORT,
    COMMAND_EXPORT,
    COMMAND_TOP,
    COMMAND_RECORD,
    COMMAND_TUNE,
    COMMAND_APPLY,
    COMMAND_DEVICES,
    COMMAND_SELFTEST,
    COMMAND_HELP,
    COMMAND_COMPLETE,
    COMMAND_COUNT
};

struct command_words {
    const char *name; /* empty for the workstation */
    const char *operands, *summary;
};

extern const struct command_words command_table[COMMAND_COUNT];

/* The workstation, if the word is no command. */
enum command_id command_table_find(const char *word);
/* Whether a user's command follows "--". */
bool command_table_runs_application(enum command_id id);

#endif
