/* The parts that both the workstation and top draw. They know the state of neither. */
#ifndef KERNRANK_UI_DRAW_WIDGETS_H
#define KERNRANK_UI_DRAW_WIDGETS_H

#include "problem/problem.h"
#include "ui/input/editor.h"
#include "ui/model/cursor.h"
#include "ui/screen/canvas.h"

/* A line across the area with a title in it; moves to the next line. */
void draw_rule(struct pen *pen, const char *title);
/* The heading of a column of figures, with an arrow if the rows are sorted by it. */
void draw_figure_heading(struct pen *pen, int width, const char *text, bool sorted,
                         bool descending);
/* A label, leaving the pen where its value starts. */
void draw_label(struct pen *pen, const char *label);
/* Wrapped text after a margin; moves to the next line. */
void draw_paragraph(struct pen *pen, int style, const char *text);
/* What to say in an area that has nothing to show. */
void draw_placeholder(struct pen pen, const char *text);
/* The editor's text, scrolled so that the caret shows. */
void draw_editor(const struct editor *editor, struct pen *pen, int style);
/* Makes the pen's whole line clickable, and shows the cursor on it if it is `current`. */
void draw_item(const struct pen *pen, size_t index, bool current, bool focused);
/* At the right of a page of `lines`, if they do not fit; `scroll` is the first that shows. */
void draw_scroll_bar(struct pen page, int scroll, int lines);
/* Keeps `scroll` within such a page, draws the bar, and moves the pen to the page's first line. */
void scroll_page(struct pen *page, int *scroll, int lines);
/* Takes as many of the wanted lines of a frame as are spare, and returns their number. */
int take_lines(int *spare, int wanted);

/* A page of help. Each section goes to whichever of its columns is shortest so far. */
struct flow {
    struct pen columns[3];
    int count;
};
/* These two return the pen of the section that they start. */
struct pen *flow_open(struct flow *flow, const struct pen *page, const char *introduction);
struct pen *flow_section(struct flow *flow, const char *title);
void flow_close(const struct flow *flow, struct pen *page);
void draw_term(struct pen *pen, const char *term, const char *more, const char *meaning);

struct bar_key {
    struct label name;
    const char *label;
    int need;      /* where the bar is short of room, the lowest are taken out of the list */
    size_t action; /* the index of its zone */
};
struct bar_keys VEC_OF(struct bar_key);
void draw_bar_keys(struct bar_keys *keys, struct pen pen);

/* The problem's name if it has one, and its brief line. */
void draw_problem(const struct problem *problem, struct pen *pen, int style);

#endif
