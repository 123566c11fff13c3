/* Verdicts between two runs of the same problems. Thresholds are shares: 0.03 is 3%. */
#ifndef KERNRANK_RESULTS_COMPARE_H
#define KERNRANK_RESULTS_COMPARE_H

#include "results/board.h"

#define COMPARE_THRESHOLD 0.03
/* A change of less than this is never one: small kernels move by so much between processes. */
#define COMPARE_ALLOWANCE_US 0.25

enum compare_verdict {
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_SLOWER,
    VERDICT_BROKEN,  /* it had a winner, and now no candidate is verified */
    VERDICT_ADDED,   /* only the new side has a time */
    VERDICT_MISSING, /* only the old side has one; the new did not finish it, or only checked it */
    VERDICT_UNTIMED, /* neither has */
    COMPARE_VERDICT_COUNT
};
extern const struct choice verdict_choices[];

/* One problem on both sides. Points into the boards; any of the four may be NULL, but not both
 * rankings. */
struct pairing {
    const struct ranking *before, *after;
    const struct row *before_row, *after_row;
    enum compare_verdict verdict;
    double speedup; /* the old time over the new; NAN without both */
};
struct pairings VEC_OF(struct pairing);

/* The row that stands for a finished ranking: its winner, or the fastest of a time-only run. */
const struct row *ranking_best(const struct ranking *ranking);
/* Same, faster or slower: a change must pass the threshold, the allowance and the spreads. */
enum compare_verdict compare_estimates(struct estimate before, struct estimate after,
                                       double threshold);
enum compare_verdict compare_rows(const struct row *before, const struct row *after,
                                  double threshold);
struct pairing compare_rankings(const struct ranking *before, const struct ranking *after,
                                double threshold);
/* Appends a pairing for each new ranking, then for the problems that only the old board has.
 * Where the old board holds a problem more than once, the same conditions are preferred. */
void compare_boards(const struct board *before, const struct board *after, double threshold,
                    struct pairings *out);
bool verdict_is_regression(enum compare_verdict verdict);

/* Sums over pairings; all zeros is an empty one. */
struct compare_total {
    size_t verdicts[COMPARE_VERDICT_COUNT];
    double before_us, after_us; /* of the problems timed on both sides, weighted by the new count */
};
void compare_total_add(struct compare_total *total, const struct pairing *pairing);

/* These append sentences that the list does not hold yet. Warnings are the reasons why times
 * cannot be set side by side: device, timer, cache mode. Changes are what may explain a verdict:
 * "driver 570.1 -> 580.2". */
void compare_warnings(const struct conditions *before, const struct conditions *after,
                      struct strings *warnings);
void compare_changes(const struct conditions *before, const struct conditions *after,
                     struct strings *changes);

#endif
