#include "engine/ranges/discovery.h"

#include "base/integer.h"

enum {
    FEW_MEMBERS = 8, /* up to this many are each ranked, since they may be all that is called */
    MOST_SEARCHES = 200,
    RACED_IN_A_SEARCH = 80, /* a search takes about as long as a race of so many */
};
/* Of the span's budget. Without a library, only the rankings find anything. */
#define SEARCH_SHARE 0.5
#define RANKINGS_SHARE 0.3
#define SHARE_WITHOUT_LIBRARY 0.8
#define COMPILING_RANKING_S 1.0 /* what a ranking needs to compile a batch or two and race them */
#define NEAR_RANKING 1.2        /* without a library, rankings lie at least this factor apart */
/* The default may dip where nothing hints at it, and even a flat stretch may hide a better kernel.
 */
#define BLIND_GAIN 0.05
#define BLIND_SLOPE 0.02
#define CHANGE_GAIN 0.02 /* expected where the winner changes */
#define FULL_GAIN 0.15   /* from here on, all of a range's slope is worth having */
#define LEAST_EXPECTED_GAIN 1e-5

/* A range whose high end has been searched. */
struct gap {
    struct range range;
    const struct measurement *top;
    double share;
};

struct discovery {
    const struct importance *importance;
    struct measurements *known;
    struct VEC_OF(struct gap) gaps;
    double budget_s, start_s;
    double ranking_s, ranked_s; /* the budget of one, and what they have taken */
};

double discovery_search_s(const struct measurements *known, struct span_point point,
                          double budget_s) {
    return fmax(budget_s / MOST_SEARCHES,
                measurements_race_s(known, point, DEPTH_QUICK, RACED_IN_A_SEARCH));
}

static double left_s(const struct discovery *discovery) {
    double share = discovery->known->has_library ? SEARCH_SHARE : SHARE_WITHOUT_LIBRARY;
    return discovery->start_s + share * discovery->budget_s - measurements_now_s(discovery->known);
}

/* The search of the largest problem below the gap, or NULL. */
static const struct measurement *search_below(const struct gap *gap,
                                              const struct measurements *known) {
    const struct measurement *below = NULL;
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if (point_is_below(at->point, gap->range.low) &&
            (!below || point_volume(at->point) > point_volume(below->point)))
            below = at;
    }
    return below;
}

static double gain_at(const struct measurement *search) {
    return search ? fmax(1 - search->best_us / search->default_us, 0) : 0;
}

static bool have_one_winner(const struct measurement *a, const struct measurement *b) {
    return a && a->choices.count && b->choices.count &&
           !strcmp(a->choices.items->candidate, b->choices.items->candidate);
}

/* The share of the span's time that another search in the gap may save. The best time rises with
 * the sizes, and no faster than they do, so its slope across the gap bounds what is lost. */
static double expected_gain_of(const struct gap *gap, const struct measurements *known) {
    const struct measurement *top = gap->top, *below = search_below(gap, known);
    double fraction = point_volume(gap->range.low) / point_volume(gap->range.high);
    if (points_equal(gap->range.low, gap->range.high))
        return 0;
    if (isnan(top->best_us)) /* such as a problem that is too large; smaller ones may run */
        return fraction < 0.5 ? gap->share / (double)known->all.count : 0;
    double least_us = fmax(fraction * top->best_us, below ? below->best_us : 0);
    double slope = fmax(1 - least_us / top->best_us, 0) + BLIND_SLOPE;
    double gain = BLIND_GAIN + fmax(gain_at(top), gain_at(below)) +
                  (have_one_winner(below, top) ? 0 : CHANGE_GAIN);
    return gap->share * slope * fmin(gain / FULL_GAIN, 1) *
           (range_is_in_one_tile(gap->range) ? 0.1 : 1);
}

static const struct measurement *rank_at(struct discovery *discovery, struct span_point point,
                                         double budget_s) {
    double start_s = measurements_now_s(discovery->known);
    const struct measurement *ranking =
        measure_search(discovery->known, point, DEPTH_RANKING, budget_s);
    discovery->ranked_s += measurements_now_s(discovery->known) - start_s;
    return ranking;
}

/* A kernel serves the sizes below the ranking that compiled it. */
static bool needs_ranking(const struct discovery *discovery, struct span_point point) {
    const struct measurements *known = discovery->known;
    double reach = known->has_library ? 2 * known->span->key_count : NEAR_RANKING;
    for (size_t i = 0; i < known->compiling.count; i++) {
        const struct measurement *at = known->compiling.items[i];
        if (point_is_below(point, at->point) &&
            point_volume(at->point) < reach * point_volume(point))
            return false;
    }
    return !known->has_library || discovery->ranked_s < RANKINGS_SHARE * discovery->budget_s;
}

/* How a gap would be divided. */
struct division {
    struct span_point point;
    bool ranks;
    double cost_s, worth;
};

static struct division division_of(const struct discovery *discovery, const struct gap *gap) {
    const struct measurements *known = discovery->known;
    for (size_t i = 0; i < known->all.count; i++) { /* a search that was made divides for nothing */
        struct span_point at = known->all.items[i]->point, high = gap->range.high;
        if (range_holds(gap->range, at) && (at.at[0] == high.at[0]) != (at.at[1] == high.at[1]))
            return (struct division){at, .worth = HUGE_VAL};
    }
    double expected_gain = expected_gain_of(gap, known);
    if (expected_gain < LEAST_EXPECTED_GAIN)
        return (struct division){0};
    struct division division = {points_divide(known->span, gap->range)};
    double search_s = discovery_search_s(known, division.point, discovery->budget_s);
    division.ranks =
        needs_ranking(discovery, division.point) && discovery->ranking_s < left_s(discovery);
    division.cost_s = fmax(search_s, division.ranks ? discovery->ranking_s : 0);
    if ((division.ranks || known->has_library) && division.cost_s < left_s(discovery))
        division.worth = expected_gain / sqrt(search_s);
    return division;
}

static void add_gap(struct discovery *discovery, struct range range,
                    const struct measurement *top) {
    VEC_PUSH(&discovery->gaps,
             (struct gap){range, top, importance_in(discovery->importance, range)});
}

static bool divide_one(struct discovery *discovery) {
    struct division best = {0};
    size_t place = 0;
    for (size_t i = 0; i < discovery->gaps.count; i++) {
        struct division division = division_of(discovery, &discovery->gaps.items[i]);
        place = division.worth > best.worth ? i : place;
        best = division.worth > best.worth ? division : best;
    }
    if (best.worth == 0 || measurements_must_end(discovery->known))
        return false;
    struct gap gap = discovery->gaps.items[place];
    const struct measurement *top = measurements_search_at(discovery->known, best.point);
    if (!top)
        top = best.ranks ? rank_at(discovery, best.point, best.cost_s)
                         : measure_search(discovery->known, best.point, DEPTH_QUICK, best.cost_s);
    VEC_REMOVE(&discovery->gaps, place);
    add_gap(discovery, (struct range){gap.range.low, best.point}, top);
    add_gap(discovery, range_above(discovery->known->span, gap.range, best.point), gap.top);
    return true;
}

/* There is a ranking for about each doubling of the keys. */
static double budget_of_a_ranking(const struct span *span, double budget_s) {
    double doublings = log2(point_volume(span->range.high) / point_volume(span->range.low));
    return fmax(RANKINGS_SHARE * budget_s / (doublings + 1),
                fmin(COMPILING_RANKING_S, budget_s / 4));
}

struct ranges discover(const struct importance *importance, double budget_s,
                       struct measurements *known) {
    const struct span_members *members = &importance->task->members;
    struct range whole = known->span->range;
    struct discovery discovery = {importance, known, .budget_s = budget_s,
                                  measurements_now_s(known),
                                  budget_of_a_ranking(known->span, budget_s)};
    struct ranges ranges = {0};
    add_gap(&discovery, whole, rank_at(&discovery, whole.high, discovery.ranking_s));
    for (size_t i = members->count; members->count <= FEW_MEMBERS && i-- > 0;)
        if (left_s(&discovery) > discovery.ranking_s && !measurements_must_end(known) &&
            !measurements_search_at(known, members->items[i].point))
            rank_at(&discovery, members->items[i].point, discovery.ranking_s);
    while (divide_one(&discovery))
        continue;
    for (size_t i = 0; i < discovery.gaps.count; i++)
        VEC_PUSH(&ranges, discovery.gaps.items[i].range);
    VEC_FREE(&discovery.gaps);
    return ranges;
}
