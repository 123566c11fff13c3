#include "engine/ranges/inversions.h"

#include "base/integer.h"

enum { LEADERS = 3 };
#define LEAST_GAIN 0.02 /* less may be the noise of short races */

/* It has to beat `own_us`. A cell without contenders gains all its time from any candidate. */
static void consider(const struct span_cell *cell, double own_us, const char *candidate,
                     double time_us, const struct measurements *known, struct inversion *best) {
    double gain = cell->contenders.count ? 1 - time_us / own_us : 1;
    if (candidate && gain > LEAST_GAIN && time_us < best->time_us &&
        !strings_contain(&cell->contenders, candidate) &&
        !strings_contain(&cell->kept, candidate) && !strings_contain(&known->banned, candidate))
        *best = (struct inversion){candidate, time_us, gain};
}

static void consider_leaders(const struct span_cell *cell, const struct rows *rows,
                             const struct measurements *known, struct inversion *best) {
    for (size_t i = 0; i < LESSER(rows->count, LEADERS); i++)
        consider(cell, fmax(cell->chosen_us, cell->top_us), rows->items[i].candidate,
                 rows->items[i].time_us, known, best);
}

struct inversion inversion_of(const struct span_cell *cell, const struct span_cells *cells,
                              const struct measurements *known) {
    struct inversion best = {.time_us = HUGE_VAL};
    for (const struct span_cell *other = cells->items; other < cells->items + cells->count; other++)
        if (point_is_below(cell->range.high, other->range.high))
            consider(cell, cell->chosen_us, other->choice, other->chosen_us, known, &best);
    for (size_t i = 0; i < known->compiling.count; i++) {
        const struct measurement *site = known->compiling.items[i];
        if (!point_is_below(cell->range.high, site->point))
            continue;
        consider_leaders(cell, &site->choices, known, &best);
        consider_leaders(cell, &site->compiled, known, &best);
    }
    return best;
}
