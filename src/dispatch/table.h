/* A dispatch table maps the sizes of one family of rankings (problem/family.h) to a candidate. It
 * points into the board, and holds until that changes. */
#ifndef KERNRANK_DISPATCH_TABLE_H
#define KERNRANK_DISPATCH_TABLE_H

#include "problem/family.h"
#include "results/board.h"

/* What a key past the last entry gets. By default a sweep's table extends that entry to it. A range
 * table never does. */
enum past_end { PAST_END_UNSAID, PAST_END_EXTEND, PAST_END_MISS };

/* All zeros gives the winners, merged only where neighbours have the same one. */
struct dispatch_options {
    const char *by;           /* as families_find takes it */
    double tolerance_percent; /* how much slower than the best a merged candidate may be */
    struct strings pins;      /* see pin.h; a later one overrides an earlier */
    int past_end;             /* enum past_end */
    /* Which verified finalists may be chosen or count as the best; NULL for all. */
    bool (*eligible)(const struct ranking *ranking, const struct row *row, void *context);
    void *context;
};

/* One swept problem. */
struct dispatch_point {
    struct tuple key;
    const struct ranking *ranking;
    const struct row *best; /* the eligible row of the highest rank */
    const struct row *row;  /* of its entry's candidate */
    double loss; /* of `row` against the fastest eligible one, 0.03 for 3%; 0 if it is `best` */
    bool pinned;
};
struct dispatch_points VEC_OF(struct dispatch_point);

struct dispatch_cost {
    double worst, mean; /* of the losses; the mean is weighted by the problems' counts */
};

/* Neighbouring points that share a candidate. It also runs at the sizes between them only if its
 * provider is cublaslt. */
struct dispatch_entry {
    struct tuple key; /* of its last point */
    const char *candidate;
    const struct dispatch_point *points;
    size_t point_count;
    struct dispatch_cost cost;
    bool pinned; /* at one of its points at least */
};
struct dispatch_entries VEC_OF(struct dispatch_entry);

struct dispatch_table {
    struct keys keys;
    int past_end;
    struct dispatch_points points;   /* by rising key; at least one */
    struct dispatch_entries entries; /* as few as the tolerance and the pins allow */
    struct dispatch_cost cost;
    bool unraced; /* a pin does not hold, and racing may help it */
};

void dispatch_table_free(struct dispatch_table *table);

/* The entry with the smallest key that is not below the query. Past the last it is the last, or
 * NULL for a miss. */
const struct dispatch_entry *dispatch_look_up(const struct dispatch_table *table,
                                              const struct tuple *query);
/* The table's problem with * for what varies, as "gemm m=4096 n=* k=4096 types=bf16"; to be freed.
 */
char *dispatch_title(const struct dispatch_table *table) NEVER_NULL;

#endif
