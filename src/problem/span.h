/* A span is the problems that one or two sizes, its keys, give as they go through a range. Other
 * sizes, leading dimensions and strides follow as products of the keys. It is a plain value. */
#ifndef KERNRANK_PROBLEM_SPAN_H
#define KERNRANK_PROBLEM_SPAN_H

#include "problem/capacity.h"

enum { SPAN_KEYS = 2, MAX_POWER = 3 };

/* A value for each key; 1 for a key that is not used. */
struct span_point {
    int64_t at[SPAN_KEYS];
};

/* Both ends belong to it. */
struct range {
    struct span_point low, high;
};

struct span_size {
    struct dimension dimension;
    int powers[SPAN_KEYS]; /* of the keys, to which it is proportional */
};

struct span {
    struct problem top; /* at the range's high end */
    struct dimension keys[SPAN_KEYS];
    int key_count;
    struct range range;
    /* A key is its lowest value plus a multiple of its step. Where the alignment of rows depends on
     * a key, each alignment has its own span, such as the odd sizes or the multiples of 8. */
    int64_t steps[SPAN_KEYS];
    struct span_size sizes[MAX_RUN_TIME_SIZES]; /* all that change, keys too, in field order */
    int size_count;
};

/* What multiplies the powers of the keys in size number `index`. */
int64_t span_factor(const struct span *span, int index);
int64_t span_size_at(const struct span *span, int index, struct span_point point);
/* The point need not lie in the span. Fails if there is no such problem. */
bool span_problem(const struct span *span, struct span_point point, struct problem *problem,
                  struct error *error);
/* That of a candidate that serves the span up to the point. */
struct capacity span_capacity(const struct span *span, struct span_point point);
/* The values that a problem of the same operation and rank has for the keys. */
struct span_point span_point_of(const struct span *span, const struct problem *problem);
bool span_has_point(const struct span *span, struct span_point point);
/* Whether the span's rule gives the problem, apart from its labels; and whether it also does so at
 * one of the span's points. */
bool span_leads_to(const struct span *span, const struct problem *problem);
bool span_holds(const struct span *span, const struct problem *problem);
/* Whether `a` has the keys and steps of `b`, and all its problems. */
bool span_covers(const struct span *a, const struct span *b);
/* Fails, with the reason, unless every point has a problem. For a span that was read. */
bool span_check(const struct span *span, struct error *error);

bool points_equal(struct span_point a, struct span_point b);
bool point_is_below(struct span_point a, struct span_point b); /* or equal, in every key */
int points_order(struct span_point a, struct span_point b); /* by the first key, then the second */
/* On a logarithmic scale, summed over the keys. */
double points_distance(struct span_point a, struct span_point b);

static inline double point_volume(struct span_point point) {
    return (double)point.at[0] * (double)point.at[1];
}

bool range_holds(struct range range, struct span_point point);
/* How many values a key has in a range of the span. */
int64_t span_count_values(const struct span *span, struct range range, int key);
/* Appends "n=1..16 batch=4". */
void span_format_range(const struct span *span, struct range range, struct strbuf *out);
/* The same text, and that of one point, to be freed. */
char *span_range_text(const struct span *span, struct range range) NEVER_NULL;
char *span_point_text(const struct span *span, struct span_point point) NEVER_NULL;
/* As "gemm m=4096 n=* k=4096 ta=t tb=n types=bf16 for n=1..2048"; to be freed. */
char *span_title(const struct span *span) NEVER_NULL;

#endif
