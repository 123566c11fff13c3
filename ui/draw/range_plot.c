/* A span as curves or a heat map of its range table, the default and the sizes that were ranked. */
#include <inttypes.h>

#include "ui/draw/draw.h"
#include "ui/input/navigation.h"

/* The table's figure at a point and the default's; NAN where they are not known. */
struct figures {
    double of_table, of_default;
};

static struct figures figures_of(const struct span *span, struct range_sample sample,
                                 enum column_id figure) {
    struct problem problem;
    struct error ignored;
    if (figure == COLUMN_SPEEDUP)
        return (struct figures){sample.default_us / sample.time_us,
                                isnan(sample.default_us) ? (double)NAN : 1};
    if (figure == COLUMN_RATE && span_problem(span, sample.point, &problem, &ignored))
        return (struct figures){column_rate(&problem, sample.time_us),
                                column_rate(&problem, sample.default_us)};
    return (struct figures){sample.time_us, sample.default_us};
}

static struct range_sample sample_of(const struct span *span, const struct ranking *ranking) {
    const struct row *best = ranking_best(ranking), *baseline = ranking_baseline(ranking);
    return (struct range_sample){span_point_of(span, &ranking->problem),
                                 best ? best->time_us : (double)NAN,
                                 best && baseline ? baseline->time_us : (double)NAN};
}

static struct range_sample ranked_at(const struct range_view *view, struct span_point point) {
    for (size_t i = 0; i < view->ranked.count; i++)
        if (points_equal(span_point_of(&view->span, &view->ranked.items[i]->problem), point))
            return sample_of(&view->span, view->ranked.items[i]);
    return (struct range_sample){point, (double)NAN, (double)NAN};
}

/* Until there is a table, the rankings stand for it. */
static struct range_sample times_at(const struct range_view *view, struct span_point point) {
    return view->table ? ranges_times(view->table, point, &(bool){false}) : ranked_at(view, point);
}

static struct span_point point_at(const struct range_view *view, size_t column, size_t row) {
    struct span_point point = view->cursor;
    point.at[view->across] = view->stops[view->across].items[column];
    if (row != SIZE_MAX)
        point.at[!view->across] = view->stops[!view->across].items[row];
    return point;
}

static void draw_title(const struct state *state, enum column_id figure, struct pen *pen) {
    const struct range_view *view = &state->ranges;
    struct label down = dimension_name(view->span.keys[view->span.key_count - 1 - view->across]);
    pen_printf(pen, STYLE_BOLD, " %s by %s", figure_heading(figure, &view->span.top),
               dimension_name(view->span.keys[view->across]).text);
    if (plot_is_heat_map(state))
        pen_printf(pen, STYLE_BOLD, " → and %s ↓", down.text);
    else if (view->span.key_count > 1)
        pen_printf(pen, STYLE_PLAIN, " at %s=%" PRId64, down.text, view->cursor.at[!view->across]);
}

static void draw_readout(const struct state *state, struct pen pen) {
    const struct range_view *view = &state->ranges;
    const struct range_entry *entry =
        view->table ? range_table_look_up(view->table, view->cursor) : NULL;
    SCOPED_PTR char *place = span_point_text(&view->span, view->cursor);
    pen_printf(&pen, STYLE_BOLD, " %s ", place);
    if (!entry) {
        pen_text(&pen, STYLE_DIM, "has no entry yet");
        return;
    }
    bool measured;
    struct range_sample times = ranges_times(view->table, view->cursor, &measured);
    pen_text(&pen, STYLE_DIM, measured || isnan(times.time_us) ? "" : "about ");
    pen_printf(&pen, STYLE_BASELINE, "%s ", time_label(times.default_us).text);
    if (!entry->row.candidate) {
        pen_text(&pen, STYLE_BASELINE, baseline_of_table(view->table).name);
        return;
    }
    pen_text(&pen, STYLE_BASELINE, "→ ");
    pen_printf(&pen, STYLE_GOOD, "%s ", time_label(times.time_us).text);
    name_draw_alone(entry->row.candidate, STYLE_PLAIN, &pen);
}

struct range_curves {
    const struct range_view *view;
    struct chart chart;
    struct VEC_OF(struct figures) table, ranked; /* at each stop across */
    double top;                                  /* the figure at the top of the chart */
};

/* Sizes spread over decades, so the axis is logarithmic. */
static double share_of(const struct range_view *view, double value) {
    double low = (double)view->span.range.low.at[view->across];
    double high = (double)view->span.range.high.at[view->across];
    return high > low ? log(value / low) / log(high / low) : 0.5;
}

static double share_at(const struct range_view *view, size_t column) {
    return share_of(view, (double)view->stops[view->across].items[column]);
}

static void draw_scales(struct range_curves *c, enum column_id figure) {
    const struct range_view *view = c->view;
    double most = 0;
    for (size_t i = 0; i < c->table.count; i++)
        most = fmax(fmax(most, c->ranked.items[i].of_table),
                    fmax(c->table.items[i].of_table, c->table.items[i].of_default));
    c->top = draw_figure_scale(&c->chart, figure, most);
    int64_t low = view->span.range.low.at[view->across],
            high = view->span.range.high.at[view->across];
    int last = chart_column(&c->chart, share_of(view, (double)high));
    struct label end = text_real((double)high);
    for (int64_t size = low; size < high; size = INT64_C(2) << ilogb((double)size)) {
        double x = share_of(view, (double)size);
        if (chart_column(&c->chart, x) + 2 * (int)strlen(end.text) < last)
            chart_label_x(&c->chart, x, text_real((double)size).text);
    }
    chart_label_x(&c->chart, share_of(view, (double)high), end.text);
}

static void draw_curve(const struct range_curves *c, bool of_default) {
    struct point last = {0, (double)NAN};
    for (size_t i = 0; i < c->table.count; i++) {
        const struct figures *at = &c->table.items[i];
        struct point point = {share_at(c->view, i),
                              (of_default ? at->of_default : at->of_table) / c->top};
        if (!isfinite(point.y))
            continue;
        chart_line(&c->chart, isfinite(last.y) ? last : point, point, of_default ? L'·' : 0,
                   of_default ? STYLE_BASELINE | STYLE_BOLD : STYLE_GOOD);
        last = point;
    }
}

/* A click takes the nearest stop. */
static void add_zones(const struct range_curves *c) {
    struct rect area = c->chart.area;
    size_t column = 0;
    for (int x = 0; x < area.width; x++) {
        while (column + 1 < c->table.count &&
               share_at(c->view, column) + share_at(c->view, column + 1) <
                   2 * (x + 0.5) / area.width)
            column++;
        canvas_add_zone(c->chart.canvas, (struct rect){area.x + x, area.y, 1, area.height},
                        ZONE_ITEM,
                        range_view_stop_at(c->view, point_at(c->view, column, SIZE_MAX)));
    }
}

/* A letter and a line for each entry that the curves pass through. */
static void draw_strip(const struct range_curves *c, struct pen pen) {
    const struct range_view *view = c->view;
    const struct range_entries *entries = &view->table->entries;
    SCOPED(strmap) letters = range_letters(view->table);
    pen_right(&pen, c->chart.area.x - pen.area.x - 2, STYLE_DIM, "entries");
    for (const struct range_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        struct span_point point = view->cursor;
        point.at[view->across] = entry->range.low.at[view->across];
        if (!range_holds(entry->range, point))
            continue;
        double before = (double)(point.at[view->across] - view->span.steps[view->across]);
        double start = share_of(view, (before + (double)point.at[view->across]) / 2);
        double high = (double)entry->range.high.at[view->across];
        int end = chart_column(&c->chart,
                               share_of(view, high + (double)view->span.steps[view->across] / 2));
        uint32_t letter = letter_for(&letters, entry->row.candidate);
        pen.x = chart_column(&c->chart, start) - pen.area.x;
        pen_glyph(&pen, letter_style(letter) | STYLE_BOLD, letter);
        while (pen.area.x + pen.x <= end && pen_room(&pen) > 0)
            pen_glyph(&pen, letter_style(letter), view->table->pinned ? L'━' : L'─');
    }
}

static void draw_curves(const struct state *state, struct pen title, struct pen pen) {
    const struct range_view *view = &state->ranges;
    struct range_curves c = {view};
    struct pen strip = pen_cut_bottom(&pen, view->table && pen.area.height > 6);
    draw_title(state, state->curve_figure, &title);
    pen_text(&title, STYLE_GOOD, view->table ? "   ⠒⠒ table" : " ");
    pen_text(&title, STYLE_ACCENT, "  ● ranked");
    pen_printf(&title, STYLE_BASELINE, "  ·· %s", current_baseline(state).brief);
    if (!chart_open(&c.chart, pen))
        return;
    for (size_t i = 0; i < view->stops[view->across].count; i++) {
        struct span_point point = point_at(view, i, SIZE_MAX);
        VEC_PUSH(&c.table, figures_of(&view->span, times_at(view, point), state->curve_figure));
        VEC_PUSH(&c.ranked, figures_of(&view->span, ranked_at(view, point), state->curve_figure));
    }
    draw_scales(&c, state->curve_figure);
    double x = share_of(view, (double)view->cursor.at[view->across]);
    chart_line(&c.chart, (struct point){x, 0}, (struct point){x, 1}, L'│',
               state->form.focused ? STYLE_DIM : STYLE_ACCENT | STYLE_BOLD);
    draw_curve(&c, true);
    draw_curve(&c, false);
    for (size_t i = 0; i < c.ranked.count; i++)
        if (isfinite(c.ranked.items[i].of_table))
            chart_mark(&c.chart,
                       (struct point){share_at(view, i), c.ranked.items[i].of_table / c.top}, L'●',
                       STYLE_ACCENT);
    if (view->table)
        draw_strip(&c, strip);
    add_zones(&c);
    VEC_FREE(&c.table);
    VEC_FREE(&c.ranked);
}

static struct heat_cell heat_at(const struct state *state, size_t column, size_t row) {
    const struct range_view *view = &state->ranges;
    struct span_point point = point_at(view, column, row);
    return (struct heat_cell){
        figures_of(&view->span, times_at(view, point), state->heat_figure).of_table,
        range_view_stop_at(view, point)};
}

static struct label heat_label(const struct state *state, size_t place, bool of_row) {
    const struct range_view *view = &state->ranges;
    return text_real((double)view->stops[of_row != view->across].items[place]);
}

static void draw_map(const struct state *state, struct pen title, struct pen pen) {
    const struct range_view *view = &state->ranges;
    size_t stop = range_view_stop_at(view, view->cursor);
    size_t places[SPAN_KEYS] = {stop % view->stops[0].count, stop / view->stops[0].count};
    struct heat_grid grid = {view->stops[view->across].count,
                             view->stops[!view->across].count,
                             places[view->across],
                             places[!view->across],
                             heat_at,
                             heat_label};
    draw_title(state, state->heat_figure, &title);
    draw_heat_map(state, &grid, title, pen);
}

void draw_range_plot(const struct state *state, struct pen pen) {
    if (draw_range_list(state, &pen))
        return;
    struct pen title = pen_cut_top(&pen, 1);
    draw_readout(state, pen_cut_bottom(&pen, 1));
    (plot_is_heat_map(state) ? draw_map : draw_curves)(state, title, pen);
}
