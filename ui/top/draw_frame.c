/* One frame: where each part goes, and the lines at the bottom. */
#include <signal.h>

#include "ui/top/actions.h"
#include "ui/top/draw.h"

enum { SIDE_BY_SIDE_WIDTH = 140, LEAST_BODY_LINES = 4, LEAST_PANED_LINES = 14 };
enum { MAX_STATUS_LINES = 5, MAX_REMARK_LINES = 4, MAX_PANE_LINES = 16, MAX_STRIP_LINES = 4 };

/* This and the next return how many lines they need, which a pen without height finds out. */
static int draw_remarks(const struct top *top, struct pen pen) {
    const struct strings *remarks = &top->start.trace->remarks;
    for (size_t i = 0; i < remarks->count; i++) {
        SCOPED_PTR char *text = xasprintf("Warning: %s.", remarks->items[i]);
        draw_paragraph(&pen, STYLE_WARNING | STYLE_BOLD, text);
    }
    return pen.y;
}

static int draw_status_lines(const struct top *top, struct pen pen) {
    if (*top->notice)
        draw_paragraph(&pen, top->notice_style, top->notice);
    if (top->mode == TOP_MODE_FILTER || top->mode == TOP_MODE_PROMPT) {
        pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD, " %s", top->request);
        draw_editor(&top->editor, &pen, STYLE_PLAIN);
        pen_newline(&pen);
    } else if (top->mode != TOP_MODE_VIEW) {
        draw_paragraph(&pen, STYLE_WARNING | STYLE_BOLD, top->request);
    } else if (top->is_quitting) {
        pen_printf(&pen, STYLE_WARNING, " Waiting for the command to end. Ctrl-C %s it.",
                   top->last_signal == SIGINT ? "terminates" : "kills");
        pen_newline(&pen);
    }
    return pen.y;
}

static void draw_keys(const struct top *top, struct pen pen) {
    SCOPED_VEC(bar_keys) keys = {0};
    for (const struct top_action *action = top_actions; action->help; action++)
        if (top_action_is_offered(top, action))
            VEC_PUSH(&keys, (struct bar_key){key_list_first(action->keys), action->label,
                                             action->need, (size_t)(action - top_actions)});
    draw_bar_keys(&keys, pen);
}

static void draw_page_text(const struct top *top, struct pen *pen) {
    if (top->view == TOP_VIEW_HELP)
        top_draw_help(pen);
    else
        top_draw_detail(top, false, pen);
}

static void draw_page(struct top *top, struct pen pen) {
    pen_cut_right(&pen, 1);
    struct pen measure = pen_for_measuring(&pen);
    draw_page_text(top, &measure);
    scroll_page(&pen, &top->scroll, measure.y);
    draw_page_text(top, &pen);
}

/* Cuts the cursor's detail and the end of the output from the bottom of the pen's area. Their
 * size follows `height`, which a message does not change. */
static void draw_panes(const struct top *top, int height, struct pen *pen) {
    bool has_row = top->table.shown.count, has_output = top->start.console;
    int lines = LESSER(height * 7 / 20, MAX_PANE_LINES);
    struct pen detail, output;
    if (has_row && has_output && pen->area.width >= SIDE_BY_SIDE_WIDTH) {
        detail = pen_cut_bottom(pen, lines);
        output = pen_cut_right(&detail, detail.area.width * 2 / 5);
        pen_cut_right(&detail, 2);
    } else {
        output = pen_cut_bottom(pen, !has_output ? 0
                                     : has_row   ? lines / 2
                                                 : pen->area.height - height * 2 / 5);
        detail = pen_cut_bottom(pen, !has_row ? 0 : has_output ? lines * 3 / 4 : lines);
    }
    if (has_row)
        top_draw_detail(top, true, &detail);
    if (has_output)
        top_draw_output(top, &(size_t){SIZE_MAX}, output);
}

void top_draw_frame(struct top *top, struct canvas *canvas) {
    struct pen body = {canvas, {0, 0, canvas->width, canvas->height}};
    struct pen measure = pen_for_measuring(&body);
    int status_lines = LESSER(draw_status_lines(top, measure), MAX_STATUS_LINES);
    bool in_table = top->view == TOP_VIEW_TABLE;

    /* Lines are handed out in order of need. */
    int spare = canvas->height, status = take_lines(&spare, LESSER(status_lines, 1));
    take_lines(&spare, LEAST_BODY_LINES);
    int key_bar = take_lines(&spare, 1), title = take_lines(&spare, 1),
        tabs = take_lines(&spare, 1);
    status += take_lines(&spare, status_lines - status);
    int remarks =
        take_lines(&spare, in_table * LESSER(draw_remarks(top, measure), MAX_REMARK_LINES));
    int busy = take_lines(&spare, in_table * (1 + LESSER(canvas->height / 12, MAX_STRIP_LINES)));

    top_draw_title(top, pen_cut_top(&body, title));
    top_draw_busy(top, pen_cut_top(&body, busy));
    draw_remarks(top, pen_cut_top(&body, remarks));
    top_draw_tabs(top, pen_cut_top(&body, tabs));
    draw_keys(top, pen_cut_bottom(&body, key_bar));
    int height = body.area.height;
    draw_status_lines(top, pen_cut_bottom(&body, status));
    struct pen rule = pen_cut_bottom(&body, status && height >= LEAST_PANED_LINES);
    draw_rule(&rule, "");
    if (in_table && height >= LEAST_PANED_LINES)
        draw_panes(top, height, &body);
    top->page_height = body.area.height - 1;
    if (in_table)
        top_draw_table(top, body);
    else if (top->view == TOP_VIEW_OUTPUT)
        top_draw_output(top, &top->output_end, body);
    else
        draw_page(top, body);
}
