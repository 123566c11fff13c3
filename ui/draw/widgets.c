#include "ui/draw/widgets.h"

enum { LABEL_WIDTH = 11 };

void draw_rule(struct pen *pen, const char *title) {
    canvas_fill(pen->canvas, pen_part(pen, 0, pen->area.width).area, L'─', STYLE_DIM);
    pen->x = 1;
    if (*title)
        pen_printf(pen, STYLE_ACCENT | STYLE_BOLD, " %s ", title);
    pen_newline(pen);
}

void draw_figure_heading(struct pen *pen, int width, const char *text, bool sorted,
                         bool descending) {
    SCOPED_PTR char *heading = xasprintf("%s%s", !sorted ? "" : descending ? "▼" : "▲", text);
    pen_right(pen, width, STYLE_BAND | (sorted ? STYLE_BOLD : 0), heading);
}

void draw_label(struct pen *pen, const char *label) {
    pen->x = 1;
    pen_text(pen, STYLE_DIM, label);
    pen->x = LABEL_WIDTH + 1;
}

void draw_paragraph(struct pen *pen, int style, const char *text) {
    pen->x = 1;
    pen_wrap(pen, style, text);
    pen_newline(pen);
}

void draw_placeholder(struct pen pen, const char *text) {
    pen_cut_left(&pen, 2);
    pen_cut_right(&pen, 2);
    pen.x = 0;
    pen.y += pen.area.height > 5;
    pen_wrap(&pen, STYLE_PLAIN, text);
}

/* To be freed. */
static char *with_visible_breaks(const char *text, size_t length) {
    struct strbuf shown = {0};
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n')
            strbuf_add(&shown, " ↵ ");
        else
            strbuf_add_char(&shown, text[i]);
    return strbuf_take(&shown);
}

void draw_editor(const struct editor *editor, struct pen *pen, int style) {
    const char *rest = editor->text + editor->caret;
    SCOPED_PTR char *before = with_visible_breaks(editor->text, editor->caret);
    SCOPED_PTR char *after = with_visible_breaks(rest, strlen(rest));
    struct pen part = pen_part(pen, pen->x, pen_room(pen) - 1 - (*after != '\0'));
    style = editor->selected ? STYLE_CURSOR : style;
    pen_tail(&part, style, before);
    pen->x += part.x;
    if (part.area.height) {
        pen->canvas->caret_x = pen->area.x + pen->x;
        pen->canvas->caret_y = part.area.y;
    }
    pen_text(pen, style, after);
}

void draw_item(const struct pen *pen, size_t index, bool current, bool focused) {
    struct pen line = pen_part(pen, 0, pen->area.width);
    canvas_add_zone(pen->canvas, line.area, ZONE_ITEM, index);
    if (current)
        pen_glyph(&line, STYLE_ACCENT, L'▶');
    if (current && focused)
        pen_restyle_line(pen, STYLE_CURSOR);
}

void draw_scroll_bar(struct pen page, int scroll, int lines) {
    int height = page.area.height;
    if (lines <= height)
        return;
    struct rect bar = {page.area.x + page.area.width, page.area.y, 1, height};
    canvas_fill(page.canvas, bar, L'│', STYLE_DIM);
    bar.height = GREATER(height * height / lines, height > 0);
    bar.y += (height - bar.height) * scroll / (lines - height);
    canvas_fill(page.canvas, bar, L'█', STYLE_ACCENT);
}

void scroll_page(struct pen *page, int *scroll, int lines) {
    *scroll = GREATER(LESSER(*scroll, lines - page->area.height), 0);
    draw_scroll_bar(*page, *scroll, lines);
    page->y = -*scroll;
}

int take_lines(int *spare, int wanted) {
    int taken = GREATER(LESSER(wanted, *spare), 0);
    *spare -= taken;
    return taken;
}

/* The word that names a declared operation's definition is not among its fields. */
static const struct field *field_of_word(const struct problem *problem, const char *key) {
    static const struct field definition = {DEFINITION_KEY, FIELD_TEXT};
    struct error ignored;
    const struct field *field = field_find(problem->operation->fields, key, &ignored);
    return field ? field : &definition;
}

void draw_problem(const struct problem *problem, struct pen *pen, int style) {
    SCOPED_PTR char *text = problem_text(problem, PROBLEM_BRIEF);
    SCOPED(strings) words = {0};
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
        *value++ = '\0';
        const struct field *field = field_of_word(problem, words.items[i]);
        if (tight && strlen(value) <= 2 && field->fallback && strcmp(field->fallback, value) == 0)
            continue;
        if (pen_room(pen) < 2) { /* or the fields so far would seem to be all */
            pen->x = pen->area.width - 1;
            pen_glyph(pen, style, L'…');
            return;
        }
        bool speaks_for_itself = field->kind != FIELD_INTEGER && (field->main || field->is_quiet);
        if (tight && speaks_for_itself && strlen(value) > 2)
            pen_text(pen, style, " ");
        else
            pen_printf(pen, STYLE_DIM, " %s=", field->key);
        pen_text(pen, style, value);
    }
}
