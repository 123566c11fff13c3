/* Words, sizes and values within a line of any format. */
#ifndef KERNRANK_IMPORT_SCAN_H
#define KERNRANK_IMPORT_SCAN_H

#include "problem/problem.h"

#define DIGITS "0123456789"

/* How many equal lines this one stands for: the number that uniq -c has put before it, or 1. */
int64_t line_repeats(const char *line);
/* Moves past the word if the text starts with it, in any letter case. */
bool word_skip(const char **text, const char *word);
/* Sets `value` to that of the choice with this name, in any letter case, if there is one. */
bool word_find(const struct choice *choices, const char *name, int *value);
/* Reads digits alone, from 0 to MAX_ELEMENTS; returns what follows them, or NULL. */
const char *size_scan(const char *text, int64_t *size);
/* The whole text as such a size; `text` may be NULL. */
bool size_parse(const char *text, int64_t *size);
/* Whether the text is a value, or a sweep of values, of the operation's field with that key. */
bool value_check(const struct operation *operation, const char *key, const char *text,
                 struct error *error);

#endif
