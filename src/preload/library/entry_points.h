/* The GEMMs that the library gives to programs which look for them with dlsym. */
#ifndef KERNRANK_PRELOAD_LIBRARY_ENTRY_POINTS_H
#define KERNRANK_PRELOAD_LIBRARY_ENTRY_POINTS_H

#include "preload/library/blas.h"

/* NULL if the library stands in for no GEMM of that name. */
const struct entry_point *entry_point_named(const char *name);
/* A function that passes calls through to `symbol`, which is the copy's own. It is `symbol` itself
 * if the entry points already stand for another copy, or if they would pass calls to something
 * else, such as a stub that is now looking for the real function. */
void *entry_point_in_place_of(const struct entry_point *entry, const struct blas *copy,
                              void *symbol);

#endif
