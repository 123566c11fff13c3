/* Which providers take part in a problem's run, and the candidates that each has kept. */
#ifndef KERNRANK_ENGINE_PROVIDER_SEARCH_H
#define KERNRANK_ENGINE_PROVIDER_SEARCH_H

#include "engine/problem_run.h"

#define NO_SUCH_PROVIDER \
    "no such provider for this problem here; a user's kernel needs its --kernel FILE"

/* Opens a search for each provider that the settings allow and that suits the problem. */
void provider_searches_open(struct problem_run *run);
/* Whether the candidate of that name belongs to such a provider. */
bool provider_searches_offer(const struct problem_run *run, const char *name);
/* Releases them and their candidates. */
void provider_searches_close(struct problem_run *run);
struct provider_search *provider_searches_find(const struct problem_run *run, const char *name);

/* The least time of a provider's candidates, or of all but the floor's; infinite without any. */
double provider_search_best_us(const struct provider_search *search);
double provider_searches_best_us(const struct problem_run *run);
/* Whether even the fastest call so far is long for the budget. */
bool provider_searches_are_slow(const struct problem_run *run);
/* The user named it or has no other use of the ranking, and would rather wait than see nothing. */
bool provider_search_was_asked_for(const struct problem_run *run,
                                   const struct provider_search *search);

/* Every kept candidate that computes an answer, fastest first. Free the list, not its items. */
struct candidate_runs provider_searches_leaders(const struct problem_run *run);
void candidates_sort(struct candidate_runs *candidates);

#endif
