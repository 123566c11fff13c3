#include "ui/comparisons.h"

const struct shelf *comparisons_saved(const struct state *state) {
    return state->reference.paths.count ? &state->reference : &state->opened;
}

static int by_concern(const void *left, const void *right) {
    const struct judgement *a = left, *b = right;
    double x = isnan(a->pairing.speedup) ? 0 : a->pairing.speedup;
    double y = isnan(b->pairing.speedup) ? 0 : b->pairing.speedup;
    if (a->regression != b->regression)
        return a->regression ? -1 : 1;
    if (x < y || x > y)
        return x < y ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static struct judgement judge(const struct ranking *saved, const struct ranking *now,
                              bool replaying) {
    struct judgement row = {.pairing = compare_rankings(saved, now, COMPARE_THRESHOLD)};
    struct pairing *pairing = &row.pairing;
    row.verdict = choice_name(verdict_choices, (int)pairing->verdict);
    row.regression = verdict_is_regression(pairing->verdict);
    if (!replaying || !pairing->before_row)
        return row;
    struct replay replay = replay_judge(saved, now, COMPARE_THRESHOLD);
    row.verdict = choice_name(replay_verdict_choices, (int)replay.verdict);
    row.regression = replay_is_stale(replay.verdict);
    pairing->after_row = replay.row && row_is_timed(replay.row) ? replay.row : NULL;
    pairing->speedup =
        pairing->after_row ? pairing->before_row->time_us / replay.row->time_us : (double)NAN;
    return row;
}

void comparisons_sync(struct state *state) {
    struct comparisons *all = &state->comparisons;
    const struct shelf *shelf = comparisons_saved(state);
    state_refresh_standings(state);
    if (all->stamp != state_stamp(state)) {
        all->stamp = state_stamp(state);
        all->rows.count = all->regressions = all->waiting = 0;
        all->total = (struct compare_total){0};
        for (size_t i = 0; i < state->sheet.entries.count; i++) {
            struct entry *entry = state->sheet.entries.items[i];
            const struct ranking *now = entry->standing.ranking;
            const struct ranking *saved =
                shelf == &state->opened && entry->opened
                    ? entry->opened
                    : shelf_find(shelf, entry_key(entry), &state->sheet.settings);
            bool ready = now && now != saved && now->summary.outcome != OUTCOME_OPEN;
            all->waiting += saved && !ready;
            if (!saved || !ready)
                continue;
            struct judgement row = judge(saved, now, all->replaying);
            row.entry = i;
            all->regressions += row.regression;
            compare_total_add(&all->total, &row.pairing);
            VEC_PUSH(&all->rows, row);
        }
        if (all->rows.count)
            qsort(all->rows.items, all->rows.count, sizeof *all->rows.items, by_concern);
    }
    all->at = 0;
    for (size_t i = 0; all->following && i < all->rows.count; i++)
        if (all->rows.items[i].entry == state->sheet.current)
            all->at = i;
    if (all->rows.count && !state->form.focused)
        state_select(state, all->rows.items[all->at].entry);
}
