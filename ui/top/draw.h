/* Draws top on a canvas. The only state that drawing changes is how far things scroll. */
#ifndef KERNRANK_UI_TOP_DRAW_H
#define KERNRANK_UI_TOP_DRAW_H

#include "results/columns.h"
#include "ui/draw/widgets.h"
#include "ui/top/state.h"

void top_draw_frame(struct top *top, struct canvas *canvas);

/* The parts, each within the pen's area. */
void top_draw_title(const struct top *top, struct pen pen);
/* A line of words, and the strip in the lines below it. */
void top_draw_busy(const struct top *top, struct pen pen);
void top_draw_tabs(const struct top *top, struct pen pen);
void top_draw_table(struct top *top, struct pen pen);
/* The mark of what can be tuned or what cannot, and the row's name. */
void top_draw_name(const struct trace_row *row, enum trace_grouping grouping, struct pen *pen);
/* The lines before number `end`, which it raises until they fill the area. */
void top_draw_output(const struct top *top, size_t *end, struct pen pen);

/* These leave the pen after their last line. A brief detail has one line for each fact. */
void top_draw_detail(const struct top *top, bool is_brief, struct pen *pen);
void top_draw_help(struct pen *pen);

#endif
