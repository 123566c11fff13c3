#include "results/compare.h"

#include <math.h>

const struct choice verdict_choices[] = {
    {"same", VERDICT_SAME, NULL, "within the threshold or the spread"},
    {"faster", VERDICT_FASTER, NULL, "clearly faster than before"},
    {"slower", VERDICT_SLOWER, NULL, "clearly slower than before"},
    {"broken", VERDICT_BROKEN, NULL, "had a winner, and has none now"},
    {"added", VERDICT_ADDED, NULL, "only the new results have a time"},
    {"missing", VERDICT_MISSING, NULL, "only the old results have a time"},
    {"untimed", VERDICT_UNTIMED, NULL, "neither has a time"},
    {0},
};

const struct row *ranking_best(const struct ranking *ranking) {
    if (!ranking || ranking->summary.outcome != OUTCOME_FINISHED)
        return NULL;
    if (ranking->conditions->settings.mode != MODE_TIME)
        return ranking_winner(ranking);
    /* Timed rows come first, by time; one from the last race beats one from the search. */
    const struct row *best = NULL;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (row_is_timed(row) && (!best || (row->finalist && !best->finalist)))
            best = row;
    }
    return best;
}

enum compare_verdict compare_estimates(struct estimate before, struct estimate after,
                                       double threshold) {
    double least = fmax(estimates_margin(before, after),
                        fmax(threshold * fmin(before.median, after.median), COMPARE_ALLOWANCE_US));
    if (fabs(after.median - before.median) <= least)
        return VERDICT_SAME;
    return after.median < before.median ? VERDICT_FASTER : VERDICT_SLOWER;
}

enum compare_verdict compare_rows(const struct row *before, const struct row *after,
                                  double threshold) {
    return compare_estimates(row_estimate(before), row_estimate(after), threshold);
}

/* Whether the ranking ended with nothing that could have been timed. */
static bool came_to_nothing(const struct ranking *ranking) {
    if (!ranking || ranking->summary.outcome == OUTCOME_OPEN)
        return false;
    return !ranking->rows.count || ranking->conditions->settings.mode != MODE_CHECK ||
           ranking->rows.items[0]->status != STATUS_OK;
}

struct pairing compare_rankings(const struct ranking *before, const struct ranking *after,
                                double threshold) {
    const struct row *old = ranking_best(before), *now = ranking_best(after);
    struct pairing result = {before, after, old, now, VERDICT_UNTIMED, (double)NAN};
    if (old && now) {
        result.verdict = compare_rows(old, now, threshold);
        result.speedup = old->time_us / now->time_us;
    } else if (old) {
        result.verdict = came_to_nothing(after) ? VERDICT_BROKEN : VERDICT_MISSING;
    } else if (now) {
        result.verdict = VERDICT_ADDED;
    }
    return result;
}

void compare_boards(const struct board *before, const struct board *after, double threshold,
                    struct pairings *out) {
    for (size_t i = 0; i < after->rankings.count; i++) {
        const struct ranking *ranking = after->rankings.items[i];
        const struct conditions *conditions = ranking->conditions;
        const struct ranking *old =
            board_find_on(before, ranking->key, &conditions->device, conditions->settings.cache);
        if (!old)
            old = board_find(before, &ranking->problem);
        VEC_PUSH(out, compare_rankings(old, ranking, threshold));
    }
    for (size_t i = 0; i < before->rankings.count; i++)
        if (!board_find(after, &before->rankings.items[i]->problem))
            VEC_PUSH(out, compare_rankings(before->rankings.items[i], NULL, threshold));
}

bool verdict_is_regression(enum compare_verdict verdict) {
    return verdict == VERDICT_SLOWER || verdict == VERDICT_BROKEN;
}

void compare_total_add(struct compare_total *total, const struct pairing *pairing) {
    total->verdicts[pairing->verdict]++;
    if (!pairing->before_row || !pairing->after_row)
        return;
    double count = (double)pairing->after->problem.count;
    total->before_us += count * pairing->before_row->time_us;
    total->after_us += count * pairing->after_row->time_us;
}

static void note_change(struct strings *list, const char *what, const char *before,
                        const char *after) {
    if (strcmp(before, after) == 0)
        return;
    SCOPED_PTR char *text =
        xasprintf("%s %s -> %s", what, *before ? before : "none", *after ? after : "none");
    strings_add_new(list, text);
}

static const char *cache_name(const struct conditions *conditions) {
    return choice_name(cache_modes, conditions->settings.cache);
}

void compare_warnings(const struct conditions *before, const struct conditions *after,
                      struct strings *warnings) {
    note_change(warnings, "the device differs:", before->device.name, after->device.name);
    note_change(warnings, "the timer differs:", before->device.timer, after->device.timer);
    note_change(warnings, "the cache mode differs:", cache_name(before), cache_name(after));
}

void compare_changes(const struct conditions *before, const struct conditions *after,
                     struct strings *changes) {
    note_change(changes, "device", before->device.name, after->device.name);
    note_change(changes, "driver", before->device.driver, after->device.driver);
    note_change(changes, "cuBLAS", before->device.cublas, after->device.cublas);
    note_change(changes, "NVRTC", before->device.nvrtc, after->device.nvrtc);
    note_change(changes, "kernrank", before->program, after->program);
    note_change(changes, "environment", before->environment, after->environment);
}
