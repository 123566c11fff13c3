/* Whether a saved winner still holds in a race of today. */
#ifndef KERNRANK_RESULTS_REPLAY_H
#define KERNRANK_RESULTS_REPLAY_H

#include "results/compare.h"

enum replay_verdict {
    REPLAY_HOLDING,
    REPLAY_IMPROVED,
    REPLAY_REGRESSED,
    REPLAY_INVALID,
    REPLAY_UNJUDGED,
    REPLAY_VERDICT_COUNT
};
extern const struct choice replay_verdict_choices[];

struct replay {
    enum replay_verdict verdict;
    const struct row *row; /* the saved winner in today's race; NULL if it is not there */
    bool overtaken;        /* today's default is clearly faster, which counts as regressed */
    char *reason;          /* for the caller to free; NULL for a plain "holding" */
};

/* Judges the best row of `saved`, which must have one, by `today`: a race of it against the
 * default. A slower time alone counts only past a tenth more; within that, its lead over the
 * default must have shrunk too. On another device, timer or cache mode only the lead counts. */
struct replay replay_judge(const struct ranking *saved, const struct ranking *today,
                           double threshold);
/* The same for a range table and what was left of it when it was verified again. `row` is NULL. */
struct replay replay_judge_table(const struct range_table *saved, const struct range_table *today,
                                 double threshold);
/* The geometric mean over the default, at the high ends of the entries of `where`. */
double replay_table_speedup(const struct range_table *table, const struct range_table *where);
/* False if the saved winner may be among today's packed losers, where that would miss it. */
bool replay_can_judge(const struct ranking *saved, const struct ranking *today);
/* Whether the problem needs tuning again. */
bool replay_is_stale(enum replay_verdict verdict);

#endif
