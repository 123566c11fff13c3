/* A capacity lists the sizes that a candidate takes at run time, each with the most that it may be.
 * It ends the candidate's name, as in "skinny:warps=8:n=..16". The recipe is made for the problem
 * that has those largest sizes, and the symbols of its expressions are the listed sizes in order.
 */
#ifndef KERNRANK_PROBLEM_CAPACITY_H
#define KERNRANK_PROBLEM_CAPACITY_H

#include "problem/dimension.h"

enum { MAX_RUN_TIME_SIZES = 16 };

/* All zeros is that of a candidate whose sizes are all compiled in. Leading dimensions and strides
 * that change are listed too, so whatever is not listed keeps its value. */
struct capacity {
    struct dimension sizes[MAX_RUN_TIME_SIZES]; /* in the order of the operation's fields */
    int64_t most[MAX_RUN_TIME_SIZES];
    int count;
};

/* Appends ":n=..16,batch=..8", or nothing for an empty one. */
void capacity_format(const struct capacity *capacity, struct strbuf *out);
/* The length of a configuration without its capacity. */
size_t capacity_start(const char *config);
/* Reads the end of a configuration. Fails if it is malformed, or if the problem exceeds it. */
bool capacity_parse(const char *config, const struct problem *problem, struct capacity *capacity,
                    struct error *error);
/* The problem with the listed sizes set to `values`, such as `most`. */
bool capacity_resize(const struct capacity *capacity, const int64_t *values,
                     const struct problem *problem, struct problem *resized, struct error *error);
/* The problem's values of the listed sizes, as a call gives them to the runtime. */
void capacity_values(const struct capacity *capacity, const struct problem *problem,
                     int64_t values[MAX_RUN_TIME_SIZES]);
/* Whether both list the same sizes, whatever their limits. */
bool capacity_has_sizes_of(const struct capacity *a, const struct capacity *b);

#endif
