#include "engine/ranges/compiling.h"

#define BLIND_LEAD 0.04 /* leads are measured at round sizes, where the libraries do best */

/* Of newly compiled kernels over what is known, from the sites around; 0 at one of those. */
static double expected_lead(const struct measurements *known, struct span_point point) {
    double sum = 0, weights = 0;
    for (size_t i = 0; i < known->compiling.count; i++) {
        const struct measurement *at = known->compiling.items[i];
        if (points_equal(at->point, point))
            return 0;
        double weight = pow(points_distance(at->point, point), -2);
        if (at->compiled.count)
            sum += weight * fmax(1 - at->compiled.items->time_us / at->known_us, 0);
        weights += weight;
    }
    return BLIND_LEAD + sum / weights;
}

/* At worst, a kernel takes as long at a smaller size as at its own. */
static double lead_lost(struct span_point site, struct span_point point) {
    return point_is_below(point, site)
               ? points_distance(point_in_tiles(site), point_in_tiles(point))
               : HUGE_VAL;
}

struct compiling_site compiling_best_site(const struct importance *importance,
                                          const struct ranges *ranges,
                                          const struct measurements *known) {
    struct compiling_site best = {.cost_s = 1};
    if (!known->has_library) /* then every search was a ranking already */
        return best;
    SCOPED_PTR double *gains = xcalloc(ranges->count + 1, sizeof *gains);
    for (size_t i = 0; i < ranges->count; i++) {
        struct span_point top = ranges->items[i].high;
        double share = importance_in(importance, ranges->items[i]);
        double lost = expected_lead(known, top);
        for (size_t j = 0; j < known->compiling.count; j++)
            lost = fmin(lost, lead_lost(known->compiling.items[j]->point, top));
        for (size_t j = 0; j < ranges->count; j++)
            gains[j] += share * fmax(lost - lead_lost(ranges->items[j].high, top), 0);
    }
    for (size_t i = 0; i < ranges->count; i++) {
        struct span_point top = ranges->items[i].high;
        double cost_s = measurements_compiling_s(known, top);
        if (gains[i] / cost_s > best.gain / best.cost_s &&
            !isnan(measurements_search_at(known, top)->best_us))
            best = (struct compiling_site){top, cost_s, gains[i]};
    }
    return best;
}
