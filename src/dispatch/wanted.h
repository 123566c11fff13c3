/* Finds the measurements that a dispatch table lacks, for `dispatch --measure`. */
#ifndef KERNRANK_DISPATCH_WANTED_H
#define KERNRANK_DISPATCH_WANTED_H

#include "dispatch/table.h"

struct wanted VEC_OF(struct strings);

/* For each point of a solved table, the candidates that should still be raced there: those that the
 * pins need, and the choices of the points around it. */
struct wanted dispatch_wanted(const struct dispatch_table *table,
                              const struct dispatch_options *options);
void wanted_free(struct wanted *wanted);
/* How many entries end where their candidate was not raced at the next point or the next entry's
 * was not raced at their last. */
size_t dispatch_open_borders(const struct dispatch_table *table);

#endif
