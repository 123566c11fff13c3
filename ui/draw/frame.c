/* One frame: where each part goes in the current view. */
#include "ui/draw/draw.h"

enum { ROOMY_WIDTH = 150, ROOMY_HEIGHT = 40, LEAST_BODY_LINES = 3 };
enum { MAX_HINT_LINES = 2, MAX_STATUS_LINES = 4, MAX_PANE_LINES = 24 };

typedef void page_drawer(const struct state *state, struct pen *pen);

bool draw_is_roomy(const struct canvas *canvas) {
    return canvas->width >= ROOMY_WIDTH && canvas->height >= ROOMY_HEIGHT;
}

static void draw_page(struct state *state, struct pen pen, page_drawer *draw) {
    pen_cut_right(&pen, 1);
    struct pen measure = pen_for_measuring(&pen);
    draw(state, &measure);
    scroll_page(&pen, &state->scroll, measure.y);
    draw(state, &pen);
}

static void draw_detail_and_notes(const struct state *state, struct pen *pen) {
    draw_detail(state, pen);
    pen_newline(pen);
    draw_notes(state, pen);
}

/* Under the table: the cursor's row, the problem, and a chart. */
static void draw_panes(const struct state *state, struct pen pen) {
    int width = pen.area.width;
    size_t zones = pen.canvas->zones.count;
    struct pen detail = pen_cut_left(&pen, width * 2 / 5);
    pen_cut_left(&pen, 2);
    struct pen notes = pen_cut_left(&pen, width * 7 / 25);
    pen_cut_left(&pen, 2);
    draw_detail(state, &detail);
    draw_notes(state, &notes);
    bool plots = state->series.columns || state->ranges.is_open;
    draw_rule(&pen, state->ranges.is_open ? "Span" : plots ? "Sweep" : "Roofline");
    pen_cut_top(&pen, 1);
    pen.y = 0;
    (plots ? draw_plot : draw_roofline)(state, pen);
    pen.canvas->zones.count = zones;
}

static void draw_companion(struct state *state, struct pen *pen) {
    int lines = LESSER(pen->area.height * (state->view == VIEW_TABLE ? 9 : 6) / 20, MAX_PANE_LINES);
    struct pen below = pen_cut_bottom(pen, lines);
    if (state->view == VIEW_TABLE)
        draw_panes(state, below);
    else
        draw_table(state, below);
}

static void draw_body(struct state *state, struct pen pen) {
    static page_drawer *const pages[VIEW_COUNT] = {[VIEW_DETAIL] = draw_detail_and_notes,
                                                   [VIEW_PAIR] = draw_pair,
                                                   [VIEW_HELP] = draw_help,
                                                   [VIEW_MESSAGES] = draw_messages};
    if (state->form.roomy && state->view < VIEW_SETUP)
        draw_companion(state, &pen);
    state->page_height = pen.area.height - 1;
    if (state->view == VIEW_TABLE)
        draw_table(state, pen);
    else if (state->view == VIEW_LIST)
        draw_list(state, pen);
    else if (state->view == VIEW_PLOT)
        draw_plot(state, pen);
    else if (state->view == VIEW_ROOFLINE)
        draw_roofline(state, pen);
    else if (state->view == VIEW_COMPARE)
        draw_comparisons(state, pen);
    else if (state->view == VIEW_SETUP)
        draw_setup(state, pen);
    else
        draw_page(state, pen, pages[state->view]);
}

void draw_frame(struct state *state, struct canvas *canvas) {
    struct pen body = {canvas, {0, 0, canvas->width, canvas->height}};
    struct pen measure = pen_for_measuring(&body);
    bool has_form = state->view < VIEW_SETUP;
    int error_x = 0, form_lines = has_form ? draw_form(state, measure, &error_x) : 0;
    int hint_lines = has_form ? draw_hint(state, measure, error_x) : 0;
    int status_lines = draw_status(state, measure);

    /* Lines are handed out in order of need. */
    int spare = canvas->height, status = take_lines(&spare, 1), form = take_lines(&spare, has_form);
    take_lines(&spare, LEAST_BODY_LINES);
    int key_bar = take_lines(&spare, 1), header = take_lines(&spare, 1),
        tabs = take_lines(&spare, 1);
    int hint = take_lines(&spare, LESSER(hint_lines, MAX_HINT_LINES));
    status += take_lines(&spare, LESSER(status_lines, MAX_STATUS_LINES) - 1);
    form += take_lines(&spare, form_lines - 1);

    draw_header(state, pen_cut_top(&body, header));
    draw_tabs(state, pen_cut_top(&body, tabs));
    if (has_form) {
        draw_form(state, pen_cut_top(&body, form), &error_x);
        draw_hint(state, pen_cut_top(&body, hint), error_x);
    }
    struct pen bar = pen_cut_bottom(&body, key_bar), foot = pen_cut_bottom(&body, status);
    draw_body(state, body);
    if (state->mode == MODE_PROMPT) /* short of room, it is the last line that counts */
        foot.y = status - status_lines;
    draw_status(state, foot);
    draw_key_bar(state, bar);
    if (state->mode == MODE_MENU)
        draw_menu(state, body);
}
