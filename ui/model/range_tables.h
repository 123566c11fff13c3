/* Which of the range tables that were opened or made here stand for a problem. */
#ifndef KERNRANK_UI_MODEL_RANGE_TABLES_H
#define KERNRANK_UI_MODEL_RANGE_TABLES_H

#include "results/board.h"

struct state;

/* Every table, those that count for more last. The caller frees these two lists. */
struct range_table_list range_tables_all(const struct state *state);
/* Those that were opened, or are for the kind of some listed problem. */
struct range_table_list range_tables_listed(const struct state *state);

/* The table that holds the problem, and one that has the whole span; NULL if there is none or if
 * ranges are off. One that was made under the present settings comes first. */
const struct range_table *range_tables_holding(const struct state *state,
                                               const struct problem *problem);
const struct range_table *range_tables_covering(const struct state *state, const struct span *span);

/* Whether it was made under the present settings, and is up to date. */
bool range_tables_is_current(const struct state *state, const struct range_table *table);
/* Whether it is from the results that were opened. */
bool range_tables_is_saved(const struct state *state, const struct range_table *table);
/* Whether a table of the list holds the ranking. */
bool range_tables_hold(const struct range_table_list *tables, const struct ranking *ranking);

#endif
