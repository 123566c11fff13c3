/* The distinct problems that an import has found, with their counts. Adding takes constant time. */
#ifndef KERNRANK_IMPORT_TALLY_H
#define KERNRANK_IMPORT_TALLY_H

#include "base/strmap.h"
#include "problem/problem.h"

/* All zeros is an empty one. */
struct tally {
    struct problems problems;
    struct strmap index;
};

/* A problem with every optional field at its default; the caller sets the sizes. */
struct problem tally_blank(const struct operation *operation);
/* Completes the problem and merges it in. Fails if the grammar would not accept it. Unless
 * `adds_up` is set, the greater count of two equal problems stands. */
bool tally_add(struct tally *tally, struct problem *problem, bool adds_up, struct error *error);
/* Fails once it holds more problems than a profile may. */
bool tally_check_limit(const struct tally *tally, struct error *error);
void tally_free(struct tally *tally);

enum { TALLY_KEY_NUMBERS = MAX_FIELDS * (1 + MAX_RANK) };

/* Up to that many numbers as a key for a map, faster than printf makes one. */
struct tally_key {
    char text[TALLY_KEY_NUMBERS * 12 + 1];
};
struct tally_key tally_key_of(const int64_t *numbers, size_t count);

#endif
