/* Two swept fields as a heat map. */
#include "ui/draw/draw.h"

enum { MOST_CELL_WIDTH = 11, MOST_CELL_HEIGHT = 3, LEAST_LABELLED_WIDTH = 4, ROW_LABEL_WIDTH = 10 };

struct heat {
    enum column_id figure;
    double least, most;
    int cell_width, cell_height;
    int wide, high; /* how many cells show */
    size_t left, top;
};

static void fill_heat(struct canvas *canvas, struct rect area, int level) {
    static const uint32_t shades[HEAT_LEVELS] = {'.', ':', L'░', L'▒', L'▓', L'█'};
    canvas_fill(canvas, area, canvas->has_heat ? ' ' : shades[level],
                canvas->has_heat ? STYLE_HEAT + level : STYLE_ACCENT);
}

/* Rates and times span decades, so the levels are evenly spaced in the logarithm. */
static void draw_cell(const struct heat *heat, double value, bool current, struct pen pen) {
    double share = log(value / heat->least) / log(heat->most / heat->least);
    int level = (int)fmin(fmax(share * HEAT_LEVELS, 0), HEAT_LEVELS - 1);
    int style = isfinite(value) && pen.canvas->has_heat ? STYLE_HEAT + level : STYLE_PLAIN;
    struct label text = {""};
    if (pen.area.width >= LEAST_LABELLED_WIDTH)
        text = figure_label(heat->figure, value);
    int slack = pen.area.width - canvas_measure(text.text);
    if (isfinite(value))
        fill_heat(pen.canvas, pen.area, level);
    pen.y = (pen.area.height - 1) / 2;
    const char *margin = slack >= 4 ? " " : "";
    pen.x = (slack + 1) / 2 - (int)strlen(margin);
    if (slack > 0 && *text.text)
        pen_printf(&pen, style | (current ? STYLE_BOLD : 0), "%s%s%s", margin, text.text, margin);
    if (!current)
        return;
    pen.x = pen.area.width - 1;
    pen_glyph(&pen, STYLE_CURSOR | STYLE_BOLD, pen.x ? ']' : 'X');
    pen.x = 0;
    if (pen.area.width > 1)
        pen_glyph(&pen, STYLE_CURSOR | STYLE_BOLD, '[');
}

static struct heat measure_heat(const struct state *state, struct rect area) {
    const struct series *series = &state->series;
    struct heat heat = {state->heat_figure, (double)NAN, (double)NAN};
    for (size_t i = 0; i < series->columns * series->rows; i++) {
        double value = figure_of(
            series_entry(series, &state->document, i % series->columns, i / series->columns),
            heat.figure, false);
        heat.least = fmin(heat.least, value);
        heat.most = fmax(heat.most, value);
    }
    heat.cell_width = GREATER(LESSER(area.width / (int)series->columns, MOST_CELL_WIDTH), 1);
    heat.cell_height = GREATER(LESSER(area.height / (int)series->rows, MOST_CELL_HEIGHT), 1);
    heat.wide = LESSER(area.width / heat.cell_width, (int)series->columns);
    heat.high = LESSER(area.height / heat.cell_height, (int)series->rows);
    heat.left = cursor_centred(series->column, series->columns, heat.wide);
    heat.top = cursor_centred(series->row, series->rows, heat.high);
    return heat;
}

/* The first entry in a column, or with `in_row` in a row; every one has some. */
static const struct problem *first_problem(const struct state *state, size_t place, bool in_row) {
    const struct entry *entry = NULL;
    for (size_t i = 0; !entry; i++)
        entry =
            series_entry(&state->series, &state->document, in_row ? i : place, in_row ? place : i);
    return &entry->problem;
}

static void draw_labels(const struct state *state, const struct heat *heat, struct pen across,
                        struct pen down) {
    const struct series *series = &state->series;
    for (int x = 0; x < heat->wide; x++) {
        size_t column = heat->left + (size_t)x;
        struct label label = dimension_value(series->across, first_problem(state, column, false));
        int start =
            x * heat->cell_width + GREATER(heat->cell_width - (int)strlen(label.text) + 1, 0) / 2;
        if ((x && start <= across.x) || start + (int)strlen(label.text) > across.area.width)
            continue;
        across.x = start;
        pen_text(&across, column == series->column ? STYLE_BOLD : STYLE_DIM, label.text);
    }
    for (int y = 0; y < heat->high; y++) {
        size_t row = heat->top + (size_t)y;
        down.x = 0;
        down.y = y * heat->cell_height + (heat->cell_height - 1) / 2;
        pen_right(&down, ROW_LABEL_WIDTH - 1, row == series->row ? STYLE_BOLD : STYLE_DIM,
                  dimension_value(series->down, first_problem(state, row, true)).text);
    }
}

static void draw_cells(const struct state *state, const struct heat *heat, struct pen pen) {
    const struct series *series = &state->series;
    for (int i = 0; i < heat->wide * heat->high; i++) {
        int x = i % heat->wide, y = i / heat->wide;
        size_t column = heat->left + (size_t)x, row = heat->top + (size_t)y;
        const struct entry *entry = series_entry(series, &state->document, column, row);
        struct rect cell = {pen.area.x + x * heat->cell_width, pen.area.y + y * heat->cell_height,
                            heat->cell_width, heat->cell_height};
        if (!entry)
            continue;
        draw_cell(heat, figure_of(entry, heat->figure, false),
                  column == series->column && row == series->row, (struct pen){pen.canvas, cell});
        canvas_add_zone(pen.canvas, cell, ZONE_ITEM, series->cells[row * series->columns + column]);
    }
}

void draw_heat_map(const struct state *state, struct pen title, struct pen pen) {
    struct pen down = pen_cut_left(&pen, ROW_LABEL_WIDTH);
    struct pen across = pen_cut_top(&pen, 1);
    pen_cut_top(&down, 1);
    pen_cut_right(&pen, 1);
    struct heat heat = measure_heat(state, pen.area);
    draw_plot_title(state, heat.figure, &title);
    pen_printf(&title, STYLE_PLAIN, "   %s ", figure_label(heat.figure, heat.least).text);
    for (int level = 0; level < HEAT_LEVELS; level++, title.x += 2)
        fill_heat(pen.canvas, pen_part(&title, title.x, 2).area, level);
    pen_printf(&title, STYLE_PLAIN, " %s", figure_label(heat.figure, heat.most).text);
    draw_labels(state, &heat, across, down);
    draw_cells(state, &heat, pen);
}
