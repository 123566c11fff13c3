#include "ui/draw/draw.h"

enum { LABEL_WIDTH = 11, MAX_HINT_LINES = 2, MAX_STATUS_LINES = 4, MAX_PANE_LINES = 24 };

struct label cell_label(enum column_id id, const struct ranking *ranking, const struct row *row) {
    struct label label = {"-"};
    struct strbuf text = {0};
    if (row) {
        column_format(id, ranking, row, &text);
        TEXT_COPY(label.text, strbuf_text(&text));
    }
    strbuf_free(&text);
    return label;
}

int status_style(int status) {
    return status == STATUS_OK            ? STYLE_GOOD
           : status == STATUS_UNVERIFIED  ? STYLE_WARNING
           : status == STATUS_UNSUPPORTED ? STYLE_DIM
                                          : STYLE_BAD;
}

void draw_rule(struct pen *pen, const char *title) {
    canvas_fill(pen->canvas, pen_part(pen, 0, pen->area.width).area, L'─', STYLE_DIM);
    pen->x = 1;
    if (*title)
        pen_printf(pen, STYLE_ACCENT | STYLE_BOLD, " %s ", title);
    pen_newline(pen);
}

void draw_label(struct pen *pen, const char *label) {
    pen->x = 1;
    pen_text(pen, STYLE_DIM, label);
    pen->x = LABEL_WIDTH + 1;
}

void draw_placeholder(struct pen pen, const char *text) {
    layout_cut_left(&pen.area, 2);
    layout_cut_right(&pen.area, 2);
    pen.x = 0;
    pen.y += pen.area.height > 5;
    pen_wrap(&pen, STYLE_PLAIN, text);
}

void draw_editor(const struct editor *editor, struct pen *pen, int style) {
    char *before = xstrndup(editor->text, editor->caret);
    bool follows = editor->text[editor->caret] != '\0';
    struct pen part = pen_part(pen, pen->x, pen_room(pen) - 1 - follows);
    style = editor->selected ? STYLE_CURSOR : style;
    pen_tail(&part, style, before);
    pen->x += part.x;
    if (part.area.height) {
        pen->canvas->caret_x = pen->area.x + pen->x;
        pen->canvas->caret_y = part.area.y;
    }
    pen_text(pen, style, editor->text + editor->caret);
    free(before);
}

void draw_item(const struct pen *pen, size_t index, bool current, bool focused) {
    struct pen line = pen_part(pen, 0, pen->area.width);
    canvas_add_zone(pen->canvas, line.area, ZONE_ITEM, index);
    if (current)
        pen_glyph(&line, STYLE_ACCENT, L'▶');
    if (current && focused)
        canvas_restyle(pen->canvas, line.area, STYLE_CURSOR);
}

void draw_problem(const struct problem *problem, struct pen *pen, int style) {
    char *text = problem_text(problem, PROBLEM_BRIEF);
    struct strings words = {0};
    if (*problem->name) {
        struct pen part = pen_part(pen, pen->x, pen_room(pen) / 2);
        pen_text(&part, STYLE_ACCENT, problem->name);
        pen->x += part.x + 1;
    }
    /* Short of room, the fields that have their usual values go first. */
    bool tight = canvas_measure(text) > pen_room(pen);
    text_split(text, ' ', &words);
    pen_text(pen, style, words.items[0]);
    for (size_t i = 1; i < words.count; i++) {
        char *value = strchr(words.items[i], '=');
        struct error ignored;
        *value++ = '\0';
        const struct field *field =
            field_find(problem->operation->fields, words.items[i], &ignored);
        if (tight && strlen(value) <= 2 && field->fallback && strcmp(field->fallback, value) == 0)
            continue;
        if (tight && field->kind != FIELD_INTEGER && field->main && strlen(value) > 2)
            pen_text(pen, style, " ");
        else
            pen_printf(pen, STYLE_DIM, " %s=", field->key);
        pen_text(pen, style, value);
    }
    strings_free(&words);
    free(text);
}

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
