/* One candidate for a whole span, whose results are the same bits at every size. Private to this
 * folder. */
#ifndef KERNRANK_ENGINE_RANGES_PINNED_H
#define KERNRANK_ENGINE_RANGES_PINNED_H

#include "engine/ranges/importance.h"
#include "engine/ranges/measurements.h"

/* `pin` is a candidate or "best". If none holds across the span, the table's one entry keeps the
 * default, and the remark says why. */
void pinned_rank(const char *pin, const struct importance *importance, double budget_s,
                 uint64_t seed, struct measurements *known, struct range_table *table);

#endif
