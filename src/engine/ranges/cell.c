#include "engine/ranges/cell.h"

#include "base/integer.h"

enum { ROUND_SIZE = 16, NEAR_SIZES = 8 };
#define MOST_LOSS 0.03 /* against the default, at any size of a range that a candidate serves */
#define NOISE 0.01     /* of a short race */
#define FAR_BEHIND 1.1
/* A choice that is slower at one size than the default is at another may lose between them. It then
 * has to gain this much, and the cell is worth dividing by as much. */
#define RISK 0.03
/* Some kernels fall into a slower mode at random while their last tile is partly empty. One that is
 * this much slower at a size than at a larger one nearby is taken to do so around there. */
#define SLOW_MODE 1.1
#define NEAR 1.025
#define SLOW_MODE_SHARE 0.3 /* of its calls */
#define SLOPE_WORTH 0.25    /* of the spread of the best times, since a step may lie anywhere */

bool cell_is_near(const struct span_cell *cell, struct span_point point) {
    struct range around = cell->range;
    for (int key = 0; key < SPAN_KEYS; key++) {
        int64_t reach = (int64_t)((NEAR - 1) * (double)around.high.at[key]);
        reach = around.high.at[key] > 8 * NEAR_SIZES ? GREATER(reach, NEAR_SIZES) : reach;
        around.low.at[key] -= reach;
        around.high.at[key] += reach;
    }
    return range_holds(around, point);
}

struct span_cell cell_new(struct range range, double share, struct strings contenders,
                          const char *kept, uint64_t seed, const struct measurements *known) {
    struct span_cell cell = {range, share, contenders};
    SCOPED_VEC(points) wanted = points_to_verify(known->span, range, seed);
    size_t inside = 0;
    if (kept)
        strings_add(&cell.kept, kept);
    points_add_new(&cell.points, range.high);
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        cell.was_searched |= at->is_search && cell_is_near(&cell, at->point) &&
                             alignment_of(at->point.at[0], ROUND_SIZE) < ROUND_SIZE;
        if (at->is_search || !range_holds(range, at->point))
            continue;
        VEC_PUSH(&cell.races, at);
        points_add_new(&cell.points, at->point);
        inside += !points_equal(at->point, range.high) && !points_equal(at->point, range.low);
    }
    /* The first is a random size inside, for which an earlier race may stand. */
    for (size_t i = inside && wanted.count > 1; i < wanted.count; i++)
        points_add_new(&cell.points, wanted.items[i]);
    points_add_new(&cell.points, range.low); /* which is the first if there is no inside */
    cell_review(&cell, known);
    return cell;
}

/* A time beside the default's in the same race; NAN where there was none. */
struct result {
    double time_us, default_us;
};

static struct result result_at(const struct span_cell *cell, struct span_point point,
                               const char *candidate) {
    for (size_t i = 0; i < cell->races.count; i++) {
        const struct measurement *race = cell->races.items[i];
        if (!points_equal(race->point, point))
            continue;
        const struct row *row = candidate ? measurement_find(race, candidate) : NULL;
        if (row || !candidate)
            return (struct result){row ? row->time_us : race->default_us, race->default_us};
    }
    return (struct result){(double)NAN, (double)NAN};
}

static double best_at(const struct span_cell *cell, struct span_point point) {
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < cell->contenders.count; i++)
        best_us = fmin(best_us, result_at(cell, point, cell->contenders.items[i]).time_us);
    return best_us;
}

static bool has_failed(const struct span_cell *cell, const char *candidate,
                       const struct measurements *known) {
    for (size_t i = 0; i < cell->races.count; i++)
        if (strings_contain(&cell->races.items[i]->refused, candidate))
            return true;
    return strings_contain(&known->banned, candidate);
}

/* Only once it has run at both ends, since the best at one may be the worst at the other. */
static bool is_far_behind(const struct span_cell *cell, const char *candidate) {
    for (size_t i = 0; i < cell->points.count; i++)
        if (result_at(cell, cell->points.items[i], candidate).time_us <=
            FAR_BEHIND * best_at(cell, cell->points.items[i]))
            return false;
    return !isnan(result_at(cell, cell->range.low, candidate).time_us +
                  result_at(cell, cell->range.high, candidate).time_us);
}

static void drop(struct span_cell *cell, size_t at) {
    free(cell->contenders.items[at]);
    VEC_REMOVE(&cell->contenders, at);
}

static struct strings missing_at(const struct span_cell *cell, struct span_point point) {
    struct strings missing = {0};
    for (size_t i = 0; i < cell->contenders.count; i++)
        if (isnan(result_at(cell, point, cell->contenders.items[i]).time_us))
            strings_add(&missing, cell->contenders.items[i]);
    return missing;
}

/* How a candidate, or the default, does over all of a cell's points. */
struct overall {
    double total_us, least_us, most_us;
    double worst; /* ratio to the default */
    size_t leads; /* the points at which it is faster than the default by more than noise */
};

static struct overall overall_of(const struct span_cell *cell, const char *candidate) {
    struct overall overall = {.least_us = HUGE_VAL};
    for (size_t i = 0; i < cell->points.count; i++) {
        struct result result = result_at(cell, cell->points.items[i], candidate);
        overall.total_us += result.time_us;
        overall.least_us = fmin(overall.least_us, result.time_us);
        overall.most_us = fmax(overall.most_us, result.time_us);
        overall.worst = fmax(overall.worst, result.time_us / result.default_us);
        overall.leads += result.time_us < (1 - NOISE) * result.default_us;
    }
    return overall;
}

static bool has_unraced_sizes(const struct span_cell *cell) {
    return (double)cell->points.count < range_size(cell->range);
}

static bool is_risky(const struct span_cell *cell, struct overall own, struct overall fallback) {
    return has_unraced_sizes(cell) && own.most_us > (1 + MOST_LOSS) * fallback.least_us;
}

/* Such a choice gains nothing at a typical size, and may have a slower mode that no race met. */
static bool mostly_ties(const struct span_cell *cell, struct overall own) {
    return has_unraced_sizes(cell) && 2 * own.leads <= cell->points.count;
}

/* The longest time of the candidate's slower mode near the cell; 0 if it has shown none. */
static double slow_mode_us(const struct measurement_list *near, const char *candidate) {
    SCOPED_PTR double *times_us = xcalloc(near->count + 1, sizeof *times_us);
    double slowest_us = 0;
    for (size_t i = 0; i < near->count; i++) {
        const struct row *row = measurement_find(near->items[i], candidate);
        times_us[i] = row ? row->time_us : (double)NAN;
    }
    for (size_t i = 0; i < near->count; i++)
        for (size_t j = 0; times_us[i] > slowest_us && j < near->count; j++)
            if (times_us[i] > SLOW_MODE * times_us[j] &&
                point_is_below(near->items[i]->point, near->items[j]->point))
                slowest_us = times_us[i];
    return slowest_us;
}

static struct overall with_slow_mode(const struct span_cell *cell, struct overall own,
                                     double slow_us, struct overall fallback) {
    if (slow_us == 0 || cell->points.count == 1)
        return own;
    own.worst = fmax(own.worst, slow_us / fallback.least_us);
    own.total_us =
        fmax(own.total_us, (double)cell->points.count *
                               (own.least_us + SLOW_MODE_SHARE * (slow_us - own.least_us)));
    return own;
}

/* An earlier contender keeps a tie, so that neighbours tend to agree. */
static struct overall choose(struct span_cell *cell, const struct measurements *known) {
    struct overall fallback = overall_of(cell, NULL), chosen = fallback;
    SCOPED_VEC(measurement_list) near = {0};
    for (size_t i = 0; known->has_library && i < known->all.count; i++)
        if (!known->all.items[i]->is_search && cell_is_near(cell, known->all.items[i]->point))
            VEC_PUSH(&near, known->all.items[i]);
    for (size_t i = 0; i < cell->contenders.count; i++) {
        const char *candidate = cell->contenders.items[i];
        struct overall own = with_slow_mode(cell, overall_of(cell, candidate),
                                            slow_mode_us(&near, candidate), fallback);
        double least_gain = is_risky(cell, own, fallback) || mostly_ties(cell, own) ? RISK : NOISE;
        if (known->has_library &&
            !(own.worst <= 1 + MOST_LOSS && own.total_us < (1 - least_gain) * fallback.total_us))
            continue;
        if (!cell->choice || own.total_us < (1 - NOISE / 2) * chosen.total_us) {
            cell->choice = candidate;
            chosen = own;
        }
    }
    return chosen;
}

static void find_gains(struct span_cell *cell, struct overall chosen, bool has_library) {
    struct overall best = {.least_us = HUGE_VAL};
    for (size_t i = 0; i < cell->points.count; i++) {
        struct span_point point = cell->points.items[i];
        double best_us = fmin(best_at(cell, point), result_at(cell, point, NULL).time_us);
        best.total_us += best_us;
        best.least_us = fmin(best.least_us, best_us);
        best.most_us = fmax(best.most_us, best_us);
        cell->top_us = i ? cell->top_us : best_us;
        if (i <= 1 || best_us > cell->slowest_us) {
            cell->slowest_us = best_us;
            cell->slowest = point;
        }
    }
    if (!has_unraced_sizes(cell) && range_is_in_one_tile(cell->range))
        return;
    bool at_risk = has_library && cell->choice && is_risky(cell, chosen, overall_of(cell, NULL));
    if (range_is_in_one_tile(cell->range))
        cell->refining_gain = !cell->choice ? 0
                              : at_risk     ? RISK
                                            : NOISE / (double)cell->points.count;
    else if (isfinite(chosen.total_us))
        cell->refining_gain = fmax(1 - best.total_us / chosen.total_us - NOISE / 2, 0) +
                              SLOPE_WORTH * (1 - best.least_us / best.most_us) +
                              (at_risk ? RISK : 0);
}

void cell_review(struct span_cell *cell, const struct measurements *known) {
    if (cell->choice)
        strings_add_new(&cell->kept, cell->choice);
    for (size_t i = cell->contenders.count; i-- > 0;)
        if (has_failed(cell, cell->contenders.items[i], known))
            drop(cell, i);
    for (size_t i = cell->contenders.count; i-- > 0;)
        if (is_far_behind(cell, cell->contenders.items[i]) &&
            !strings_contain(&cell->kept, cell->contenders.items[i]))
            drop(cell, i);
    cell->choice = NULL;
    cell->races_due = 0;
    cell->refining_gain = 0;
    cell->chosen_us = cell->top_us = cell->slowest_us = (double)NAN;
    for (size_t i = 0; i < cell->points.count; i++) {
        SCOPED(strings) missing = missing_at(cell, cell->points.items[i]);
        cell->races_due += missing.count > 0;
    }
    if (cell->races_due || !cell->contenders.count)
        return;
    struct overall chosen = choose(cell, known);
    cell->chosen_us = chosen.total_us / (double)cell->points.count;
    find_gains(cell, chosen, known->has_library);
}

/* The ends come first, so that those far behind need not run inside. */
void cell_race(struct span_cell *cell, struct measurements *known) {
    for (size_t i = 0; i <= cell->points.count; i++) {
        struct span_point point = i ? cell->points.items[i - 1] : cell->range.low;
        SCOPED(strings) missing = missing_at(cell, point);
        if (!missing.count)
            continue;
        const struct measurement *race = measure_race(known, point, DEPTH_QUICK, &missing);
        VEC_PUSH(&cell->races, race);
        break;
    }
    cell_review(cell, known);
}

bool cell_refine(struct span_cell *cell, const struct measurements *known) {
    size_t before = cell->points.count;
    struct span_point point = cell->range.low;
    if (!range_is_in_one_tile(cell->range))
        return false;
    /* Going by threes spreads the sizes over a tile of eight. */
    for (int64_t i = 1; cell->points.count == before && i <= 3 * (int64_t)range_size(cell->range);
         i++) {
        int key = (int)(i % known->span->key_count);
        int64_t values = span_count_values(known->span, cell->range, key);
        point.at[key] =
            cell->range.low.at[key] + (values % 3 ? 3 * i : i) % values * known->span->steps[key];
        points_add_new(&cell->points, point);
    }
    cell_review(cell, known);
    cell->refining_gain = cell->points.count == before ? 0 : cell->refining_gain;
    return true;
}

void cell_free(struct span_cell *cell) {
    strings_free(&cell->contenders);
    strings_free(&cell->kept);
    VEC_FREE(&cell->points);
    VEC_FREE(&cell->races);
}
