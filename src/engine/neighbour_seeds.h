/* In a sweep, candidates that did well at the sizes before seed the search of the next.
 * That gives neighbours the common finalists by which a dispatch table merges them. */
#ifndef KERNRANK_ENGINE_NEIGHBOUR_SEEDS_H
#define KERNRANK_ENGINE_NEIGHBOUR_SEEDS_H

#include "engine/job.h"

enum { MOST_NEIGHBOURS = 128 };

/* One problem's last race. */
struct neighbour {
    struct problem problem;
    struct rows finalists;
    double fastest_us;
};

/* The problems that were ranked last. All zeros is an empty one. */
struct neighbour_seeds {
    struct neighbour latest[MOST_NEIGHBOURS];
    size_t total; /* ever noted */
};

/* Given each row of a problem as it is reported, keeps the verified finalists' names and times. */
void neighbour_seeds_follow(struct rows *finalists, const struct row *row);
/* Takes them over once the problem is done. */
void neighbour_seeds_note(struct neighbour_seeds *neighbours, const struct problem *problem,
                          struct rows *finalists);
/* A few candidates from the problems that differ from this one in a single size: the nearest one's
 * fastest, and those that have stayed near the best for longest. */
struct strings neighbour_seeds_choose(const struct neighbour_seeds *neighbours,
                                      const struct problem *problem);
void neighbour_seeds_free(struct neighbour_seeds *neighbours);

#endif
