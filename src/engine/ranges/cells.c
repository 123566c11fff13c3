#include "engine/ranges/cells.h"

#include "base/integer.h"

enum { CHOICES_TRIED = 2, TILE_STEP = 8, FIRST_TILED_SIZE = 32 };
/* Against the default. A short race cannot tell less than the first, and a candidate that loses
 * more than the second anywhere does not serve the range. */
#define LEAST_GAIN 0.01
#define MOST_LOSS 0.02
/* The default may dip where nothing hints at it, and even a flat stretch may hide a better kernel.
 */
#define BLIND_GAIN 0.03
#define BLIND_SLOPE 0.02
#define CHANGE_GAIN 0.02 /* expected where the winner changes */
#define FULL_GAIN 0.15   /* from here on, all of a cell's slope is worth having */

static bool gains(const struct row *row, const struct measurement *at) {
    return row->time_us < (1 - LEAST_GAIN) * at->fallback.time_us && !rows_tie(row, &at->fallback);
}

static bool holds_within(const struct span_cell *cell, const char *candidate,
                         const struct measurements *known) {
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if (!range_holds(cell->range, at->point))
            continue;
        const struct row *row = measurement_find(at, candidate);
        if (strings_contain(&at->refused, candidate) ||
            (known->has_library && row && row->time_us > (1 + MOST_LOSS) * at->fallback.time_us))
            return false;
    }
    return true;
}

static const struct row *choose(const struct span_cell *cell, const struct measurements *known) {
    int tried = 0;
    for (size_t i = 0; i < cell->top->choices.count; i++) {
        const struct row *row = &cell->top->choices.items[i];
        if (strings_contain(&known->banned, row->candidate) ||
            (known->has_library && (!gains(row, cell->top) || tried++ >= CHOICES_TRIED)))
            continue;
        if (holds_within(cell, row->candidate, known))
            return row;
    }
    return NULL;
}

/* A ranking examines a kernel only at its capacity, which is often a round size. */
static bool was_examined(const struct row *row, const struct measurements *known) {
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if ((at->depth == DEPTH_EXAMINED || (at->depth == DEPTH_RANKING && row_is_direct(row))) &&
            measurement_find(at, row->candidate))
            return true;
    }
    return false;
}

static bool was_verified(struct span_point point, const char *candidate,
                         const struct measurements *known) {
    for (size_t i = 0; i < known->all.count; i++)
        if (points_equal(known->all.items[i]->point, point) &&
            measurement_find(known->all.items[i], candidate))
            return true;
    return false;
}

void cell_review(struct span_cell *cell, const struct measurements *known) {
    cell->choice = choose(cell, known);
    cell->unverified = 0;
    cell->next = cell->to_verify.count ? cell->to_verify.items[0] : cell->range.high;
    cell->needs_examining = cell->choice && !was_examined(cell->choice, known);
    for (size_t i = 0; cell->choice && i < cell->to_verify.count; i++)
        if (!was_verified(cell->to_verify.items[i], cell->choice->candidate, known) &&
            !cell->unverified++)
            cell->next = cell->to_verify.items[i];
    cell->unverified = GREATER(cell->unverified, cell->needs_examining);
}

static bool is_below(struct span_point a, struct span_point b) {
    return a.at[0] <= b.at[0] && a.at[1] <= b.at[1];
}

/* The largest problem below the cell that was searched, or NULL. */
static const struct measurement *search_below(const struct span_cell *cell,
                                              const struct measurements *known) {
    const struct measurement *below = NULL;
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if (at->is_search && is_below(at->point, cell->range.low) &&
            (!below || point_volume(at->point) > point_volume(below->point)))
            below = at;
    }
    return below;
}

/* The most that the default was seen to lose in the cell, or just below it. */
static double gain_nearby(const struct span_cell *cell, const struct measurement *below,
                          const struct measurements *known) {
    double gain = 0;
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if (at == below || range_holds(cell->range, at->point))
            gain = fmax(gain, 1 - at->best_us / at->fallback.time_us);
    }
    return gain;
}

static bool lies_in_one_tile(struct range range) {
    for (int key = 0; key < SPAN_KEYS; key++)
        if (range.low.at[key] < range.high.at[key] &&
            (range.low.at[key] <= FIRST_TILED_SIZE ||
             ceil_div(range.low.at[key], TILE_STEP) < ceil_div(range.high.at[key], TILE_STEP)))
            return false;
    return true;
}

static bool have_one_winner(const struct measurement *a, const struct measurement *b) {
    return a->choices.count && b->choices.count &&
           !strcmp(a->choices.items->candidate, b->choices.items->candidate);
}

double cell_promise(const struct span_cell *cell, const struct measurements *known) {
    const struct measurement *top = cell->top, *below = search_below(cell, known);
    double fraction = point_volume(cell->range.low) / point_volume(cell->range.high);
    if (points_equal(cell->range.low, cell->range.high))
        return 0;
    if (isnan(top->best_us)) /* such as a problem that is too large; smaller ones may run */
        return fraction < 0.5 ? cell->share / (double)known->all.count : 0;
    /* The best time rises with the sizes, and no faster than they do. */
    double least_us = fmax(fraction * top->best_us, below ? below->best_us : 0);
    double slope = fmax(1 - least_us / top->best_us, 0) + BLIND_SLOPE;
    double gain = BLIND_GAIN + gain_nearby(cell, below, known) +
                  (below && have_one_winner(below, top) ? 0 : CHANGE_GAIN);
    double chosen_us = cell->choice ? cell->choice->time_us : top->fallback.time_us;
    double forgone = top->choices.count ? 1 - top->choices.items->time_us / chosen_us : 0;
    return cell->share * (fmax(forgone - LEAST_GAIN, 0) + slope * fmin(gain / FULL_GAIN, 1)) *
           (lies_in_one_tile(cell->range) ? 0.1 : 1);
}

static int by_point(const void *left, const void *right) {
    const struct range_sample *a = left, *b = right;
    return points_order(a->point, b->point);
}

/* Of several races at one point the first counts, which is the longest. */
static void add_sample(struct range_entry *entry, const struct measurement *at, double time_us) {
    for (size_t i = 0; i < entry->samples.count; i++)
        if (points_equal(entry->samples.items[i].point, at->point))
            return;
    VEC_PUSH(&entry->samples, (struct range_sample){at->point, time_us, at->fallback.time_us});
    if (points_equal(at->point, entry->range.high))
        entry->default_host_us = at->fallback.host_us;
}

struct range_entry cells_entry(struct range range, const struct row *row,
                               const struct measurements *known) {
    struct range_entry entry = {range, row ? row_copy(row) : (struct row){0}, (double)NAN};
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        const struct row *there = row ? measurement_find(at, row->candidate) : &at->fallback;
        if (!range_holds(range, at->point) || !there || isnan(there->time_us))
            continue;
        add_sample(&entry, at, there->time_us);
        entry.row.workspace_bytes = GREATER(entry.row.workspace_bytes, there->workspace_bytes);
        entry.row.traits |= there->traits;
        entry.row.error = fmax(entry.row.error, there->error);
    }
    VEC_SORT(&entry.samples, by_point);
    return entry;
}

static bool adjoins(const struct span *span, struct range lower, struct range upper) {
    for (int key = 0; key < span->key_count; key++)
        if (lower.high.at[key] + span->steps[key] == upper.low.at[key] &&
            lower.low.at[1 - key] == upper.low.at[1 - key] &&
            lower.high.at[1 - key] == upper.high.at[1 - key])
            return true;
    return false;
}

static bool join_two(struct span_cells *cells, const struct span *span) {
    for (size_t i = 0; i < cells->count; i++) {
        const struct span_cell *lower = &cells->items[i];
        for (struct span_cell *upper = cells->items; upper < cells->items + cells->count; upper++) {
            if (!adjoins(span, lower->range, upper->range) || !lower->choice != !upper->choice ||
                (lower->choice && strcmp(lower->choice->candidate, upper->choice->candidate) != 0))
                continue;
            upper->range.low = lower->range.low;
            VEC_FREE(&cells->items[i].to_verify);
            VEC_REMOVE(cells, i);
            return true;
        }
    }
    return false;
}

static int by_low_end(const void *left, const void *right) {
    const struct span_cell *a = left, *b = right;
    return points_order(a->range.low, b->range.low);
}

void cells_to_entries(struct span_cells *cells, const struct measurements *known,
                      struct range_entries *entries) {
    while (join_two(cells, known->span))
        continue;
    VEC_SORT(cells, by_low_end);
    for (size_t i = 0; i < cells->count; i++)
        VEC_PUSH(entries, cells_entry(cells->items[i].range, cells->items[i].choice, known));
}

void cells_free(struct span_cells *cells) {
    for (size_t i = 0; i < cells->count; i++)
        VEC_FREE(&cells->items[i].to_verify);
    VEC_FREE(cells);
}
