/* What has been measured in a span so far. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_MEASUREMENTS_H
#define KERNRANK_ENGINE_RANGES_MEASUREMENTS_H

#include "engine/ranges/host.h"

/* The last race of one task. */
struct measurement {
    struct span_point point;
    enum task_depth depth;
    bool is_search;         /* else only named candidates ran */
    struct rows choices;    /* the finalists that a table may use, the preferred one first */
    struct strings refused; /* named candidates that are not among those */
    struct row fallback;    /* the times of the fastest baseline, and no more */
    double best_us;         /* of any finalist; NAN if there is none */
};

/* How the time of one kind of check has compared with the estimates. */
struct pace {
    double spent_s, expected_s;
};

struct measurements {
    const struct span *span;
    const struct range_host *host;
    struct VEC_OF(struct measurement *) all;
    struct strings banned; /* candidates that were wrong or crashed at some size */
    struct strbuf remark;
    char *refusal; /* why a named candidate first failed; NULL if none has */
    struct pace paces[DEPTH_QUICK + 1];
    bool has_library; /* a library computes what the table leaves to the default */
    bool builtin_wrong, abandoned;
};

/* Races the task's candidates, or searches too, at the point. It sets the task's problem, and frees
 * the task. Where the first named candidate ties with the best, it is preferred. */
const struct measurement *measure(struct measurements *known, struct span_point point,
                                  struct task task);
/* The same for a search, which begins with what has done well nearby. `incumbent` may be NULL. */
const struct measurement *measure_search(struct measurements *known, struct span_point point,
                                         enum task_depth depth, double budget_s,
                                         const char *incumbent);
/* The same for one candidate, or NULL, beside the baselines. */
const struct measurement *measure_check(struct measurements *known, struct span_point point,
                                        enum task_depth depth, const char *candidate,
                                        double call_us);
/* Roughly what that takes where a call takes `call_us`. */
double measurements_check_s(const struct measurements *known, enum task_depth depth,
                            double call_us);

/* The latest search at the point, or NULL. */
const struct measurement *measurements_search_at(const struct measurements *known,
                                                 struct span_point point);
const struct row *measurement_find(const struct measurement *measurement, const char *candidate);
/* Whether a candidate's capacity, if it has one, reaches the point. */
bool measurements_can_run(const struct measurements *known, const char *candidate,
                          struct span_point point);
double measurements_now_s(const struct measurements *known);
void measurements_remark(struct measurements *known, const char *format, ...) PRINTF_LIKE(2, 3);
void measurements_free(struct measurements *known);

#endif
