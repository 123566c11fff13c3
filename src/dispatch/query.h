/* A query as people type it: the values of the keys in order, "4,3", or with names, "m=4,n=3" and
 * "shape=8x64". A name that is no key picks the tables that have that value. */
#ifndef KERNRANK_DISPATCH_QUERY_H
#define KERNRANK_DISPATCH_QUERY_H

#include "dispatch/dispatch.h"

/* Fails, with the reason, if the query is not one for this table. */
bool dispatch_query_parse(const char *text, const struct dispatch_table *table, struct tuple *query,
                          struct error *error);

#endif
