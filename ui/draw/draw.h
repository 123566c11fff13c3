/* Draws the state on a canvas. The only state that drawing changes is how far things scroll. */
#ifndef KERNRANK_UI_DRAW_DRAW_H
#define KERNRANK_UI_DRAW_DRAW_H

#include "ui/draw/widgets.h"
#include "ui/screen/chart.h"
#include "ui/state.h"

/* Whether the form has room for every field, and the table for panes beside and below it. */
bool draw_is_roomy(const struct canvas *canvas);
void draw_frame(struct state *state, struct canvas *canvas);

/* The parts, each within the pen's area. */
void draw_header(const struct state *state, struct pen pen);
void draw_tabs(const struct state *state, struct pen pen);
/* These three return how many lines they need, which a pen without height finds out. */
int draw_form(const struct state *state, struct pen pen, int *error_x);
int draw_hint(const struct state *state, struct pen pen, int error_x);
int draw_status(const struct state *state, struct pen pen);
void draw_key_bar(const struct state *state, struct pen pen);
void draw_menu(struct state *state, struct pen pen);
void draw_setup(struct state *state, struct pen pen);
void draw_table(struct state *state, struct pen pen);
void draw_list(struct state *state, struct pen pen);
void draw_comparisons(struct state *state, struct pen pen);
void draw_plot(const struct state *state, struct pen pen);
void draw_range_plot(const struct state *state, struct pen pen);
void draw_roofline(const struct state *state, struct pen pen);

struct heat_cell {
    double value;
    size_t item; /* what a click selects; SIZE_MAX where the grid has a gap */
};
struct heat_grid {
    size_t columns, rows, column, row; /* the last two are the cursor's */
    struct heat_cell (*cell)(const struct state *state, size_t column, size_t row);
    struct label (*label)(const struct state *state, size_t place, bool of_row);
};
/* Its scale follows what the title's pen has written. */
void draw_heat_map(const struct state *state, const struct heat_grid *grid, struct pen title,
                   struct pen pen);

/* The parts of a plot that show its dispatch table. Without a table they draw nothing. */
void draw_crossovers(const struct state *state, const struct chart *chart);
void draw_losses(const struct state *state, const struct chart *chart, double top);
/* The lines under a chart: the rate's dips, and letters for the winners and the table's choices. */
void draw_strips(const struct state *state, const struct chart *chart, struct pen pen);
/* Cuts room for the entries from the bottom of the pen's area. Returns whether it took it all. */
bool draw_dispatch_list(const struct state *state, struct pen *pen);
bool draw_range_list(const struct state *state, struct pen *pen);
/* What those two share: cuts the room, draws the remark, which may be NULL, and returns the rest,
 * which is for a heading and the entries. It has no height if the plot needs it all. */
struct pen draw_cut_entries(struct pen *pen, size_t count, const char *remark, bool expanded);
/* Each candidate on a plot has a letter, and NULL, for the default, has '='. */
uint32_t letter_for(struct strmap *letters, const char *candidate);
int letter_style(uint32_t letter);
struct strmap range_letters(const struct range_table *table);

/* Pages of text, which leave the pen after their last line. */
void draw_detail(const struct state *state, struct pen *pen);
void draw_pair(const struct state *state, struct pen *pen);
void draw_counters(const struct ranking *ranking, const struct row *row, struct pen *pen);
void draw_notes(const struct state *state, struct pen *pen);
void draw_help(const struct state *state, struct pen *pen);
void draw_messages(const struct state *state, struct pen *pen);

/* Words, figures and styles that several parts need. */
struct label cell_label(enum column_id id, const struct ranking *ranking, const struct row *row);
struct label figure_label(enum column_id figure, double value);
const char *figure_heading(enum column_id figure, const struct problem *problem);
/* Labels the chart's side for figures up to `most`, and returns the figure at its top. */
double draw_figure_scale(const struct chart *chart, enum column_id figure, double most);
/* Of the current problem. */
struct baseline_words current_baseline(const struct state *state);
int status_style(int status);

#endif
