/* What a job consists of while ranges are on. */
#ifndef KERNRANK_UI_JOBS_SPANS_H
#define KERNRANK_UI_JOBS_SPANS_H

#include "ui/state.h"

/* The spans and lone problems of `count` entries from `first`, which must include the current
 * entry; the one that holds it comes first. Those that are done are left out, unless `done_too`. */
struct span_groups spans_gather(struct state *state, size_t first, size_t count, bool done_too);
/* The span that the plot shows, with the listed problems as its members. */
struct span_groups spans_of_view(const struct state *state);
/* The span that holds the problem among those that the job has yet to finish, or NULL. */
const struct span *spans_pending(const struct state *state, const struct problem *problem);
/* The one that is under way, or NULL. */
const struct span *spans_under_way(const struct state *state);

#endif
