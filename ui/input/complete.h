/* What the word before the caret of a prompt could become. */
#ifndef KERNRANK_UI_INPUT_COMPLETE_H
#define KERNRANK_UI_INPUT_COMPLETE_H

#include "problem/problem.h"

struct completions {
    struct strings words; /* each with what follows it: a space, =, or / */
    size_t start;         /* of the text that they replace */
};

/* These fill in `found`, which starts as all zeros. `line` is the text before the caret. */
void complete_command(struct completions *found, const char *line, const struct operation *current);
void complete_path(struct completions *found, const char *line);

#endif
