#include "engine/ranges/ranges.h"

#include "base/integer.h"
#include "engine/ranges/cells.h"
#include "engine/ranges/importance.h"
#include "engine/ranges/pinned.h"

enum {
    FEW_MEMBERS = 8, /* up to this many are each ranked, since they may be all that is called */
    QUICK_SEARCHES = 250,   /* that would fill the budget */
    CHECKS_IN_A_SEARCH = 4, /* the least that is worth giving one */
};
/* Of the budget. A library's kernels can also be found by quick searches, and others cannot. */
#define RANKINGS_SHARE 0.4
#define RANKINGS_SHARE_WITHOUT_LIBRARY 0.85
#define COMPILING_RANKING_S 1.0 /* what a ranking needs to compile a batch or two and race them */
#define LEAST_PROMISE 1e-5

struct planner {
    const struct span_task *task;
    struct measurements known;
    struct importance importance;
    struct span_cells cells;
    uint64_t seed;
    double budget_s, end_s;
    double ranking_s, ranked_s; /* the budget of one, and what they have taken */
};

static double left_s(const struct planner *planner) {
    return planner->end_s - measurements_now_s(&planner->known);
}

static double call_us_in(const struct planner *planner, const struct span_cell *cell,
                         struct span_point point) {
    struct problem here, top;
    struct error ignored;
    if (!span_problem(&planner->task->span, point, &here, &ignored) ||
        !span_problem(&planner->task->span, cell->range.high, &top, &ignored))
        return 0;
    double scale = cell->top->fallback.time_us / problem_rough_us(&top);
    return (isnan(scale) ? 1 : scale) * problem_rough_us(&here);
}

static void add_cell(struct planner *planner, struct range range, const struct measurement *top) {
    struct span_cell cell = {range, top, importance_in(&planner->importance, range),
                             points_to_verify(&planner->task->span, range, planner->seed)};
    VEC_PUSH(&planner->cells, cell);
}

static const struct measurement *rank_at(struct planner *planner, struct span_point point,
                                         double budget_s, const char *incumbent) {
    double start_s = measurements_now_s(&planner->known);
    const struct measurement *ranking =
        measure_search(&planner->known, point, DEPTH_RANKING, budget_s, incumbent);
    planner->ranked_s += measurements_now_s(&planner->known) - start_s;
    return ranking;
}

static bool has_time_to_rank(const struct planner *planner) {
    double share = planner->known.has_library ? RANKINGS_SHARE : RANKINGS_SHARE_WITHOUT_LIBRARY;
    return planner->ranked_s + planner->ranking_s / 2 < share * planner->budget_s;
}

/* Kernels are compiled only in rankings, and serve the sizes below. */
static bool lacks_ranking_above(const struct planner *planner, struct span_point point) {
    double reach = planner->known.has_library ? 2 * planner->task->span.key_count : 1.2;
    for (size_t i = 0; i < planner->known.all.count; i++) {
        const struct measurement *at = planner->known.all.items[i];
        if (at->depth == DEPTH_RANKING && at->point.at[0] >= point.at[0] &&
            at->point.at[1] >= point.at[1] && point_volume(at->point) < reach * point_volume(point))
            return false;
    }
    return true;
}

/* How a cell would be divided. */
struct division {
    struct span_cell *cell;
    struct span_point point;
    bool ranks;
    double cost_s;
};

/* A search that has been made already divides for nothing. */
static const struct measurement *search_inside(const struct planner *planner,
                                               const struct span_cell *cell) {
    for (size_t i = 0; i < planner->known.all.count; i++) {
        const struct measurement *at = planner->known.all.items[i];
        if (at->is_search && range_holds(cell->range, at->point) &&
            (at->point.at[0] == cell->range.high.at[0]) !=
                (at->point.at[1] == cell->range.high.at[1]))
            return at;
    }
    return NULL;
}

static struct division division_of(const struct planner *planner, struct span_cell *cell) {
    const struct measurement *made = search_inside(planner, cell);
    if (made)
        return (struct division){cell, made->point};
    struct division division = {cell, points_divide(&planner->task->span, cell->range)};
    double check_s = measurements_check_s(&planner->known, DEPTH_QUICK,
                                          call_us_in(planner, cell, division.point));
    division.ranks = has_time_to_rank(planner) && lacks_ranking_above(planner, division.point);
    division.cost_s = fmax(division.ranks ? planner->ranking_s : planner->budget_s / QUICK_SEARCHES,
                           CHECKS_IN_A_SEARCH * check_s);
    return division;
}

static void divide(struct planner *planner, struct division division) {
    struct span_cell cell = *division.cell;
    const char *incumbent = cell.choice ? cell.choice->candidate : NULL;
    const struct measurement *top = measurements_search_at(&planner->known, division.point);
    if (!top && division.ranks)
        top = rank_at(planner, division.point, division.cost_s, incumbent);
    else if (!top)
        top = measure_search(&planner->known, division.point, DEPTH_QUICK, division.cost_s,
                             incumbent);
    int key = division.point.at[0] == cell.range.high.at[0];
    struct range upper = cell.range;
    upper.low.at[key] = division.point.at[key] + planner->task->span.steps[key];
    size_t place = (size_t)(division.cell - planner->cells.items);
    VEC_FREE(&cell.to_verify);
    VEC_REMOVE(&planner->cells, place);
    add_cell(planner, (struct range){cell.range.low, division.point}, top);
    add_cell(planner, upper, cell.top);
}

static double verifying_s(const struct planner *planner, const struct span_cell *cell) {
    if (!cell->unverified)
        return 0;
    double call_us = fmax(cell->choice->time_us, cell->top->fallback.time_us);
    return cell->needs_examining * measurements_check_s(&planner->known, DEPTH_EXAMINED, call_us) +
           (cell->unverified - cell->needs_examining) *
               measurements_check_s(&planner->known, DEPTH_QUICK, call_us);
}

/* Divides the cell that promises the most for its cost, if that leaves the time to verify all. */
static bool refine(struct planner *planner) {
    const struct range_host *host = planner->known.host;
    struct division best = {0};
    double room_s = left_s(planner), most = 0;
    for (size_t i = 0; i < planner->cells.count; i++)
        room_s -= verifying_s(planner, &planner->cells.items[i]);
    for (size_t i = 0; i < planner->cells.count; i++) {
        struct span_cell *cell = &planner->cells.items[i];
        double promise = cell_promise(cell, &planner->known);
        if (promise < LEAST_PROMISE)
            continue;
        struct division division = division_of(planner, cell);
        /* A ranking is no dearer for being where it is needed. Its new cell must be verified too.
         */
        double worth = promise / sqrt(division.ranks ? planner->budget_s / QUICK_SEARCHES
                                                     : fmax(division.cost_s, 1e-9));
        if (worth > most &&
            division.cost_s + fmin(division.cost_s, 0.1 * planner->budget_s) < room_s) {
            most = worth;
            best = division;
        }
    }
    if (!best.cell || host->is_wrapping_up(host->context))
        return false;
    divide(planner, best);
    return true;
}

/* Makes the next check of the cell that saves the most for what its checks cost. A table without a
 * library behind it must serve every size, so there the budget gives way. */
static bool verify(struct planner *planner) {
    const struct span_cell *best = NULL;
    double most = 0;
    for (size_t i = 0; i < planner->cells.count; i++) {
        const struct span_cell *cell = &planner->cells.items[i];
        double cost_s = verifying_s(planner, cell);
        if (!cell->unverified || (planner->known.has_library && cost_s > left_s(planner)))
            continue;
        double worth =
            cell->share * (1 - cell->choice->time_us / cell->top->fallback.time_us) / cost_s;
        if (!best || worth > most) {
            most = worth;
            best = cell;
        }
    }
    if (best)
        measure_check(&planner->known, best->next,
                      best->needs_examining ? DEPTH_EXAMINED : DEPTH_QUICK, best->choice->candidate,
                      fmax(best->choice->time_us, best->top->fallback.time_us));
    return best != NULL;
}

static void review(struct planner *planner) {
    for (size_t i = 0; i < planner->cells.count; i++)
        cell_review(&planner->cells.items[i], &planner->known);
}

/* There is a ranking for about each doubling of the keys. */
static double budget_of_a_ranking(const struct span *span, double budget_s) {
    double doublings = log2(point_volume(span->range.high) / point_volume(span->range.low));
    return fmax(RANKINGS_SHARE * budget_s / (doublings + 1),
                fmin(COMPILING_RANKING_S, budget_s / 4));
}

static void begin(struct planner *planner) {
    const struct span_task *task = planner->task;
    struct range whole = task->span.range;
    planner->ranking_s = budget_of_a_ranking(&task->span, planner->budget_s);
    add_cell(planner, whole, rank_at(planner, whole.high, planner->ranking_s, NULL));
    for (size_t i = task->members.count; task->members.count <= FEW_MEMBERS && i-- > 0;)
        if (left_s(planner) > 2 * planner->ranking_s &&
            !planner->known.host->is_wrapping_up(planner->known.host->context) &&
            !measurements_search_at(&planner->known, task->members.items[i].point))
            rank_at(planner, task->members.items[i].point, planner->ranking_s, NULL);
}

static void begin_replay(struct planner *planner, const struct range_entries *entries) {
    planner->end_s = HUGE_VAL;
    for (const struct range_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        double call_us = fmax(range_entry_estimate(entry, entry->range.high).default_us, 0);
        add_cell(planner, entry->range,
                 measure_check(&planner->known, entry->range.high, DEPTH_QUICK,
                               entry->row.candidate, call_us));
    }
}

static void plan(struct planner *planner, struct range_table *table) {
    const struct range_table *replayed = planner->task->replayed;
    size_t unverified = 0;
    if (replayed)
        begin_replay(planner, &replayed->entries);
    else
        begin(planner);
    for (review(planner);
         !planner->known.abandoned && ((!replayed && refine(planner)) || verify(planner));)
        review(planner);
    for (size_t i = 0; i < planner->cells.count; i++) {
        struct span_cell *cell = &planner->cells.items[i];
        unverified += cell->unverified > 0;
        cell->choice = cell->unverified ? NULL : cell->choice;
    }
    if (unverified)
        measurements_remark(&planner->known,
                            "%zu range%s the default, for want of time to verify a winner",
                            unverified, unverified == 1 ? " keeps" : "s keep");
    cells_to_entries(&planner->cells, &planner->known, &table->entries);
}

bool ranges_rank(const struct span_task *task, double budget_s, uint64_t seed,
                 const struct range_host *host, struct range_table *table) {
    double start_s = host->now_s(host->context);
    struct planner planner = {task,     {&task->span, host}, importance_of(task), .seed = seed,
                              budget_s, start_s + budget_s};
    *table = (struct range_table){task->span};
    if (task->pin)
        pinned_rank(task->pin, &planner.importance, budget_s, seed, &planner.known, table);
    else
        plan(&planner, table);
    bool finished = !planner.known.abandoned;
    table->builtin_wrong = planner.known.builtin_wrong;
    table->remark = xstrdup_or_null(planner.known.remark.data);
    table->wall_s = host->now_s(host->context) - start_s;
    if (!finished)
        range_table_free(table);
    cells_free(&planner.cells);
    importance_free(&planner.importance);
    measurements_free(&planner.known);
    return finished;
}
