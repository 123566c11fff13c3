/* A range table (results/range_table.h) as a dispatch table. It was measured as it stands, so the
 * options that merge and pin a sweep do not change it. */
#ifndef KERNRANK_DISPATCH_RANGES_H
#define KERNRANK_DISPATCH_RANGES_H

#include "dispatch/table.h"

/* Stands for the candidate of an entry that has none. Real names have a colon. */
#define DEFAULT_CANDIDATE "default"

struct dispatch_ranges {
    const struct range_table *table;
    /* The span's problems that have a ranking, by rising key. Their winners come before the
     * entries, so a pinned table has none. */
    struct dispatch_points exact;
};

/* The position of the last table that holds the ranking, or SIZE_MAX. */
size_t ranges_serving(const struct range_table_list *tables, const struct ranking *ranking);
/* NULL if that size has no ranking. */
const struct dispatch_point *ranges_find_exact(const struct dispatch_ranges *ranges,
                                               struct span_point point);

struct keys ranges_keys(const struct span *span);
struct tuple ranges_tuple(const struct span *span, struct span_point point);
struct span_point ranges_point(const struct span *span, const struct tuple *key);

const char *ranges_candidate(const struct range_entry *entry) NEVER_NULL;
/* The table's time and the default's at a point, and whether they were measured there or lie
 * between those of other samples. NAN past the span. */
struct range_sample ranges_times(const struct range_table *table, struct span_point point,
                                 bool *measured);
/* Over the default, at the samples of some entries; NAN if they have none. */
struct speedups {
    double mean, least; /* the mean is geometric */
    size_t samples;
};
struct speedups ranges_speedups(const struct range_entry *entries, size_t count);
/* What may be expected of the bits of a result across a pinned table, as a clause; else NULL. */
const char *ranges_caveat(const struct range_table *table);

#endif
