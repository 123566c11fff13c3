/* The rows that top shows: their grouping, filter and order, the cursor and the marks. */
#ifndef KERNRANK_UI_TOP_TABLE_H
#define KERNRANK_UI_TOP_TABLE_H

#include "top/rows.h"

enum { GROUPING_COUNT = GROUP_BOTH + 1 };

enum top_column_id {
    TOP_NAME,
    TOP_SHARE,
    TOP_TOTAL,
    TOP_CALLS,
    TOP_MEAN,
    TOP_TUNABLE,
    TOP_HEADROOM,
    TOP_LIMIT,
    TOP_RATE,
    TOP_SHAPE,
    TOP_COLUMN_COUNT
};

/* They are in the order of need. */
struct top_column {
    const char *heading, *help;
    int width;
    unsigned groupings; /* a bit for each that has it */
};
extern const struct top_column top_columns[TOP_COLUMN_COUNT];

struct row_keys VEC_OF(uint64_t);

struct top_table {
    const struct trace *trace;
    enum trace_grouping grouping;
    enum top_column_id sort; /* figures have their largest first */
    bool reversed;
    char filter[256];
    struct row_keys marks[GROUPING_COUNT];

    /* Made once for each of the trace's. A kernel's are both its names, in lower case. */
    struct strings problem_names, kernel_names;
    struct trace_rows all;
    struct VEC_OF(struct shown_row) shown;
    size_t at, first; /* the cursor's place among those, and that of the first on the screen */
    bool follows_key; /* the cursor stays on the row with `key`; otherwise on the first one */
    uint64_t key;
};

struct shown_row {
    const struct trace_row *row;
    double figure; /* that it is sorted by */
    const char *name;
};

/* Call it whenever the trace has changed. */
void top_table_refresh(struct top_table *table);
void top_table_free(struct top_table *table);

/* The cursor's row; NULL if none is shown. */
const struct trace_row *top_table_row(const struct top_table *table);
void top_table_move_to(struct top_table *table, size_t place);
/* The cursor goes to the row that holds most of the one that it was on. */
void top_table_group(struct top_table *table, enum trace_grouping grouping);
bool top_table_has_column(const struct top_table *table, enum top_column_id id);
void top_table_sort(struct top_table *table, enum top_column_id id, bool reversed);
void top_table_filter(struct top_table *table, const char *words);
bool top_table_is_marked(const struct top_table *table, uint64_t key);
void top_table_toggle_mark(struct top_table *table);

struct label top_cell(const struct trace_row *row, enum top_column_id id);
/* As "12.3%", or with less precision "12%". */
struct label share_label(double share, bool is_precise);
/* The trace with only the totals of those rows, which are all that is to be freed of it. */
struct trace top_table_part(const struct top_table *table, const struct row_keys *keys);
/* The problems that those rows have, with all their calls, the longest first. */
struct problems top_table_problems(const struct top_table *table, const struct row_keys *keys);

#endif
