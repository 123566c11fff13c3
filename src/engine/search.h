/* The search: asks providers for configurations in batches, tries each once and keeps the fastest.
 * Providers that are in contention get most of the time. */
#ifndef KERNRANK_ENGINE_SEARCH_H
#define KERNRANK_ENGINE_SEARCH_H

#include "engine/problem_run.h"

struct trial {
    struct provider_search *search;
    char *config;
    bool baseline, is_required;
};
struct trials VEC_OF(struct trial);

/* The baselines and the candidates that the task names. They start to compile at once. */
struct trials search_opening(struct problem_run *run);
/* Tries a batch and frees it. Past `until_s` only required trials are still tried. */
void search_try(struct problem_run *run, struct trials *trials, double until_s);
/* After the opening of a span's task. Ends the search of a library that picks its own kernel at
 * each call, which no table can use, and returns the share of the budget that is worth spending. */
double search_narrow_for_span(const struct problem_run *run);
/* Further batches, until the providers run dry or only the last race's time is left before `end_s`.
 */
void search_onward(struct problem_run *run, double end_s);

#endif
