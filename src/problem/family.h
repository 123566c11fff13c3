/* Groups problems into families. The problems of a family differ only in some of their sizes, its
 * keys, and in the leading dimensions, strides and weights that follow from those. */
#ifndef KERNRANK_PROBLEM_FAMILY_H
#define KERNRANK_PROBLEM_FAMILY_H

#include "problem/keys.h"

struct positions VEC_OF(size_t);
struct problem_list VEC_OF(const struct problem *);

struct family {
    struct keys keys;
    struct positions members; /* in the list of problems, by rising tuple */
    size_t earliest;          /* the least of those */
};
struct families VEC_OF(struct family);

/* Puts each problem into one family, and orders the families by their earliest problems; of equal
 * problems only the first counts. `by` is NULL, or names the keys, separated by commas. Problems
 * that have none of those are grouped as if it were NULL: a full grid of sizes is one family, and
 * anything else falls into smaller grids and lines, those of one name first. */
struct families families_find(const struct problem_list *problems, const char *by);
void families_free(struct families *families);

/* Text, to be freed, that is the same for problems that differ only in these keys and in storage.
 */
char *family_kind(const struct problem *problem, const struct keys *keys) NEVER_NULL;
/* The one size in which two problems of a family differ; none if they are related otherwise. */
struct dimension family_sole_difference(const struct problem *a, const struct problem *b);

#endif
