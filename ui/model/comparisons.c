#include "ui/model/comparisons.h"

#include "base/integer.h"

const struct ranking_store *comparisons_saved(const struct state *state) {
    return state->reference.paths.count ? &state->reference : &state->opened;
}

static int by_concern(const void *left, const void *right) {
    const struct compared_entry *a = *(const struct compared_entry *const *)left,
                                *b = *(const struct compared_entry *const *)right;
    double x = isnan(a->pairing.speedup) ? 0 : a->pairing.speedup;
    double y = isnan(b->pairing.speedup) ? 0 : b->pairing.speedup;
    if (a->regression != b->regression)
        return a->regression ? -1 : 1;
    return x != y ? ORDER_OF(x, y) : ORDER_OF(a->entry, b->entry);
}

static struct compared_entry judge(const struct ranking *saved, const struct ranking *now,
                                   bool replaying) {
    struct compared_entry row = {.pairing = compare_rankings(saved, now, COMPARE_THRESHOLD)};
    struct pairing *pairing = &row.pairing;
    row.verdict = choice_name(verdict_choices, (int)pairing->verdict);
    row.regression = verdict_is_regression(pairing->verdict);
    if (!replaying || !pairing->before_row)
        return row;
    if (!replay_can_judge(saved, now)) /* it waits for its own replay */
        return (struct compared_entry){.pairing.before = saved};
    struct replay replay = replay_judge(saved, now, COMPARE_THRESHOLD);
    free(replay.reason);
    row.verdict = choice_name(replay_verdict_choices, (int)replay.verdict);
    row.regression = replay_is_stale(replay.verdict);
    pairing->after_row = replay.row && row_is_timed(replay.row) ? replay.row : NULL;
    pairing->speedup =
        pairing->after_row ? pairing->before_row->time_us / replay.row->time_us : (double)NAN;
    return row;
}

/* A saved ranking that has been given counters here keeps its date and its times. */
static bool is_same_run(const struct state *state, const struct ranking *saved,
                        const struct ranking *now) {
    const struct conditions *a = saved->conditions, *b = now->conditions;
    return saved == now || (!state_is_saved(state, now) && *a->date && !strcmp(a->date, b->date) &&
                            a->date_ns == b->date_ns);
}

static struct compared_entry judge_entry(const struct state *state, size_t number) {
    const struct ranking_store *store = comparisons_saved(state);
    struct entry *entry = state->document.entries.items[number];
    const struct ranking *now = entry->standing.ranking;
    const struct ranking *saved =
        store == &state->opened
            ? state_saved_ranking(state, entry)
            : ranking_store_find(store, entry_key(entry), &state->document.settings);
    struct compared_entry judgement = {.pairing.before = saved};
    if (saved && now && !is_same_run(state, saved, now) && now->summary.outcome != OUTCOME_OPEN)
        judgement = judge(saved, now, state->comparisons.replaying);
    judgement.entry = number;
    judgement.now = now;
    judgement.revision = entry->standing.revision;
    return judgement;
}

static void list_judgements(struct state *state) {
    struct comparisons *all = &state->comparisons;
    uint64_t era = 2 * (state->document.revision + state->epoch) + all->replaying;
    if (all->era != era)
        all->by_entry.count = 0;
    all->era = era;
    for (size_t i = all->by_entry.count; i < state->document.entries.count; i++)
        VEC_PUSH(&all->by_entry, judge_entry(state, i));
    all->rows.count = all->regressions = all->waiting = 0;
    all->total = (struct compare_total){0};
    for (size_t i = 0; i < all->by_entry.count; i++) {
        const struct standing *standing = &state->document.entries.items[i]->standing;
        struct compared_entry *judgement = &all->by_entry.items[i];
        if (judgement->now != standing->ranking || judgement->revision != standing->revision)
            *judgement = judge_entry(state, i);
        all->waiting += judgement->pairing.before && !judgement->verdict;
        if (!judgement->verdict)
            continue;
        all->regressions += judgement->regression;
        compare_total_add(&all->total, &judgement->pairing);
        VEC_PUSH(&all->rows, judgement);
    }
    VEC_SORT(&all->rows, by_concern);
}

void comparisons_sync(struct state *state) {
    struct comparisons *all = &state->comparisons;
    state_refresh_standings(state);
    if (all->stamp != state_stamp(state))
        list_judgements(state);
    all->stamp = state_stamp(state);
    all->at = 0;
    for (size_t i = 0; all->following && i < all->rows.count; i++)
        if (all->rows.items[i]->entry == state->document.current)
            all->at = i;
    if (all->rows.count && !state->form.focused)
        state_select(state, all->rows.items[all->at]->entry);
}
