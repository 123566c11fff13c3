#include "engine/neighbour_seeds.h"

#include "base/integer.h"
#include "problem/family.h"

/* Each names one seed: the tolerances that people are likely to merge by, the likeliest twice. */
static const double tolerances[] = {0, 0.03, 0.01, 0.05, 0.10, 0.02, 0.03, 0.05, 0.03};

/* Neighbours along one size, going away from the problem. */
struct nearby {
    struct near_neighbour {
        const struct neighbour *ranked;
        double distance;
    } steps[MOST_NEIGHBOURS];
    size_t count;
};

void neighbour_seeds_follow(struct rows *finalists, const struct row *row) {
    for (size_t i = 0; i < finalists->count; i++) {
        if (strcmp(finalists->items[i].candidate, row->candidate) == 0) {
            row_free(&finalists->items[i]);
            finalists->items[i] = finalists->items[--finalists->count];
        }
    }
    if (row->finalist && row_is_rankable(row))
        VEC_PUSH(finalists, (struct row){xstrdup(row->candidate), .time_us = row->time_us});
}

void neighbour_seeds_note(struct neighbour_seeds *neighbours, const struct problem *problem,
                          struct rows *finalists) {
    if (!finalists->count)
        return;
    struct neighbour *ranked = &neighbours->latest[neighbours->total++ % MOST_NEIGHBOURS];
    rows_free(&ranked->finalists);
    *ranked = (struct neighbour){*problem, *finalists, HUGE_VAL};
    for (size_t i = 0; i < finalists->count; i++)
        ranked->fastest_us = fmin(ranked->fastest_us, finalists->items[i].time_us);
    *finalists = (struct rows){0};
}

/* Of two neighbours at one size the first that is offered stays. */
static void nearby_insert(struct nearby *nearby, struct near_neighbour step) {
    size_t at = 0;
    while (at < nearby->count && nearby->steps[at].distance < step.distance)
        at++;
    if (at < nearby->count && nearby->steps[at].distance == step.distance)
        return;
    memmove(&nearby->steps[at + 1], &nearby->steps[at], (nearby->count++ - at) * sizeof step);
    nearby->steps[at] = step;
}

/* The latest neighbour sets the size and the direction. */
static struct nearby find_nearby(const struct neighbour_seeds *neighbours,
                                 const struct problem *problem) {
    struct nearby nearby = {0};
    struct dimension along = {0};
    double direction = 0;
    for (size_t age = 1; age <= LESSER(neighbours->total, MOST_NEIGHBOURS); age++) {
        const struct neighbour *ranked =
            &neighbours->latest[(neighbours->total - age) % MOST_NEIGHBOURS];
        struct dimension size = family_sole_difference(problem, &ranked->problem);
        double offset =
            dimension_coordinate(size, &ranked->problem) - dimension_coordinate(size, problem);
        if (!along.field) {
            along = size;
            direction = copysign(1, offset);
        }
        if (dimension_equals(size, along) && offset * direction > 0)
            nearby_insert(&nearby, (struct near_neighbour){ranked, fabs(offset)});
    }
    return nearby;
}

/* Against the fastest: 0.03 for 3%. */
static double loss_in(const struct neighbour *ranked, const char *candidate) {
    for (size_t i = 0; i < ranked->finalists.count; i++)
        if (!strcmp(ranked->finalists.items[i].candidate, candidate))
            return ranked->finalists.items[i].time_us / ranked->fastest_us - 1;
    return HUGE_VAL;
}

/* For how many sizes the candidate has stayed within the tolerance, less a fraction for its loss.
 */
static double streak_of(const struct nearby *nearby, const char *candidate, double tolerance) {
    double total = 0;
    size_t length = 0;
    for (; length < nearby->count; length++) {
        double loss = loss_in(nearby->steps[length].ranked, candidate);
        if (loss > tolerance)
            break;
        total += loss;
    }
    return length ? (double)length - total / (double)length : 0;
}

struct strings neighbour_seeds_choose(const struct neighbour_seeds *neighbours,
                                      const struct problem *problem) {
    struct strings seeds = {0};
    struct nearby nearby = find_nearby(neighbours, problem);
    for (size_t i = 0; nearby.count && i < COUNT_OF(tolerances); i++) {
        const struct neighbour *nearest = nearby.steps[0].ranked;
        const char *chosen = NULL;
        double longest = 0;
        for (size_t j = 0; j < nearest->finalists.count; j++) {
            const char *candidate = nearest->finalists.items[j].candidate;
            double streak = streak_of(&nearby, candidate, tolerances[i]);
            if (streak > longest && !strings_contain(&seeds, candidate)) {
                chosen = candidate;
                longest = streak;
            }
        }
        if (chosen)
            strings_add(&seeds, chosen);
    }
    return seeds;
}

void neighbour_seeds_free(struct neighbour_seeds *neighbours) {
    for (size_t i = 0; i < MOST_NEIGHBOURS; i++)
        rows_free(&neighbours->latest[i].finalists);
    *neighbours = (struct neighbour_seeds){0};
}
