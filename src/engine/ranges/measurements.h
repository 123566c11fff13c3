/* What has been measured in a span so far. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_MEASUREMENTS_H
#define KERNRANK_ENGINE_RANGES_MEASUREMENTS_H

#include "engine/ranges/host.h"

/* One task. A search only nominates candidates, since its times were picked for being low. A race
 * verifies the candidates that it names, and times them beside the baselines. */
struct measurement {
    struct span_point point;
    bool is_search;
    struct rows choices;                /* its fastest rows that a table may use, in order */
    struct rows compiled;               /* the same, of the kernels that it was the first to try */
    struct strings refused;             /* named candidates that are not among those */
    double default_us, default_host_us; /* of the fastest baseline; NAN if there is none */
    double best_us;                     /* of any row */
    double known_us;                    /* of those that are a library's or the task's seeds */
};
struct measurement_list VEC_OF(const struct measurement *);

struct measurements {
    const struct span *span;
    const struct range_host *host;
    struct measurement_list all;       /* which it owns */
    struct measurement_list compiling; /* those of them that could compile kernels */
    struct strings banned;             /* candidates that were wrong or crashed at some size */
    struct strbuf remark;
    char *refusal;              /* why a named candidate first failed; NULL if none has */
    double raced_s, modelled_s; /* what the races took, and what they were expected to */
    double compiler_s;          /* the wait in the latest measure_compiling; 0 before the first */
    bool has_library;           /* a library computes what the table leaves to the default */
    bool remarked_that_nothing_ran; /* at some size */
    bool builtin_wrong, abandoned;
};

/* Runs the task at the point. It sets the task's problem, and frees the task. */
const struct measurement *measure(struct measurements *known, struct span_point point,
                                  struct task task);
/* A search, which begins with what has done well nearby. */
const struct measurement *measure_search(struct measurements *known, struct span_point point,
                                         enum task_depth depth, double budget_s);
/* Compiles the kernels' first guesses for the point, and times them beside the leaders nearby. */
void measure_compiling(struct measurements *known, struct span_point point);
/* Roughly what that takes. */
double measurements_compiling_s(const struct measurements *known, struct span_point point);
const struct measurement *measure_race(struct measurements *known, struct span_point point,
                                       enum task_depth depth, const struct strings *candidates);
/* Roughly what a race of so many takes. */
double measurements_race_s(const struct measurements *known, struct span_point point,
                           enum task_depth depth, size_t candidates);

/* Adds the leaders of the searches nearest to the point, the most of the very nearest, until there
 * are `most`. All of them can run at `reach`. */
void measurements_nominate(const struct measurements *known, struct span_point point,
                           struct span_point reach, size_t most, struct strings *candidates);
/* The latest search at the point, or NULL. */
const struct measurement *measurements_search_at(const struct measurements *known,
                                                 struct span_point point);
const struct row *measurement_find(const struct measurement *measurement, const char *candidate);
/* Whether a candidate is not banned, and its capacity, if it has one, reaches the point. */
bool measurements_can_run(const struct measurements *known, const char *candidate,
                          struct span_point point);
/* The entry for a range with that candidate, which may be NULL, from the races inside it. */
struct range_entry measurements_entry(const struct measurements *known, struct range range,
                                      const char *candidate);
double measurements_now_s(const struct measurements *known);
bool measurements_must_end(const struct measurements *known); /* abandoned, or wrapping up */
void measurements_remark(struct measurements *known, const char *format, ...) PRINTF_LIKE(2, 3);
void measurements_free(struct measurements *known);

#endif
