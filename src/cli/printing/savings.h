/* What `tune` expects a program to save, from its recorded calls and the times that were measured.
 */
#ifndef KERNRANK_CLI_PRINTING_SAVINGS_H
#define KERNRANK_CLI_PRINTING_SAVINGS_H

#include "engine/job.h"
#include "results/board.h"

struct savings {
    const struct problems *calls; /* with their counts */
    const struct tasks *tasks;    /* that rank them */
    size_t lines;
    double default_us, time_us; /* of the calls that a library would compute */
    double eager_us;     /* time_us outside graphs, where a winner must be worth its host time */
    int64_t other_calls; /* with a winner, whose rival is a framework's own kernel */
};

/* These print a line, and add to the totals. `board` has the rankings inside the table's span. */
void savings_add_ranking(struct savings *savings, const struct ranking *ranking);
void savings_add_table(struct savings *savings, const struct range_table *table,
                       const struct board *board);
void savings_print_total(const struct savings *savings);

#endif
