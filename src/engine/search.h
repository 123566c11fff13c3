/* The search: asks providers for configurations in batches, and has each batch tried.
 * Providers that are in contention get most of the time. */
#ifndef KERNRANK_ENGINE_SEARCH_H
#define KERNRANK_ENGINE_SEARCH_H

#include "engine/trials.h"

/* The baselines and the candidates that the task names. They start to compile at once. */
struct trials search_opening(struct problem_run *run);
/* After the opening of a span's task. Ends the search of a library that picks its own kernel at
 * each call, which no table can use, and returns the share of the budget that is worth spending. */
double search_narrow_for_span(const struct problem_run *run);
/* Further batches, until the providers run dry or only the last race's time is left before `end_s`.
 */
void search_onward(struct problem_run *run, double end_s);

#endif
