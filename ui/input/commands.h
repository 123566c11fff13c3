/* What can be typed at the : prompt. One table feeds the prompt, its completion, the help screen
 * and the check of the manual. */
#ifndef KERNRANK_UI_INPUT_COMMANDS_H
#define KERNRANK_UI_INPUT_COMMANDS_H

#include "ui/state.h"

enum argument {
    ARGUMENT_NONE,
    ARGUMENT_FILE,
    ARGUMENT_PROBLEM,
    ARGUMENT_SETTING,
    ARGUMENT_COLUMN,
    ARGUMENT_TEXT
};

struct command {
    const char *name; /* NULL ends the table */
    enum argument argument;
    const char *usage, *help; /* a usage in brackets may be left out */
    text_handler *run;
};

extern const struct command commands[];

/* The command that the line starts with, or NULL; `argument` receives the rest. */
const struct command *commands_find(const char *line, const char **argument);
/* Whether the line is a command, a valid problem, valid changes to the current one, or several
 * lines of a profile. With `quick`, the values of a large sweep are not checked. `size` receives
 * the number of problems, or 0. */
bool commands_check(const struct state *state, const char *line, bool quick, double *size,
                    struct error *error);
/* The line must have passed the check. */
void commands_run(struct state *state, const char *line);

#endif
