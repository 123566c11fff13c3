/* What an import has found so far: distinct problems with their counts, and counted remarks on
 * what was left out or assumed. Both take constant time to add to. */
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
/* Completes the problem and merges it in. Fails if the grammar would not accept it. */
bool tally_add(struct tally *tally, struct problem *problem, struct error *error);
void tally_free(struct tally *tally);

enum { TALLY_KEY_NUMBERS = 8 };

/* Up to that many numbers as a key for a map, faster than printf makes one. */
struct tally_key {
    char text[TALLY_KEY_NUMBERS * 12 + 1];
};
struct tally_key tally_key_of(const int64_t *numbers, size_t count);

enum remark_kind { REMARK_LEFT_OUT, REMARK_ASSUMED, REMARK_NOTE };

struct remark {
    enum remark_kind kind;
    char *text, *first_place;
    int64_t count;
};

struct remarks {
    struct VEC_OF(struct remark) list;
    struct strmap index;
};

/* Adds `count` to the remark with this text. `line` may be 0. */
void remarks_add(struct remarks *remarks, enum remark_kind kind, const char *text, int64_t count,
                 const char *file, size_t line);
/* Appends a printable line for each. */
void remarks_format(const struct remarks *remarks, struct strings *lines);
void remarks_free(struct remarks *remarks);

#endif
