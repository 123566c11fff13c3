/* The dispatch table of the plot's row of points, and the actions that change it. */
#ifndef KERNRANK_UI_MODEL_DISPATCHING_H
#define KERNRANK_UI_MODEL_DISPATCHING_H

#include "dispatch/dispatch.h"
#include "engine/job.h"

struct state;

/* All zeros is no table. */
struct dispatching {
    struct dispatch_options options;
    bool expanded; /* the entries take the place of the plot */
    int64_t mark;  /* the key at which a range to pin begins; 0 for none */

    struct dispatch_table table; /* without points if the plot has no table */
    struct positions columns;    /* of its points in the plot */
    struct error trouble;        /* why a pin does not hold, or there is no table; may be empty */
    uint64_t digest;             /* of what the table was built from */
};

/* Brings the standings, the series and the table up to date. */
void dispatching_sync(struct state *state);
/* The position of the entry that a look-up of the current problem gives. There must be a table. */
size_t dispatching_current(const struct state *state);
void dispatching_free(struct dispatching *dispatching);

void dispatching_step_tolerance(struct state *state, int direction);
void dispatching_set_tolerance(struct state *state, const char *percent);
/* Moves to the first point of the next or previous entry. */
void dispatching_move(struct state *state, int direction);
void dispatching_expand(struct state *state);
void dispatching_mark(struct state *state);
/* Pins the cursor's candidate from the mark to the cursor, or everywhere; on a pin, drops them all.
 */
void dispatching_pin_cursor(struct state *state);
/* Adds a pin as --pin does; without text, drops them all. */
void dispatching_pin(struct state *state, const char *text);

/* Races what the table lacks. */
void dispatching_measure(struct state *state);
/* Makes the job's tasks such races, or tells the user why it cannot. */
bool dispatching_amend(struct state *state, struct job *job);

#endif
