/* What the keys of the views do: moving about, searching, sorting, opening and leaving. The second
 * parameters are the arguments in the table of actions. */
#ifndef KERNRANK_UI_INPUT_NAVIGATION_H
#define KERNRANK_UI_INPUT_NAVIGATION_H

#include "ui/model/cursor.h"
#include "ui/state.h"

void navigate_down(struct state *state, int distance);
/* Up and Down also pass between the form and the view below it. */
void navigate_arrow(struct state *state, int direction);
void navigate_sideways(struct state *state, int distance);
/* The cursor's place in the view's list, and the length of that. */
size_t navigate_place(const struct state *state, size_t *count);
void navigate_to_item(struct state *state, size_t index);
void navigate_switch_pane(struct state *state);
void navigate_enter(struct state *state);
void navigate_back(struct state *state);
/* Closes the view, or from the first one quits. */
void navigate_close(struct state *state);
/* Asks about unsaved edits, unless that question is open already. */
void navigate_quit(struct state *state);
void navigate_to_view(struct state *state, int view);

/* To the next match in that direction; with 0, to the nearest from the cursor on. */
void navigate_search(struct state *state, int direction);
void navigate_to_dip(struct state *state, int direction);
void navigate_pick_sort(struct state *state);
void navigate_pick_list_sort(struct state *state);
void navigate_sort_by(struct state *state, const char *column_key);

/* Whether the plot's view is open and shows a span. */
bool plot_shows_span(const struct state *state);
/* Whether two sizes vary in the plot, and whether it then is a heat map, not curves. These also
 * hold for its pane beside the table. */
bool plot_is_grid(const struct state *state);
bool plot_is_heat_map(const struct state *state);
bool plot_lists_entries(const struct state *state);
void navigate_in_plot(struct state *state, int across, int down);

#endif
