/* The search: asks providers for configurations in waves, tries each once and keeps the fastest.
 * Providers that are in contention get most of the time. */
#ifndef KERNRANK_ENGINE_SEARCH_H
#define KERNRANK_ENGINE_SEARCH_H

#include "engine/contest.h"

struct pick {
    struct lane *lane;
    char *config;
    bool baseline, pinned;
};
struct wave VEC_OF(struct pick);

/* The baselines and the candidates that the task names. They start to compile at once. */
struct wave search_opening(struct contest *contest);
/* Tries a wave and frees it. Past `until_s` only pinned picks are still tried. */
void search_try(struct contest *contest, struct wave *wave, double until_s);
/* Further waves, until the providers run dry or only the last race's time is left before `end_s`.
 */
void search_onward(struct contest *contest, double end_s);

#endif
