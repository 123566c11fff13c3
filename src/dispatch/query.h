/* A query as people type it: the values of the keys in order, "4,3", or with names, "m=4,n=3" and
 * "shape=8x64". A name that is no key picks the tables that have that value. */
#ifndef KERNRANK_DISPATCH_QUERY_H
#define KERNRANK_DISPATCH_QUERY_H

#include "dispatch/dispatch.h"

/* A table that a query fits, which is of one kind or the other, and the key to look up in it. */
struct dispatch_fit {
    const struct dispatch_ranges *ranges;
    const struct dispatch_table *table;
    const struct conditions *conditions; /* under which it was measured */
    struct tuple key;
};
struct dispatch_fits VEC_OF(struct dispatch_fit);

/* Every table, without a key: the range tables, and then those of sweeps. */
struct dispatch_fits dispatch_list(const struct dispatch *dispatch);
/* Appends the tables that answer the query. Of several that are for the problem asked about, that
 * is the one that a call would use. Fails, with the first table's reason, if it fits none. */
bool dispatch_query(const char *text, const struct dispatch *dispatch, struct dispatch_fits *fits,
                    struct error *error);

#endif
