/* One frame: where each part goes in the current view. */
#include "ui/draw/draw.h"

enum { MAX_HINT_LINES = 2, MAX_STATUS_LINES = 4, MAX_PANE_LINES = 24 };

typedef void page_drawer(const struct state *state, struct pen *pen);

static void draw_page(struct state *state, struct pen pen, page_drawer *draw) {
    layout_cut_right(&pen.area, 1);
    struct pen measure = {pen.canvas, {.width = pen.area.width}};
    draw(state, &measure);
    int lines = measure.y, height = pen.area.height;
    state->scroll = GREATER(LESSER(state->scroll, lines - height), 0);
    pen.y = -state->scroll;
    draw(state, &pen);
    if (lines <= height)
        return;
    struct rect bar = {pen.area.x + pen.area.width, pen.area.y, 1, height};
    canvas_fill(pen.canvas, bar, L'│', STYLE_DIM);
    bar.height = GREATER(height * height / lines, height > 0);
    bar.y += (height - bar.height) * state->scroll / (lines - height);
    canvas_fill(pen.canvas, bar, L'█', STYLE_ACCENT);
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
    struct pen detail = {pen.canvas, layout_cut_left(&pen.area, width * 2 / 5)};
    layout_cut_left(&pen.area, 2);
    struct pen notes = {pen.canvas, layout_cut_left(&pen.area, width * 7 / 25)};
    layout_cut_left(&pen.area, 2);
    draw_detail(state, &detail);
    draw_notes(state, &notes);
    draw_rule(&pen, state->series.columns ? "Sweep" : "Roofline");
    layout_cut_top(&pen.area, 1);
    pen.y = 0;
    (state->series.columns ? draw_plot : draw_roofline)(state, pen);
    pen.canvas->zones.count = zones;
}

static void draw_companion(struct state *state, struct pen *pen) {
    int lines = LESSER(pen->area.height * (state->view == VIEW_TABLE ? 9 : 6) / 20, MAX_PANE_LINES);
    struct pen below = {pen->canvas, layout_cut_bottom(&pen->area, lines)};
    if (state->view == VIEW_TABLE)
        draw_panes(state, below);
    else
        draw_table(state, below, false);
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
        draw_table(state, pen, true);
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
    struct pen measure = {canvas, {.width = canvas->width}};
    bool has_form = state->view < VIEW_SETUP;
    int error_x = 0, form_lines = has_form ? draw_form(state, measure, &error_x) : 0;
    int hint_lines = has_form ? draw_hint(state, measure, error_x) : 0;
    int status_lines = draw_status(state, measure);
    struct regions regions =
        layout_regions(canvas->width, canvas->height, form_lines,
                       LESSER(hint_lines, MAX_HINT_LINES), LESSER(status_lines, MAX_STATUS_LINES));
    draw_header(state, (struct pen){canvas, regions.header});
    draw_tabs(state, (struct pen){canvas, regions.tabs});
    if (has_form) {
        draw_form(state, (struct pen){canvas, regions.form}, &error_x);
        draw_hint(state, (struct pen){canvas, regions.hint}, error_x);
    }
    draw_body(state, (struct pen){canvas, regions.body});
    /* Of a prompt that is short of room it is the last line that counts. */
    int skipped = state->mode == MODE_PROMPT ? status_lines - regions.status.height : 0;
    draw_status(state, (struct pen){canvas, regions.status, .y = -skipped});
    draw_key_bar(state, (struct pen){canvas, regions.key_bar});
    if (state->mode == MODE_MENU)
        draw_menu(state, (struct pen){canvas, regions.body});
}
