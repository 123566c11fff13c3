#include "results/replay.h"

/* How far a whole race may drift, beyond the threshold, with the heat and clocks of one card. */
#define DRIFT 0.10

const struct choice replay_verdict_choices[] = {
    {"holding", REPLAY_HOLDING, NULL, "as good as when it was saved"},
    {"improved", REPLAY_IMPROVED, NULL, "clearly faster than when it was saved"},
    {"regressed", REPLAY_REGRESSED, NULL, "clearly slower, or overtaken by the default"},
    {"no longer valid", REPLAY_INVALID, NULL, "does not run, or gives a wrong answer"},
    {"unjudged", REPLAY_UNJUDGED, NULL, "still runs, but today's default does not"},
    {0},
};

static bool times_are_comparable(const struct ranking *a, const struct ranking *b) {
    SCOPED(strings) warnings = {0};
    compare_warnings(a->conditions, b->conditions, &warnings);
    return !warnings.count;
}

/* The candidate's own row, or the one of its provider that it was folded into. */
static const struct row *find_raced(const struct ranking *ranking, const char *candidate) {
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
        replay->reason = xasprintf("%s: %s", choice_name(status_choices, row->status),
                                   row->reason ? row->reason : "it has no time");
    else
        replay->reason =
            xstrdup(today->summary.reason ? today->summary.reason : "no provider offers it today");
    return false;
}

/* Today's time against what the saved one would be had it moved as the default did. */
static enum compare_verdict judge_lead(const struct row *was, const struct row *old_default,
                                       const struct row *row, const struct row *new_default,
                                       double threshold) {
    if (!old_default || !new_default)
        return VERDICT_SAME;
    double expected = was->time_us * new_default->time_us / old_default->time_us;
    double noise = hypot(estimate_error(row_estimate(was)) / was->time_us,
                         hypot(estimate_error(row_estimate(old_default)) / old_default->time_us,
                               estimate_error(row_estimate(new_default)) / new_default->time_us));
    return compare_estimates((struct estimate){expected, noise * expected, 1}, row_estimate(row),
                             threshold);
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

bool replay_can_judge(const struct ranking *saved, const struct ranking *today) {
    return !today->losers.count || find_raced(today, ranking_best(saved)->candidate);
}

struct replay replay_judge(const struct ranking *saved, const struct ranking *today,
                           double threshold) {
    const struct row *was = ranking_best(saved), *baseline = ranking_baseline(today);
    struct replay replay = {REPLAY_INVALID, find_raced(today, was->candidate)};
    if (!still_runs(today, &replay))
        return replay;

    const struct row *row = replay.row;
    enum compare_verdict change =
        judge_lead(was, ranking_baseline(saved), row, baseline, threshold);
    bool comparable = times_are_comparable(saved, today);
    if (comparable && compare_rows(was, row, threshold) != change)
        change = VERDICT_SAME;
    if (comparable && change == VERDICT_SAME)
        change = compare_rows(was, row, threshold + DRIFT);
    replay.overtaken = baseline && compare_rows(baseline, row, threshold) == VERDICT_SLOWER;
    replay.verdict = replay.overtaken || change == VERDICT_SLOWER ? REPLAY_REGRESSED
                     : change == VERDICT_FASTER                   ? REPLAY_IMPROVED
                                                                  : REPLAY_HOLDING;
    const struct row *broken = broken_default(saved, today);
    if (broken && replay.verdict != REPLAY_REGRESSED) {
        replay.verdict = REPLAY_UNJUDGED;
        replay.reason = xasprintf("today's default %s has no time (%s%s%s)", broken->candidate,
                                  choice_name(status_choices, broken->status),
                                  broken->reason ? ": " : "", broken->reason ? broken->reason : "");
        return replay;
    }
    if (replay.overtaken)
        replay.reason = xasprintf("today's default has overtaken it: %s is %.2fx faster",
                                  baseline->candidate, row->time_us / baseline->time_us);
    else if (change != VERDICT_SAME && comparable)
        replay.reason = xasprintf("takes %.2fx the saved time", row->time_us / was->time_us);
    else if (change != VERDICT_SAME)
        replay.reason = xasprintf("its speed-up over the default went from %.2fx to %.2fx",
                                  was->speedup, row->speedup);
    return replay;
}

static double speedup_at(const struct range_table *table, struct span_point point) {
    const struct range_entry *entry = range_table_look_up(table, point);
    struct range_sample times =
        entry ? range_entry_estimate(entry, point) : (struct range_sample){0};
    return entry && entry->row.candidate ? times.default_us / times.time_us : 1;
}

double replay_table_speedup(const struct range_table *table, const struct range_table *where) {
    double logarithms = 0;
    for (size_t i = 0; i < where->entries.count; i++)
        logarithms += log(speedup_at(table, where->entries.items[i].range.high));
    return exp(logarithms / (double)where->entries.count);
}

struct replay replay_judge_table(const struct range_table *saved, const struct range_table *today,
                                 double threshold) {
    size_t winners = 0, lost = 0;
    for (size_t i = 0; i < saved->entries.count; i++) {
        const struct range_entry *was = &saved->entries.items[i];
        const struct range_entry *is = range_table_look_up(today, was->range.high);
        winners += was->row.candidate != NULL;
        lost += was->row.candidate && !(is && is->row.candidate) &&
                (saved->pinned || speedup_at(saved, was->range.high) > 1 + 2 * threshold);
    }
    double before = replay_table_speedup(saved, saved), now = replay_table_speedup(today, saved);
    if (today->remark && (lost || saved->same_bits != today->same_bits))
        return (struct replay){REPLAY_INVALID, .reason = xstrdup(today->remark)};
    if (lost)
        return (struct replay){
            REPLAY_REGRESSED, .overtaken = true,
            xasprintf("%zu of its %zu winners no longer run or beat the default", lost, winners)};
    if (now <= before * (1 + threshold) && before <= now * (1 + threshold))
        return (struct replay){REPLAY_HOLDING};
    return (struct replay){
        now > before ? REPLAY_IMPROVED : REPLAY_REGRESSED,
        .reason = xasprintf("its speed-up over the default went from %.2fx to %.2fx", before, now)};
}

bool replay_is_stale(enum replay_verdict verdict) {
    return verdict == REPLAY_REGRESSED || verdict == REPLAY_INVALID;
}
