/* Finds the problems that differ in one or two sizes, and the spans that they lie in. */
#ifndef KERNRANK_PROBLEM_SPAN_GROUPS_H
#define KERNRANK_PROBLEM_SPAN_GROUPS_H

#include "problem/span_fit.h"

struct span_member {
    struct span_point point;
    double weight_us; /* as problem_weight_us gives it */
};
struct span_members VEC_OF(struct span_member);

/* A span, or else a problem that lies in none. */
struct span_group {
    struct span span; /* of a lone problem only `top` is set, and there is no key */
    struct span_members members;
    size_t earliest; /* of its family's problems in the list */
    size_t siblings; /* the spans that its family has, one for each alignment */
};
struct span_groups VEC_OF(struct span_group);

struct span_rules {
    const char *by; /* NULL, or the names of the keys, for the problems that have them */
    /* The problems are a sample of a program's calls. Spans then reach somewhat past them, and
     * alignments that the program did not use get none. */
    bool are_sampled;
};

/* By their earliest problems. The top of a span has the sum of its members' counts, and their name
 * if they share one. */
struct span_groups spans_find(const struct problems *problems, struct span_rules rules);
void span_groups_free(struct span_groups *groups);

#endif
