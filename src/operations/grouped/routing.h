/* A routing says how many tokens each group has. Kernels get it as `ends`, the running totals. */
#ifndef KERNRANK_OPERATIONS_GROUPED_ROUTING_H
#define KERNRANK_OPERATIONS_GROUPED_ROUTING_H

#include "operations/grouped/grouped.h"

/* The designed inputs that have a routing of their own. */
#define ROUTING_INPUTS                                                        \
    (DATA_BIT(EMPTY_GROUPS) | DATA_BIT(SINGLE_TOKENS) | DATA_BIT(ONE_GROUP) | \
     DATA_BIT(ODD_GROUPS) | DATA_BIT(SPARE_TOKENS))

/* The problem's own, from its field `sizes`. A list for another n is scaled to this one. */
struct count_list routing_of(const struct grouped *g);

struct routing_summary {
    int64_t tokens, largest_group, used_groups;
};
struct routing_summary routing_summarise(const struct count_list *routing);

/* The `write` and `check` of the tensor `ends`. */
void routing_write_ends(const struct problem *problem, int data, void *storage);
bool routing_check_ends(const struct problem *problem, const void *storage, struct error *error);

#endif
