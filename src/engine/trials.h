/* Tries a batch of configurations: prepares, checks and times each once, and keeps the fastest. */
#ifndef KERNRANK_ENGINE_TRIALS_H
#define KERNRANK_ENGINE_TRIALS_H

#include "engine/problem_run.h"

#define USUAL_COMPILING_S 0.4 /* for a batch */
#define LONG_COMPILING_S 0.8

struct trial {
    struct provider_search *search;
    char *config;
    bool baseline, is_required;
};
struct trials VEC_OF(struct trial);

/* Tries a batch and frees it. Past `until_s` only required trials are still tried. */
void trials_try(struct problem_run *run, struct trials *trials, double until_s);

#endif
