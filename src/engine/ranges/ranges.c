#include "engine/ranges/ranges.h"

#include "base/integer.h"
#include "engine/ranges/cell.h"
#include "engine/ranges/compiling.h"
#include "engine/ranges/discovery.h"
#include "engine/ranges/inversions.h"
#include "engine/ranges/pinned.h"

enum {
    CONTENDERS = 10,
    FOUND_IN_A_CELL = 3, /* contenders that a search inside it adds */
    RACES_TO_DIVIDE = 4, /* about */
    CELLS_NEAR_A_SEARCH = 3,
    EXAMINED_TOGETHER = 8,
};
#define BLIND_GAIN 0.005         /* of a search where nothing hints at one */
#define LEAST_EXPECTED_GAIN 5e-6 /* of the span's time */
#define COMPILING_WITH_RACES 1.3 /* its time, with the races of what it finds */

struct planner {
    struct measurements known;
    struct importance importance;
    struct span_cells cells;
    struct ranges discovered;
    struct compiling_site next_site;
    struct strmap examined; /* candidates, on the designed inputs */
    uint64_t seed;
    double budget_s, end_s;
};

static double left_s(const struct planner *planner) {
    return planner->end_s - measurements_now_s(&planner->known);
}

static void add_cell(struct planner *planner, struct range range, struct strings contenders,
                     const char *kept) {
    VEC_PUSH(&planner->cells, cell_new(range, importance_in(&planner->importance, range),
                                       contenders, kept, planner->seed, &planner->known));
}

static double race_s(const struct planner *planner, const struct span_cell *cell,
                     enum task_depth depth, size_t candidates) {
    return measurements_race_s(&planner->known, cell->range.high, depth, candidates);
}

static bool awaits_examining(const struct planner *planner, const struct span_cell *cell) {
    return cell->choice && !strmap_get(&planner->examined, cell->choice, NULL);
}

/* Runs the due races of the most important cell that has any. A table without a library behind it
 * must serve every size, so there the budget gives way. */
static bool run_due_races(struct planner *planner, double room_s) {
    struct span_cell *chosen = NULL;
    for (size_t i = 0; i < planner->cells.count; i++) {
        struct span_cell *cell = &planner->cells.items[i];
        if (cell->races_due && (!chosen || cell->share > chosen->share) &&
            (!planner->known.has_library ||
             (double)cell->races_due * race_s(planner, cell, DEPTH_QUICK, cell->contenders.count) <
                 room_s))
            chosen = cell;
    }
    while (chosen && chosen->races_due && !planner->known.abandoned)
        cell_race(chosen, &planner->known);
    return chosen != NULL;
}

/* The lower part may take kernels that do not reach the whole cell's top. */
static void divide(struct planner *planner, const struct span_cell *cell) {
    struct span_cell whole = *cell;
    size_t place = (size_t)(cell - planner->cells.items);
    struct span_point point = points_divide(planner->known.span, whole.range);
    struct strings lower = strings_copy(&whole.contenders);
    measurements_nominate(&planner->known, whole.range.low, point, lower.count + 2, &lower);
    VEC_REMOVE(&planner->cells, place);
    add_cell(planner, (struct range){whole.range.low, point}, lower, whole.choice);
    add_cell(planner, range_above(planner->known.span, whole.range, point),
             strings_copy(&whole.contenders), whole.choice);
    cell_free(&whole);
}

/* What it finds contends in the cells around too. */
static void search_near(struct planner *planner, struct span_point point, double budget_s) {
    const struct rows *found =
        &measure_search(&planner->known, point, DEPTH_QUICK, budget_s)->choices;
    for (struct span_cell *cell = planner->cells.items;
         cell < planner->cells.items + planner->cells.count; cell++) {
        if (!cell_is_near(cell, point))
            continue;
        for (size_t i = 0; i < LESSER(found->count, FOUND_IN_A_CELL); i++)
            if (measurements_can_run(&planner->known, found->items[i].candidate, cell->range.high))
                strings_add_new(&cell->contenders, found->items[i].candidate);
        cell->was_searched = true;
        cell_review(cell, &planner->known);
    }
}

/* A problem that takes longer than a larger one shows that a better kernel may exist. */
static double searching_gain(const struct planner *planner, const struct span_cell *cell) {
    double least_us = cell->slowest_us;
    if (cell->was_searched || !planner->known.has_library || isnan(least_us))
        return 0;
    for (size_t i = 0; i < planner->cells.count; i++)
        if (point_is_below(cell->range.high, planner->cells.items[i].range.high))
            least_us = fmin(least_us, planner->cells.items[i].top_us);
    return 1 - least_us / cell->slowest_us + BLIND_GAIN;
}

/* A step that may improve the table. */
struct refinement {
    enum { MORE_RACES, SEARCH, ADOPTION, COMPILING } kind;
    double worth; /* the share of the span's time that it may save in each second */
    struct span_cell *cell;
    double search_s;
    const char *adopted;
};

/* A step that could use up the room would leave cells without a verified choice. */
static double worth_of(double gain, double cost_s, double room_s) {
    return gain >= LEAST_EXPECTED_GAIN && 2 * cost_s < room_s ? gain / cost_s : 0;
}

static void prefer(struct refinement *best, struct refinement other) {
    if (other.worth > best->worth)
        *best = other;
}

static void weigh_cell(const struct planner *planner, struct span_cell *cell, double room_s,
                       struct refinement *best) {
    bool is_narrow = range_is_in_one_tile(cell->range);
    struct inversion inversion = inversion_of(cell, &planner->cells, &planner->known);
    double refining = cell->share * cell->refining_gain;
    double searching =
        cell->share * searching_gain(planner, cell) * (is_narrow ? CELLS_NEAR_A_SEARCH : 1);
    if (!inversion.candidate && fmax(refining, searching) < LEAST_EXPECTED_GAIN)
        return;
    double one_race_s = race_s(planner, cell, DEPTH_QUICK, cell->contenders.count);
    double races_s = RACES_TO_DIVIDE * one_race_s;
    double search_s = discovery_search_s(&planner->known, cell->slowest, planner->budget_s);
    double refining_worth = worth_of(refining, races_s, room_s) * (is_narrow ? RACES_TO_DIVIDE : 1);
    double searching_worth = worth_of(searching, search_s + CELLS_NEAR_A_SEARCH * races_s, room_s);
    double adopting_worth =
        worth_of(cell->share * inversion.gain, (double)cell->points.count * one_race_s, room_s);
    if (inversion.candidate && !cell->contenders.count && !planner->known.has_library)
        adopting_worth = HUGE_VAL; /* nothing else would serve those sizes */
    prefer(best, (struct refinement){MORE_RACES, refining_worth, cell});
    prefer(best, (struct refinement){SEARCH, searching_worth, cell, search_s});
    prefer(best,
           (struct refinement){ADOPTION, adopting_worth, cell, .adopted = inversion.candidate});
}

static void plan_next_site(struct planner *planner) {
    planner->next_site =
        compiling_best_site(&planner->importance, &planner->discovered, &planner->known);
}

static bool refine(struct planner *planner, double room_s) {
    const struct compiling_site *site = &planner->next_site;
    struct refinement best = {COMPILING,
                              worth_of(site->gain, COMPILING_WITH_RACES * site->cost_s, room_s)};
    for (size_t i = 0; i < planner->cells.count; i++)
        weigh_cell(planner, &planner->cells.items[i], room_s, &best);
    if (best.worth == 0 || measurements_must_end(&planner->known))
        return false;
    switch (best.kind) {
    case MORE_RACES:
        if (!cell_refine(best.cell, &planner->known))
            divide(planner, best.cell);
        break;
    case SEARCH:
        search_near(planner, best.cell->slowest, best.search_s);
        break;
    case ADOPTION:
        strings_add(&best.cell->contenders, best.adopted);
        strings_add(&best.cell->kept, best.adopted);
        cell_review(best.cell, &planner->known);
        break;
    case COMPILING: /* its kernels reach the cells as inversions */
        measure_compiling(&planner->known, site->point);
        plan_next_site(planner);
        break;
    }
    return true;
}

static double examining_s(const struct planner *planner) {
    SCOPED(strmap) counted = {0};
    double total_s = 0, most_s = 0;
    for (size_t i = 0; i < planner->cells.count; i++) {
        const struct span_cell *cell = &planner->cells.items[i];
        if (!awaits_examining(planner, cell) || !strmap_put(&counted, cell->choice, 0))
            continue;
        double all_s = race_s(planner, cell, DEPTH_EXAMINED, EXAMINED_TOGETHER);
        total_s += all_s / EXAMINED_TOGETHER;
        most_s = fmax(most_s, all_s);
    }
    return total_s + most_s;
}

/* Takes the choices of some cells through the designed inputs, at a random size of the lowest,
 * which they can all run. One that cuBLASLt refuses there has its turn at a size of its own cell.
 */
static bool examine_some(struct planner *planner) {
    const struct span_cell *lowest = NULL;
    SCOPED(strings) names = {0};
    for (size_t i = 0; i < planner->cells.count; i++) {
        const struct span_cell *cell = &planner->cells.items[i];
        if (awaits_examining(planner, cell) &&
            (!lowest || point_volume(cell->range.high) < point_volume(lowest->range.high)))
            lowest = cell;
    }
    if (!lowest)
        return false;
    SCOPED_VEC(points) points = points_to_verify(planner->known.span, lowest->range, planner->seed);
    struct span_point point = points.count ? points.items[0] : lowest->range.high;
    strings_add(&names, lowest->choice);
    for (size_t i = 0; i < planner->cells.count && names.count < EXAMINED_TOGETHER; i++) {
        const struct span_cell *cell = &planner->cells.items[i];
        if (awaits_examining(planner, cell) &&
            measurements_can_run(&planner->known, cell->choice, point))
            strings_add_new(&names, cell->choice);
    }
    const struct measurement *race = measure_race(&planner->known, point, DEPTH_EXAMINED, &names);
    for (size_t i = 0; i < race->choices.count; i++)
        strmap_put(&planner->examined, race->choices.items[i].candidate, 0);
    if (!measurement_find(race, names.items[0]))
        strings_add_new(&planner->known.banned, names.items[0]);
    return true;
}

/* A ban, or a race near a cell, can change its choice. */
static void review_all(struct planner *planner) {
    for (size_t i = 0; i < planner->cells.count; i++)
        cell_review(&planner->cells.items[i], &planner->known);
}

static bool adjoins(const struct span *span, struct range lower, struct range upper) {
    for (int key = 0; key < span->key_count; key++)
        if (lower.high.at[key] + span->steps[key] == upper.low.at[key] &&
            lower.low.at[1 - key] == upper.low.at[1 - key] &&
            lower.high.at[1 - key] == upper.high.at[1 - key])
            return true;
    return false;
}

/* Returns whether the cell has joined one above it that has its choice. */
static bool join(struct span_cells *cells, size_t place, const struct span *span) {
    struct span_cell *lower = &cells->items[place];
    for (struct span_cell *upper = cells->items; upper < cells->items + cells->count; upper++) {
        if (!adjoins(span, lower->range, upper->range) || !lower->choice != !upper->choice ||
            (lower->choice && strcmp(lower->choice, upper->choice) != 0))
            continue;
        upper->range.low = lower->range.low;
        cell_free(lower);
        VEC_REMOVE(cells, place);
        return true;
    }
    return false;
}

static int by_low_end(const void *left, const void *right) {
    const struct span_cell *a = left, *b = right;
    return points_order(a->range.low, b->range.low);
}

static void make_entries(struct planner *planner, struct range_entries *entries) {
    struct span_cells *cells = &planner->cells;
    size_t unraced = 0;
    for (size_t i = 0; i < cells->count; i++)
        unraced += cells->items[i].races_due > 0;
    if (unraced)
        measurements_remark(&planner->known,
                            "%zu range%s the default, for want of time to verify a winner", unraced,
                            unraced == 1 ? " keeps" : "s keep");
    VEC_SORT(cells, by_low_end);
    /* With two keys, a cell that has grown may adjoin one that was passed. */
    for (size_t before = 0; before != cells->count;) {
        before = cells->count;
        for (size_t i = 0; i < cells->count;)
            i += !join(cells, i, planner->known.span);
        VEC_SORT(cells, by_low_end);
    }
    for (size_t i = 0; i < cells->count; i++)
        VEC_PUSH(entries, measurements_entry(&planner->known, cells->items[i].range,
                                             cells->items[i].choice));
}

static void add_discovered(struct planner *planner) {
    planner->discovered = discover(&planner->importance, planner->budget_s, &planner->known);
    plan_next_site(planner);
    for (size_t i = 0; i < planner->discovered.count; i++) {
        struct strings contenders = {0};
        struct span_point high = planner->discovered.items[i].high;
        const struct measurement *top = measurements_search_at(&planner->known, high);
        if (!isnan(top->best_us))
            measurements_nominate(&planner->known, high, high, CONTENDERS, &contenders);
        add_cell(planner, planner->discovered.items[i], contenders, NULL);
    }
}

static void add_replayed(struct planner *planner, const struct range_entries *entries) {
    planner->end_s = HUGE_VAL;
    for (const struct range_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        struct strings contenders = {0};
        if (entry->row.candidate)
            strings_add(&contenders, entry->row.candidate);
        else
            measure_race(&planner->known, entry->range.high, DEPTH_QUICK, &contenders);
        add_cell(planner, entry->range, contenders, NULL);
    }
}

static void plan(struct planner *planner, const struct range_table *replayed,
                 struct range_table *table) {
    if (replayed)
        add_replayed(planner, &replayed->entries);
    else
        add_discovered(planner);
    while (!planner->known.abandoned) {
        double room_s = left_s(planner) - examining_s(planner);
        if (run_due_races(planner, room_s) || (!replayed && refine(planner, room_s)))
            continue;
        review_all(planner);
        if (!examine_some(planner))
            break;
        review_all(planner); /* a cell whose choice was banned may need another */
    }
    make_entries(planner, &table->entries);
}

bool ranges_rank(const struct span_task *task, double budget_s, uint64_t seed,
                 const struct range_host *host, struct range_table *table) {
    double start_s = host->now_s(host->context);
    struct planner planner = {
        {&task->span, host}, importance_of(task), .seed = seed, budget_s, start_s + budget_s};
    *table = (struct range_table){task->span};
    if (task->pin)
        pinned_rank(task->pin, &planner.importance, budget_s, seed, &planner.known, table);
    else
        plan(&planner, task->replayed, table);
    bool finished = !planner.known.abandoned;
    table->builtin_wrong = planner.known.builtin_wrong;
    table->remark = xstrdup_or_null(planner.known.remark.data);
    table->wall_s = host->now_s(host->context) - start_s;
    if (!finished)
        range_table_free(table);
    VEC_FREE_WITH(&planner.cells, cell_free);
    VEC_FREE(&planner.discovered);
    strmap_free(&planner.examined);
    importance_free(&planner.importance);
    measurements_free(&planner.known);
    return finished;
}
