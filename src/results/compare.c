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

const struct choice replay_verdict_choices[] = {
    {"holding", REPLAY_HOLDING, NULL, "as good as when it was saved"},
    {"improved", REPLAY_IMPROVED, NULL, "clearly faster than when it was saved"},
    {"regressed", REPLAY_REGRESSED, NULL, "clearly slower, or overtaken by the default"},
    {"no longer valid", REPLAY_INVALID, NULL, "does not run, or gives a wrong answer"},
    {"unjudged", REPLAY_UNJUDGED, NULL, "still runs, but today's default does not"},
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

static struct estimate estimate_of(const struct row *row) {
    return (struct estimate){row->time_us, row->spread_us, row->sample_count};
}

static enum verdict judge(struct estimate before, struct estimate after, double threshold) {
    double least = fmax(estimates_margin(before, after),
                        fmax(threshold * fmin(before.median, after.median), COMPARE_ALLOWANCE_US));
    if (fabs(after.median - before.median) <= least)
        return VERDICT_SAME;
    return after.median < before.median ? VERDICT_FASTER : VERDICT_SLOWER;
}

enum verdict compare_rows(const struct row *before, const struct row *after, double threshold) {
    return judge(estimate_of(before), estimate_of(after), threshold);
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

bool verdict_is_regression(enum verdict verdict) {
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
    char *text = xasprintf("%s %s -> %s", what, *before ? before : "none", *after ? after : "none");
    if (!strings_contain(list, text))
        strings_add(list, text);
    free(text);
}

static const char *cache_name(const struct conditions *conditions) {
    return conditions->settings.cache == CACHE_WARM ? "warm" : "cold";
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

static bool times_are_comparable(const struct ranking *a, const struct ranking *b) {
    struct strings warnings = {0};
    compare_warnings(a->conditions, b->conditions, &warnings);
    bool comparable = !warnings.count;
    strings_free(&warnings);
    return comparable;
}

/* The candidate's own row, or the one of its provider that it was folded into. */
static const struct row *find_entrant(const struct ranking *ranking, const char *candidate) {
    const struct row *found = ranking_find(ranking, candidate);
    const char *config = strchr(candidate, ':');
    for (size_t i = 0; !found && config && i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (row->folded && !strncmp(row->candidate, candidate, (size_t)(config - candidate) + 1) &&
            text_list_has(row->folded, config + 1))
            found = row;
    }
    return found;
}

/* Whether today's race could time the saved winner; if not, says why. */
static bool still_runs(const struct ranking *today, struct replay *replay) {
    const struct row *row = replay->row;
    if (row && row_is_timed(row) &&
        (row->status == STATUS_OK || today->conditions->settings.mode == MODE_TIME))
        return true;
    if (row)
        TEXT_FORMAT(replay->reason, "%s: %s", choice_name(status_choices, row->status),
                    row->reason ? row->reason : "it has no time");
    else
        TEXT_COPY(replay->reason,
                  today->summary.reason ? today->summary.reason : "no provider offers it today");
    return false;
}

/* Today's time against what the saved one would be had it moved as the default did. */
static enum verdict judge_lead(const struct row *was, const struct row *old_default,
                               const struct row *row, const struct row *new_default,
                               double threshold) {
    if (!old_default || !new_default)
        return VERDICT_SAME;
    double expected = was->time_us * new_default->time_us / old_default->time_us;
    double noise = hypot(estimate_error(estimate_of(was)) / was->time_us,
                         hypot(estimate_error(estimate_of(old_default)) / old_default->time_us,
                               estimate_error(estimate_of(new_default)) / new_default->time_us));
    return judge((struct estimate){expected, noise * expected, 1}, estimate_of(row), threshold);
}

/* A default that had a time when the results were saved, and that is wrong, crashes or fails now.
 */
static const struct row *broken_default(const struct ranking *saved, const struct ranking *today) {
    for (size_t i = 0; i < today->rows.count; i++) {
        const struct row *row = today->rows.items[i], *was = ranking_find(saved, row->candidate);
        if (row->status >= STATUS_WRONG && row->status <= STATUS_FAILED && was && was->baseline &&
            row_is_timed(was))
            return row;
    }
    return NULL;
}

struct replay replay_judge(const struct ranking *saved, const struct ranking *today,
                           double threshold) {
    const struct row *was = ranking_best(saved), *baseline = ranking_baseline(today);
    struct replay replay = {REPLAY_INVALID, find_entrant(today, was->candidate)};
    if (!still_runs(today, &replay))
        return replay;

    const struct row *row = replay.row;
    enum verdict change = judge_lead(was, ranking_baseline(saved), row, baseline, threshold);
    bool comparable = times_are_comparable(saved, today);
    if (comparable && compare_rows(was, row, threshold) != change)
        change = VERDICT_SAME;
    if (comparable && change == VERDICT_SAME)
        change = compare_rows(was, row, threshold + REPLAY_DRIFT);
    replay.overtaken = baseline && compare_rows(baseline, row, threshold) == VERDICT_SLOWER;
    replay.verdict = replay.overtaken || change == VERDICT_SLOWER ? REPLAY_REGRESSED
                     : change == VERDICT_FASTER                   ? REPLAY_IMPROVED
                                                                  : REPLAY_HOLDING;
    const struct row *broken = broken_default(saved, today);
    if (broken && replay.verdict != REPLAY_REGRESSED) {
        replay.verdict = REPLAY_UNJUDGED;
        TEXT_FORMAT(replay.reason, "today's default %s has no time (%s%s%s)", broken->candidate,
                    choice_name(status_choices, broken->status), broken->reason ? ": " : "",
                    broken->reason ? broken->reason : "");
        return replay;
    }
    if (replay.overtaken)
        TEXT_FORMAT(replay.reason, "today's default has overtaken it: %s is %.2fx faster",
                    baseline->candidate, row->time_us / baseline->time_us);
    else if (change != VERDICT_SAME && comparable)
        TEXT_FORMAT(replay.reason, "takes %.2fx the saved time", row->time_us / was->time_us);
    else if (change != VERDICT_SAME)
        TEXT_FORMAT(replay.reason, "its speed-up over the default went from %.2fx to %.2fx",
                    was->speedup, row->speedup);
    return replay;
}

bool replay_is_stale(enum replay_verdict verdict) {
    return verdict == REPLAY_REGRESSED || verdict == REPLAY_INVALID;
}
