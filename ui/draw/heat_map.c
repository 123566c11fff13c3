/* A figure by two fields, as a heat map. */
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

static struct heat measure_heat(const struct state *state, const struct heat_grid *grid,
                                struct rect area) {
    struct heat heat = {state->heat_figure, (double)NAN, (double)NAN};
    for (size_t i = 0; i < grid->columns * grid->rows; i++) {
        double value = grid->cell(state, i % grid->columns, i / grid->columns).value;
        heat.least = fmin(heat.least, value);
        heat.most = fmax(heat.most, value);
    }
    heat.cell_width = GREATER(LESSER(area.width / (int)grid->columns, MOST_CELL_WIDTH), 1);
    heat.cell_height = GREATER(LESSER(area.height / (int)grid->rows, MOST_CELL_HEIGHT), 1);
    heat.wide = LESSER(area.width / heat.cell_width, (int)grid->columns);
    heat.high = LESSER(area.height / heat.cell_height, (int)grid->rows);
    heat.left = cursor_centred(grid->column, grid->columns, heat.wide);
    heat.top = cursor_centred(grid->row, grid->rows, heat.high);
    return heat;
}

static void draw_labels(const struct state *state, const struct heat_grid *grid,
                        const struct heat *heat, struct pen across, struct pen down) {
    for (int x = 0; x < heat->wide; x++) {
        size_t column = heat->left + (size_t)x;
        struct label label = grid->label(state, column, false);
        int start =
            x * heat->cell_width + GREATER(heat->cell_width - (int)strlen(label.text) + 1, 0) / 2;
        if ((x && start <= across.x) || start + (int)strlen(label.text) > across.area.width)
            continue;
        across.x = start;
        pen_text(&across, column == grid->column ? STYLE_BOLD : STYLE_DIM, label.text);
    }
    for (int y = 0; y < heat->high; y++) {
        size_t row = heat->top + (size_t)y;
        down.x = 0;
        down.y = y * heat->cell_height + (heat->cell_height - 1) / 2;
        pen_right(&down, ROW_LABEL_WIDTH - 1, row == grid->row ? STYLE_BOLD : STYLE_DIM,
                  grid->label(state, row, true).text);
    }
}

static void draw_cells(const struct state *state, const struct heat_grid *grid,
                       const struct heat *heat, struct pen pen) {
    for (int i = 0; i < heat->wide * heat->high; i++) {
        int x = i % heat->wide, y = i / heat->wide;
        size_t column = heat->left + (size_t)x, row = heat->top + (size_t)y;
        struct heat_cell content = grid->cell(state, column, row);
        struct rect cell = {pen.area.x + x * heat->cell_width, pen.area.y + y * heat->cell_height,
                            heat->cell_width, heat->cell_height};
        if (content.item == SIZE_MAX)
            continue;
        draw_cell(heat, content.value, column == grid->column && row == grid->row,
                  (struct pen){pen.canvas, cell});
        canvas_add_zone(pen.canvas, cell, ZONE_ITEM, content.item);
    }
}

void draw_heat_map(const struct state *state, const struct heat_grid *grid, struct pen title,
                   struct pen pen) {
    struct pen down = pen_cut_left(&pen, ROW_LABEL_WIDTH);
    struct pen across = pen_cut_top(&pen, 1);
    pen_cut_top(&down, 1);
    pen_cut_right(&pen, 1);
    struct heat heat = measure_heat(state, grid, pen.area);
    pen_printf(&title, STYLE_PLAIN, "   %s ", figure_label(heat.figure, heat.least).text);
    for (int level = 0; level < HEAT_LEVELS; level++, title.x += 2)
        fill_heat(pen.canvas, pen_part(&title, title.x, 2).area, level);
    pen_printf(&title, STYLE_PLAIN, " %s", figure_label(heat.figure, heat.most).text);
    struct baseline_words baseline = current_baseline(state);
    if (heat.figure == COLUMN_SPEEDUP && baseline.is_ours)
        pen_printf(&title, STYLE_BASELINE, " %s", baseline.brief);
    draw_labels(state, grid, &heat, across, down);
    draw_cells(state, grid, &heat, pen);
}
