/* A spec is one line of the problem grammar as it was typed: an operation and the text of its
 * fields, which may hold sweeps. Expanding it gives problems. */
#ifndef KERNRANK_PROBLEM_SPEC_H
#define KERNRANK_PROBLEM_SPEC_H

#include "problem/problem.h"

enum { MAX_SWEEP = 1000000 }; /* problems from one line, and from one profile */

struct spec {
    const struct operation *operation;
    char *values[MAX_FIELDS]; /* by position in the field table; NULL where not given */
};

/* Splits a line at white space. Double quotes group, a backslash inside them takes the next
 * character literally, and a word that starts with # begins a comment. If `comment` is not NULL
 * it receives where that comment starts, or the end of the line. */
bool spec_split_words(const char *line, struct strings *words, const char **comment,
                      struct error *error);

/* These check the operation and the keys, not the values. Free the spec whether or not they
 * succeed. */
bool spec_parse(const char *line, struct spec *spec, struct error *error);
bool spec_from_words(const struct strings *words, struct spec *spec, struct error *error);

/* The text given for a key, or NULL. */
const char *spec_get(const struct spec *spec, const char *key);
/* Sets the text of a key; NULL takes it away. Fails only for an unknown key. */
bool spec_set(struct spec *spec, const char *key, const char *value, struct error *error);
struct spec spec_copy(const struct spec *spec);
void spec_free(struct spec *spec);

/* Appends the line's problems, the last field varying fastest; more than `limit` is an error.
 * Appends nothing on failure. */
bool spec_expand(const struct spec *spec, size_t limit, struct problems *problems,
                 struct error *error);

/* How many problems that would be at most, without making them; 0 if a sweep is malformed or has
 * more than `limit` values. */
double spec_size(const struct spec *spec, size_t limit);

/* The line, with fields in table order; the caller frees it. */
char *spec_text(const struct spec *spec) NEVER_NULL;

/* Reads a line that holds exactly one problem. */
bool problem_parse(const char *line, struct problem *problem, struct error *error);
bool problem_example(const struct operation *operation, struct problem *problem,
                     struct error *error);

#endif
