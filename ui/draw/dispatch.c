/* A plot's dispatch table, and the strips under its chart. */
#include <inttypes.h>

#include "dispatch/pin.h"
#include "dispatch/wanted.h"
#include "ui/draw/draw.h"

enum { LETTERS = 52, LEAST_PLOT_LINES = 16, LEAST_LIST_WIDTH = 35 };

uint32_t letter_for(struct strmap *letters, const char *candidate) {
    size_t letter;
    if (!candidate)
        return '=';
    strmap_number(letters, candidate, &letter);
    return letter < LETTERS ? (uint32_t)((letter < 26 ? 'a' : 'A') + letter % 26) : '+';
}

static uint32_t letter_of_row(struct strmap *letters, const struct row *row) {
    return letter_for(letters, row->baseline ? NULL : row->candidate);
}

int letter_style(uint32_t letter) {
    return letter == '=' ? STYLE_BASELINE : letter % 2 ? STYLE_GOOD : STYLE_ACCENT;
}

static struct strmap letters_of_winners(const struct state *state) {
    const struct dispatch_points *points = &state->dispatching.table.points;
    struct strmap letters = {0};
    for (size_t i = 0; i < state->series.columns; i++) {
        const struct entry *entry = state_plotted(state, i);
        if (entry && entry->standing.best)
            letter_of_row(&letters, entry->standing.best);
    }
    for (size_t i = 0; i < points->count; i++)
        letter_of_row(&letters, points->items[i].row);
    return letters;
}

/* A library's default at one size may be an ordinary candidate at the next. */
static uint32_t entry_letter(struct strmap *letters, const struct dispatch_entry *entry) {
    size_t at = 0;
    while (at + 1 < entry->point_count && entry->points[at].row->baseline)
        at++;
    return letter_of_row(letters, entry->points[at].row);
}

static size_t column_of(const struct dispatching *dispatching, const struct dispatch_point *point) {
    return dispatching->columns.items[point - dispatching->table.points.items];
}

static double share_at(const struct state *state, const struct dispatch_point *point) {
    return ((double)column_of(&state->dispatching, point) + 0.5) / (double)state->series.columns;
}

/* A line between neighbouring entries, unless there are too many. */
void draw_crossovers(const struct state *state, const struct chart *chart) {
    const struct dispatch_entries *entries = &state->dispatching.table.entries;
    for (size_t i = 1; entries->count * 8 <= (size_t)chart->area.width && i < entries->count; i++) {
        const struct dispatch_point *first = entries->items[i].points;
        double x = (share_at(state, first - 1) + share_at(state, first)) / 2;
        chart_line(chart, (struct point){x, 0}, (struct point){x, 1}, L'┊', STYLE_DIM);
    }
}

/* A mark where the table's choice lies off the winners' curve; `top` is the chart's top figure. */
void draw_losses(const struct state *state, const struct chart *chart, double top) {
    const struct dispatch_points *points = &state->dispatching.table.points;
    for (size_t i = 0; i < points->count; i++) {
        const struct dispatch_point *point = &points->items[i];
        double y = column_value(state->curve_figure, point->ranking, point->row) / top;
        double best = column_value(state->curve_figure, point->ranking, point->best) / top;
        if (isfinite(y) && chart_row(chart, y) != chart_row(chart, best))
            chart_mark(chart, (struct point){share_at(state, point), y}, L'×', STYLE_WARNING);
    }
}

static void draw_dispatch_strip(const struct state *state, const struct chart *chart,
                                struct strmap *letters, struct pen pen) {
    const struct dispatching *dispatching = &state->dispatching;
    const struct dispatch_table *table = &dispatching->table;
    pen_right(&pen, chart->area.x - pen.area.x - 2, STYLE_DIM, "dispatch");
    for (size_t i = 0; i < table->entries.count; i++) {
        const struct dispatch_entry *entry = &table->entries.items[i];
        const struct dispatch_point *last = &entry->points[entry->point_count - 1];
        uint32_t letter = entry_letter(letters, entry);
        int end = chart_column(chart, share_at(state, last)) - pen.area.x;
        pen.x = chart_column(chart, share_at(state, entry->points)) - pen.area.x;
        pen_glyph(&pen, letter_style(letter) | STYLE_BOLD, letter);
        while (pen.x <= end && pen_room(&pen) > 0)
            pen_glyph(&pen, letter_style(letter), entry->pinned ? L'━' : L'─');
    }
    for (size_t i = 0; i < table->points.count; i++) {
        pen.x = chart_column(chart, share_at(state, &table->points.items[i])) - pen.area.x;
        if (table->points.items[i].key.at[0] == dispatching->mark)
            pen_glyph(&pen, STYLE_WARNING | STYLE_BOLD, L'▲');
    }
}

void draw_strips(const struct state *state, const struct chart *chart, struct pen pen) {
    SCOPED(strmap) letters = letters_of_winners(state);
    struct pen dips = pen_part(&pen, 0, pen.area.width);
    pen_newline(&pen);
    pen_right(&dips, chart->area.x - pen.area.x - 2, STYLE_DIM, "dips");
    pen_right(&pen, chart->area.x - pen.area.x - 2, STYLE_DIM, "winner");
    for (size_t i = 0; i < state->series.columns; i++) {
        const struct entry *entry = state_plotted(state, i);
        if (!entry || !entry->standing.best)
            continue;
        pen.x = dips.x =
            chart_column(chart, ((double)i + 0.5) / (double)state->series.columns) - pen.area.x;
        if (series_dips(&state->series, &state->document, i))
            pen_glyph(&dips, STYLE_WARNING, L'▼');
        uint32_t letter = letter_of_row(&letters, entry->standing.best);
        pen_glyph(&pen, letter_style(letter), letter);
    }
    pen_newline(&pen);
    draw_dispatch_strip(state, chart, &letters, pen);
}

static void draw_heading(const struct dispatching *dispatching, struct pen pen) {
    const struct dispatch_table *table = &dispatching->table;
    char title[160];
    TEXT_FORMAT(title, "Dispatch, tolerance %g%%: %s, worst +%.1f%%, mean +%.1f%%",
                dispatching->options.tolerance_percent,
                text_counted(table->entries.count, "entry").text, 100 * table->cost.worst,
                100 * table->cost.mean);
    draw_rule(&pen, title);
}

static void draw_entry(const struct state *state, const struct dispatch_entry *entry,
                       uint32_t letter, struct pen *pen) {
    const struct dispatch_entries *entries = &state->dispatching.table.entries;
    int digits = (int)strlen(text_real((double)entries->items[entries->count - 1].key.at[0]).text);
    pen->x = 1;
    pen_glyph(pen, letter_style(letter) | STYLE_BOLD, letter);
    pen_printf(pen, STYLE_PLAIN, " %s<=%-*" PRId64 " ", dimension_name(state->series.across).text,
               digits, entry->key.at[0]);
    pen_printf(pen, entry->cost.worst > 0 ? STYLE_WARNING : STYLE_DIM, "%+5.1f%% ",
               100 * entry->cost.worst);
    if (entry->pinned)
        pen_text(pen, STYLE_WARNING | STYLE_BOLD, "pinned ");
    name_draw_alone(entry->candidate, STYLE_PLAIN, pen);
}

/* What the user should know of the cursor's entry, or NULL. To be freed. */
static char *remark_on(const struct state *state) {
    const struct dispatching *dispatching = &state->dispatching;
    const struct dispatch_entry *entry =
        &dispatching->table.entries.items[dispatching_current(state)];
    size_t open = dispatch_open_borders(&dispatching->table);
    if (*dispatching->trouble.text)
        return xasprintf("Not pinned%s: %s", dispatching->table.unraced ? " until D measures" : "",
                         dispatching->trouble.text);
    if (entry->pinned)
        return xasprintf("Pinned: %s.", pin_caveat(entry));
    if (open && dispatching->options.tolerance_percent > 0)
        return xasprintf("Crossovers not raced from both sides: %zu. D races them.", open);
    return NULL;
}

static int draw_remark(const char *remark, struct pen pen) {
    if (!remark)
        return 0;
    pen.x = 1;
    pen_wrap(&pen, STYLE_DIM, remark);
    return pen.y + 1;
}

static void draw_entries(const struct state *state, struct pen pen) {
    const struct dispatching *dispatching = &state->dispatching;
    const struct dispatch_entries *entries = &dispatching->table.entries;
    SCOPED(strmap) letters = letters_of_winners(state);
    size_t at = dispatching_current(state), count = entries->count;
    size_t top = cursor_centred(at, count, pen.area.height);
    for (size_t i = top; i < count && pen.y < pen.area.height; i++, pen_newline(&pen)) {
        const struct dispatch_entry *entry = &entries->items[i];
        size_t cell =
            state->series.row * state->series.columns + column_of(dispatching, entry->points);
        draw_entry(state, entry, entry_letter(&letters, entry), &pen);
        draw_item(&pen, state->series.cells[cell], i == at,
                  dispatching->expanded && !state->form.focused);
    }
}

struct pen draw_cut_entries(struct pen *pen, size_t count, const char *remark, bool expanded) {
    int room = pen->area.height;
    if (!expanded && (room <= LEAST_PLOT_LINES / 2 || pen->area.width < LEAST_LIST_WIDTH))
        return pen_cut_bottom(pen, 0);
    int remark_lines = draw_remark(remark, pen_for_measuring(pen));
    int entry_lines = LESSER(GREATER((room - LEAST_PLOT_LINES) / 2, 1), (int)count);
    remark_lines = LESSER(remark_lines, 2);
    struct pen list = pen_cut_bottom(pen, expanded ? room : 1 + entry_lines + remark_lines);
    draw_remark(remark, pen_cut_bottom(&list, LESSER(remark_lines, list.area.height - 1)));
    return list;
}

bool draw_dispatch_list(const struct state *state, struct pen *pen) {
    const struct dispatching *dispatching = &state->dispatching;
    if (!dispatching->table.entries.count)
        return false;
    bool expanded = dispatching->expanded && state->view == VIEW_PLOT;
    SCOPED_PTR char *remark = state->view == VIEW_PLOT ? remark_on(state) : NULL;
    struct pen list = draw_cut_entries(pen, dispatching->table.entries.count, remark, expanded);
    draw_heading(dispatching, pen_cut_top(&list, 1));
    draw_entries(state, list);
    return expanded;
}
