/* A range table gives a candidate to every problem of a span. It is one record, and needs no
 * ranking beside it. */
#ifndef KERNRANK_RESULTS_RANGE_TABLE_H
#define KERNRANK_RESULTS_RANGE_TABLE_H

#include "problem/range_sample.h"
#include "results/record.h"

struct range_entry {
    struct range range;
    /* As it was measured at the high end, with the most workspace that any sample needed. Its
     * candidate is NULL where the default is to be kept; else row_can_serve_a_range. */
    struct row row;
    double default_host_us;
    /* By rising point. The last is at the high end; there are none if that could not be run. */
    struct VEC_OF(struct range_sample) samples;
};
struct range_entries VEC_OF(struct range_entry);

struct range_table {
    struct span span;
    struct range_entries entries; /* by rising low end; each point of the span lies in just one */
    bool pinned;                  /* one candidate serves the span */
    bool same_bits; /* and its results did not depend on the keys, at the sizes that were sampled */
    bool builtin_wrong; /* one of kernrank's own kernels gave a wrong answer at some size */
    char *remark;       /* about candidates that failed, or time that ran out; may be NULL */
    double wall_s;
    const struct conditions *conditions; /* set and owned by the board */
};

/* It is verified, deterministic, assumes nothing about its input, and has METHOD_ANY_SIZE. */
bool row_can_serve_a_range(const struct row *row);
/* Whether it covers the span, and is pinned to that candidate or to any for "best"; for NULL,
 * whether it is not pinned. */
bool range_table_answers(const struct range_table *table, const struct span *span, const char *pin);
/* NULL past the span. */
const struct range_entry *range_table_look_up(const struct range_table *table,
                                              struct span_point point);
/* The times to expect at a point of the entry, between those of the samples around it; NAN if it
 * has none. */
struct range_sample range_entry_estimate(const struct range_entry *entry, struct span_point point);

json_t *range_table_to_json(const struct range_table *table);
/* Free the table whether or not this succeeds. */
bool range_table_from_json(const json_t *object, struct range_table *table, struct error *error);
void range_table_free(struct range_table *table);

#endif
