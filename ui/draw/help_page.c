/* The layout of a page of help, in columns. */
#include "ui/draw/widgets.h"

enum { TERM_WIDTH = 21, COLUMN_WIDTH = 66 };

struct pen *flow_section(struct flow *flow, const char *title) {
    struct pen *pen = &flow->columns[0];
    for (int i = 1; i < flow->count; i++)
        pen = flow->columns[i].y < pen->y ? &flow->columns[i] : pen;
    draw_rule(pen, title);
    return pen;
}

void draw_term(struct pen *pen, const char *term, const char *more, const char *meaning) {
    pen_printf(pen, STYLE_BOLD, " %s", term);
    pen_printf(pen, STYLE_DIM, " %s", more);
    pen->x = GREATER(pen->x + 1, LESSER(TERM_WIDTH, pen->area.width / 3));
    pen_wrap(pen, STYLE_PLAIN, meaning);
    pen_newline(pen);
}

struct pen *flow_open(struct flow *flow, const struct pen *page, const char *introduction) {
    flow->count = GREATER(LESSER(page->area.width / COLUMN_WIDTH, (int)COUNT_OF(flow->columns)), 1);
    struct pen rest = *page;
    for (int i = 0; i < flow->count; i++) {
        flow->columns[i] = pen_cut_left(&rest, page->area.width / flow->count - 1);
        flow->columns[i].y = page->y;
        pen_cut_left(&rest, 1);
    }
    struct pen *pen = flow_section(flow, "Help");
    draw_paragraph(pen, STYLE_PLAIN, introduction);
    return pen;
}

void flow_close(const struct flow *flow, struct pen *page) {
    for (int i = 0; i < flow->count; i++)
        page->y = GREATER(page->y, flow->columns[i].y);
}
