/* How much each part of a span matters. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_IMPORTANCE_H
#define KERNRANK_ENGINE_RANGES_IMPORTANCE_H

#include "engine/job.h"

struct importance {
    const struct span_task *task;
    double *weights; /* each member's share of the time; NULL if no member has a count */
};

struct importance importance_of(const struct span_task *task);
/* From 0 to 1. With counts, sizes near the members that take the most time matter most. Without,
 * two thirds are spread evenly over the sizes and a third over their logarithms. */
double importance_in(const struct importance *importance, struct range range);
void importance_free(struct importance *importance);

#endif
