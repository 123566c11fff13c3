/* The rows of the shown ranking, filtered and sorted, and the cursor among them. */
#ifndef KERNRANK_UI_MODEL_TABLE_H
#define KERNRANK_UI_MODEL_TABLE_H

#include "results/columns.h"
#include "ui/draw/name_column.h"

struct table {
    const struct ranking *ranking;  /* may be NULL */
    const struct ranking *complete; /* it with all rows, unless those cannot be read */
    struct whole whole;
    struct row_list rows;
    const struct row *baselines[2]; /* the fastest first; NULL where there are fewer */
    struct name_column names;
    size_t at, top;
    char *candidate; /* that the cursor stays on; NULL keeps it on the first row */
    struct strings marks;

    enum column_id sort;
    bool reversed;
    char filter[128];
    uint64_t revision; /* of the ranking when the rows were listed; 0 lists them again */
};

/* Call it whenever the ranking may have changed, before anything else here. False, once, if its
 * losers are damaged; the other rows are listed. */
bool table_sync(struct table *table, const struct ranking *ranking, struct error *error);
/* Drops every pointer to the ranking. */
void table_clear(struct table *table);
/* NULL if there are no rows. */
const struct row *table_row(const struct table *table);
void table_move_to(struct table *table, size_t at);
/* Keeps the cursor on the first row, whichever that is. */
void table_follow_first(struct table *table);
void table_sort(struct table *table, enum column_id column, bool reversed);
void table_filter(struct table *table, const char *filter);
/* Marks or unmarks the cursor's row; a third mark drops the oldest. */
void table_mark(struct table *table);
/* The two marked rows, else one and the cursor's, else the cursor's and the default or winner. */
bool table_pair(const struct table *table, const struct row *pair[2]);
/* Whether every word of the pattern is in the name, the status or a kernel's name. */
bool row_matches(const struct row *row, const char *pattern);
bool text_matches(const char *text, const char *pattern);
void table_free(struct table *table);

#endif
