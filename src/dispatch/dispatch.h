/* Dispatch tables: for each family of rankings (problem/family.h), from sizes to a candidate. Only
 * times from a last race count. A table points into the board, and holds until that changes. */
#ifndef KERNRANK_DISPATCH_DISPATCH_H
#define KERNRANK_DISPATCH_DISPATCH_H

#include "problem/family.h"
#include "results/board.h"

enum past_end { PAST_END_EXTEND, PAST_END_MISS };
extern const struct choice past_end_choices[];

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

/* Neighbouring points that share a candidate. Only a cublaslt: one runs at other sizes too. */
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
    size_t gaps;  /* problems of the family that have no eligible row, and so no point */
    bool unraced; /* a pin does not hold, and racing may help it */
};

struct dispatch {
    struct VEC_OF(struct dispatch_table) tables;
    struct ranking_list left_out; /* those with no eligible row */
    bool pin_unmet;               /* why the build failed, if it is for want of measurements */
};

/* The board must be settled. Fails if a pin or `by` applies to no table, or if a pinned candidate
 * has not been measured across its range. There may be no table. Free it whether or not this
 * succeeds. */
bool dispatch_build(const struct board *board, const struct dispatch_options *options,
                    struct dispatch *dispatch, struct error *error);
void dispatch_free(struct dispatch *dispatch);
/* The steps of that for one table, from all zeros but its keys. Add rankings by rising key; one
 * without an eligible row is a gap. Solving fails only for a pin, and then goes on without it. */
bool dispatch_table_add(struct dispatch_table *table, const struct ranking *ranking,
                        const struct dispatch_options *options);
bool dispatch_table_solve(struct dispatch_table *table, const struct dispatch_options *options,
                          struct error *error);
void dispatch_table_free(struct dispatch_table *table);

/* The entry with the smallest key that is not below the query. Past the last it is the last, or
 * NULL for a miss. */
const struct dispatch_entry *dispatch_look_up(const struct dispatch_table *table,
                                              const struct tuple *query);
/* The table's problem with * for what varies, as "gemm m=4096 n=* k=4096 types=bf16"; to be freed.
 */
char *dispatch_title(const struct dispatch_table *table) NEVER_NULL;

#endif
