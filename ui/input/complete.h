/* What the word before the caret of a prompt could become. */
#ifndef KERNRANK_UI_INPUT_COMPLETE_H
#define KERNRANK_UI_INPUT_COMPLETE_H

#include "ui/state.h"

struct completions {
    struct strings words; /* each with what follows it: a space, =, or / */
    size_t start;         /* of the text that they replace */
};

/* `line` is the text before the caret. Free the words. */
struct completions complete_command(const struct state *state, const char *line);
struct completions complete_path(const char *line);

#endif
