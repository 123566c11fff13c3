/* With ranges on, the plot shows the span that holds the current problem, and has a cursor of its
 * own there, since few of a span's sizes are listed. */
#ifndef KERNRANK_UI_MODEL_RANGE_VIEW_H
#define KERNRANK_UI_MODEL_RANGE_VIEW_H

#include "ui/model/document.h"

struct state;
struct key_values VEC_OF(int64_t);

/* All zeros shows no span. The pointers hold from one range_view_sync until the boards change. */
struct range_view {
    bool is_open;
    struct span span;
    const struct range_table *table; /* NULL until the span has one */
    bool is_pending;                 /* the job has yet to finish the span */
    struct ranking_list ranked;      /* the span's sizes that have a ranking */
    /* For each key, the values that the cursor steps to, rising. A stop is a pair of them, and they
     * are numbered by the second key and then the first. */
    struct key_values stops[SPAN_KEYS];
    int across; /* the key that runs from left to right */

    struct span_point cursor;
    struct entry at; /* its problem, which need not be listed */
    /* As they were at the last range_view_sync. */
    uint64_t revision; /* of the document */
    uint64_t stamp;    /* of the state */
    size_t current;    /* the document's current entry */
};

void range_view_sync(struct state *state);
void range_view_free(struct range_view *view);
/* What to show for a cursor that has no ranking: the span's that is under way, else the nearest. */
const struct ranking *range_view_stand_in(const struct state *state);

/* The numbers of the stops are the indices of the plot's zones. */
size_t range_view_stop_at(const struct range_view *view, struct span_point point);
void range_view_select(struct state *state, size_t stop);
/* By so many stops, to the right and down. */
void range_view_move(struct state *state, int across, int down);
/* To the high end of the table's next or previous entry, and to the next or previous table. */
void range_view_step_entry(struct state *state, int direction);
void range_view_step_table(struct state *state, int direction);
void range_view_turn(struct state *state);
void range_view_expand(struct state *state);
/* The position in the table of the entry that holds the cursor. There must be a table. */
size_t range_view_entry_at_cursor(const struct range_view *view);

#endif
