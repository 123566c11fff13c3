/* A sweep as curves or bars of the default and the winner. */
#include "ui/draw/draw.h"
#include "ui/input/navigation.h"

enum { STRIP_LINES = 2 };

double draw_figure_scale(const struct chart *chart, enum column_id figure, double most) {
    double top = most > 0 && isfinite(most) ? most * 1.05 : 1;
    double step = chart_round_up(top / GREATER(chart->area.height / 2, 2));
    for (int i = 0; most > 0 && i * step < top; i++)
        chart_label_y(chart, i * step / top, i ? figure_label(figure, i * step).text : "0");
    return top;
}

static void draw_title(const struct state *state, enum column_id figure, struct pen *pen) {
    const struct series *series = &state->series;
    const struct problem *problem = &document_entry(&state->document)->problem;
    pen_printf(pen, STYLE_BOLD, " %s by %s", figure_heading(figure, problem),
               dimension_name(series->across).text);
    if (plot_is_heat_map(state))
        pen_printf(pen, STYLE_BOLD, " → and %s ↓", dimension_name(series->down).text);
    else if (series->down.field)
        pen_printf(pen, STYLE_PLAIN, " at %s=%s", dimension_name(series->down).text,
                   dimension_value(series->down, problem).text);
}

/* The point under the cursor, in figures. */
static void draw_readout(const struct state *state, struct pen pen) {
    const struct entry *entry = document_entry(&state->document);
    const struct standing *standing = &entry->standing;
    pen_printf(&pen, STYLE_BOLD, " %s=%s ", dimension_name(state->series.across).text,
               dimension_value(state->series.across, &entry->problem).text);
    if (!standing->best) {
        pen_text(&pen, STYLE_DIM,
                 standing->ranking && standing->ranking->summary.reason
                     ? standing->ranking->summary.reason
                     : "has no winner yet");
        return;
    }
    if (standing->baseline)
        pen_printf(&pen, STYLE_BASELINE, "%s → ", time_label(standing->baseline->time_us).text);
    pen_printf(&pen, STYLE_GOOD, "%s ", time_label(standing->best->time_us).text);
    name_draw_alone(standing->best->candidate, STYLE_PLAIN, &pen);
}

struct curves {
    const struct state *state;
    const struct series *series;
    struct chart chart;
    double top; /* the figure at the top of the chart */
};

static struct point point_at(const struct curves *c, size_t column, bool of_default) {
    return (struct point){
        ((double)column + 0.5) / (double)c->series->columns,
        figure_of(state_plotted(c->state, column), c->state->curve_figure, of_default) / c->top};
}

static void draw_scales(struct curves *c) {
    double most = 0;
    for (size_t i = 0; i < 2 * c->series->columns; i++)
        most = fmax(most, figure_of(state_plotted(c->state, i / 2), c->state->curve_figure, i % 2));
    c->top = draw_figure_scale(&c->chart, c->state->curve_figure, most);
    /* Every 2^k-th point, counted so that a sweep from 1 is labelled at round sizes. */
    size_t every = 1;
    while (c->series->columns / every * 7 > (size_t)c->chart.area.width &&
           every < c->series->columns)
        every *= 2;
    for (size_t i = 0; i < c->series->columns; i++)
        if (state_plotted(c->state, i) && (!i || (i + 1) % every == 0 || every < 4))
            chart_label_x(
                &c->chart, point_at(c, i, false).x,
                dimension_value(c->series->across, &state_plotted(c->state, i)->problem).text);
}

static void draw_curve(const struct curves *c, bool of_default) {
    struct point last = {0, (double)NAN};
    for (size_t i = 0; i < c->series->columns; i++) {
        struct point point = point_at(c, i, of_default);
        if (isfinite(point.y))
            chart_line(&c->chart, isfinite(last.y) ? last : point, point, of_default ? L'·' : 0,
                       of_default ? STYLE_BASELINE | STYLE_BOLD : STYLE_GOOD);
        last = state_plotted(c->state, i) ? point : last;
    }
}

static void draw_marks(const struct curves *c, bool of_default) {
    bool sparse = c->series->columns * 3 <= (size_t)c->chart.area.width;
    for (size_t i = 0; i < c->series->columns; i++)
        if ((sparse || i == c->series->column) && isfinite(point_at(c, i, of_default).y))
            chart_mark(&c->chart, point_at(c, i, of_default), of_default ? L'○' : L'●',
                       of_default ? STYLE_BASELINE : STYLE_GOOD);
}

/* Values without an order, such as types, stand as bars on either side of their place. */
static void draw_bars(const struct curves *c, bool of_default) {
    const struct rect area = c->chart.area;
    int width = LESSER(area.width / (int)GREATER(c->series->columns, 1) / 3, 6);
    width = GREATER(width, 1);
    for (size_t i = 0; i < c->series->columns; i++) {
        struct point point = point_at(c, i, of_default);
        int x = chart_column(&c->chart, point.x), y = chart_row(&c->chart, point.y);
        if (isfinite(point.y))
            canvas_fill(
                c->chart.canvas,
                (struct rect){of_default ? x - width : x + 1, y, width, area.y + area.height - y},
                of_default ? L'░' : L'█', of_default ? STYLE_BASELINE : STYLE_GOOD);
    }
}

static void add_column_zones(const struct curves *c) {
    const struct series *series = c->series;
    struct rect area = c->chart.area;
    for (int x = 0; x < area.width; x++) {
        size_t column = (size_t)((x + 0.5) / area.width * (double)series->columns);
        if (state_plotted(c->state, column))
            canvas_add_zone(c->chart.canvas, (struct rect){area.x + x, area.y, 1, area.height},
                            ZONE_ITEM, series->cells[series->row * series->columns + column]);
    }
}

static void draw_curves(const struct state *state, struct pen title, struct pen pen) {
    struct curves c = {state, &state->series};
    bool numeric = dimension_is_numeric(c.series->across);
    int strip_lines = STRIP_LINES + (state->dispatching.table.points.count > 0);
    struct pen strips = pen_cut_bottom(&pen, pen.area.height > 8 ? strip_lines : 0);
    draw_title(state, state->curve_figure, &title);
    pen_text(&title, STYLE_GOOD, numeric ? "   ●⠒⠒ winner" : "   █ winner");
    const char *baseline = current_baseline(state).brief;
    pen_printf(&title, STYLE_BASELINE, "  %s %s", numeric ? "○··" : "░", baseline);
    if (pen_room(&title) >= 15 + (int)strlen(baseline))
        pen_printf(&title, STYLE_DIM, "  = the %s wins", baseline);
    if (!chart_open(&c.chart, pen))
        return;
    draw_scales(&c);
    draw_crossovers(state, &c.chart);
    double x = point_at(&c, c.series->column, false).x;
    chart_line(&c.chart, (struct point){x, 0}, (struct point){x, 1}, L'│',
               state->form.focused ? STYLE_DIM : STYLE_ACCENT | STYLE_BOLD);
    for (int of_default = 1; of_default >= 0; of_default--)
        (numeric ? draw_curve : draw_bars)(&c, of_default);
    for (int of_default = 1; numeric && of_default >= 0; of_default--)
        draw_marks(&c, of_default);
    draw_losses(state, &c.chart, c.top);
    draw_strips(state, &c.chart, strips);
    add_column_zones(&c);
}

static struct heat_cell heat_at(const struct state *state, size_t column, size_t row) {
    const struct series *series = &state->series;
    return (struct heat_cell){
        figure_of(series_entry(series, &state->document, column, row), state->heat_figure, false),
        series->cells[row * series->columns + column]};
}

/* From the first entry of the column or row; every one has some. */
static struct label heat_label(const struct state *state, size_t place, bool of_row) {
    const struct series *series = &state->series;
    const struct entry *entry = NULL;
    for (size_t i = 0; !entry; i++)
        entry = series_entry(series, &state->document, of_row ? i : place, of_row ? place : i);
    return dimension_value(of_row ? series->down : series->across, &entry->problem);
}

static void draw_map(const struct state *state, struct pen title, struct pen pen) {
    const struct series *series = &state->series;
    struct heat_grid grid = {series->columns, series->rows, series->column,
                             series->row,     heat_at,      heat_label};
    draw_title(state, state->heat_figure, &title);
    draw_heat_map(state, &grid, title, pen);
}

void draw_plot(const struct state *state, struct pen pen) {
    if (state->ranges.is_open) {
        draw_range_plot(state, pen);
        return;
    }
    if (!state->series.columns) {
        draw_placeholder(pen, "A plot needs a sweep.\n\n"
                              "Give a field several values, such as 1,8,64 or 1..512 or "
                              "64..4096:x2, or mark several in a pick list. One swept field makes "
                              "curves, two a heat map.");
        return;
    }
    if (draw_dispatch_list(state, &pen))
        return;
    struct pen title = pen_cut_top(&pen, 1);
    draw_readout(state, pen_cut_bottom(&pen, 1));
    (plot_is_heat_map(state) ? draw_map : draw_curves)(state, title, pen);
}
