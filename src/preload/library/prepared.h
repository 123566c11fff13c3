/* What a process loads for a winner at its first call, and keeps. */
#ifndef KERNRANK_PRELOAD_LIBRARY_PREPARED_H
#define KERNRANK_PRELOAD_LIBRARY_PREPARED_H

#include "preload/library/call.h"
#include "preload/library/scratch.h"

struct prepared {
    atomic_uint_least64_t tried, failed; /* a bit for each device */
    bool loaded;
    struct runtime_recipe recipe;
    const void *kernels[RUNTIME_MAX_KERNELS];
};

/* Of call->winner; NULL if that cannot run on the site's device. */
struct prepared *prepared_get(const struct call *call, const struct launch_site *site);

#endif
