/* The live table. */
#include "ui/draw/draw.h"
#include "ui/jobs/jobs.h"

enum { BAR = COLUMN_COUNT, GUTTER = 2, RANK_WIDTH = 4, FOOTER_LINES = 3 };
enum { SHORT_NAME = 12, LEAST_BAR = 4, MODEST_BAR = 8, MOST_BAR = 32, LEAST_KERNEL = 24 };

enum name_room { NAMES_CUT, NAMES_APART, NAMES_WHOLE };

/* Columns join in this order while the names keep the room that goes with each. */
static const struct {
    int id, width;
    enum name_room names;
} offers[] = {
    {COLUMN_TIME, 9, NAMES_CUT},        {COLUMN_SPEEDUP, 8, NAMES_CUT},
    {COLUMN_SPREAD, 6, NAMES_APART},    {COLUMN_RATE, 7, NAMES_APART},
    {BAR, LEAST_BAR, NAMES_APART},      {COLUMN_STATUS, 7, NAMES_WHOLE},
    {COLUMN_ERROR, 7, NAMES_WHOLE},     {COLUMN_CEILING, 7, NAMES_WHOLE},
    {COLUMN_WORKSPACE, 9, NAMES_WHOLE}, {COLUMN_SAMPLES, 7, NAMES_WHOLE},
    {COLUMN_TRAITS, 14, NAMES_WHOLE},
};

struct table_layout {
    int widths[COLUMN_COUNT + 1]; /* 0 for a column that is left out */
    int kernel_x;                 /* where in the names' column the first kernel's starts, or 0 */
};

static struct table_layout plan_columns(const struct table *table, int width) {
    struct table_layout plan = {.widths[COLUMN_RANK] = RANK_WIDTH};
    const int needs[] = {[NAMES_CUT] = SHORT_NAME,
                         [NAMES_APART] = GREATER(table->names.least_width, SHORT_NAME),
                         [NAMES_WHOLE] = GREATER(table->names.full_width, SHORT_NAME + 6)};
    int room = width - GUTTER - RANK_WIDTH;
    for (size_t i = 0; i < COUNT_OF(offers); i++) {
        bool sorted = offers[i].id == (int)table->sort;
        int need = LESSER(needs[sorted ? NAMES_CUT : offers[i].names], width * 3 / 5);
        if (room - offers[i].width - 1 < need)
            continue;
        plan.widths[offers[i].id] = offers[i].width;
        room -= offers[i].width + 1;
    }
    /* What is left goes to the bar, and to the name of the row's kernel if enough is. */
    int spare = GREATER(room - needs[NAMES_WHOLE], 0);
    bool kernels = spare >= LEAST_KERNEL + MODEST_BAR;
    int extra = plan.widths[BAR] ? LESSER(spare, kernels ? MODEST_BAR : MOST_BAR) : 0;
    plan.widths[BAR] += extra;
    plan.widths[COLUMN_CANDIDATE] = room - extra;
    plan.kernel_x = kernels ? needs[NAMES_WHOLE] + 2 : 0;
    return plan;
}

static int bar_span(const struct table_layout *plan) {
    return plan->widths[BAR] ? plan->widths[BAR] + 1 : 0;
}

static void draw_heading(const struct state *state, const struct table_layout *plan,
                         struct pen pen) {
    const struct table *table = &state->table;
    canvas_fill(pen.canvas, pen.area, ' ', STYLE_BAND);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        int width = plan->widths[id] + (id == COLUMN_RANK        ? GUTTER - 1
                                        : id == COLUMN_CANDIDATE ? bar_span(plan)
                                                                 : 0);
        if (!plan->widths[id])
            continue;
        const char *heading = column_heading(id, table->ranking);
        bool sorted = id == table->sort && (id != COLUMN_RANK || table->reversed);
        struct pen cell = pen_part(&pen, GREATER(pen.x, 0), width + (id != COLUMN_RANK));
        cell.x = columns[id].right_aligned ? cell.area.width - canvas_measure(heading) - 1 : 0;
        pen_glyph(&cell, STYLE_BAND,
                  !sorted                                           ? ' '
                  : columns[id].larger_is_better != table->reversed ? L'▼'
                                                                    : L'▲');
        if (id == COLUMN_CANDIDATE)
            name_column_draw_heading(&table->names, STYLE_BAND, &cell);
        else
            pen_text(&cell, STYLE_BAND | (sorted ? STYLE_BOLD : 0), heading);
        cell.x = plan->kernel_x + 1;
        if (id == COLUMN_CANDIDATE && plan->kernel_x)
            pen_text(&cell, STYLE_BAND, "kernel");
        if (state->view == VIEW_TABLE)
            canvas_add_zone(pen.canvas, cell.area, ZONE_COLUMN, id);
        pen.x += cell.area.width;
    }
}

static int row_style(const struct row *row) {
    int colour = row->baseline ? STYLE_BASELINE : row->rank == 1 || row->tied ? STYLE_GOOD : 0;
    if (row->status == STATUS_UNVERIFIED && !row->baseline)
        return STYLE_WARNING;
    return row->status > STATUS_UNVERIFIED ? STYLE_DIM : colour | (row->rank == 1 ? STYLE_BOLD : 0);
}

static void draw_figures(const struct table *table, const struct table_layout *plan,
                         const struct row *row, struct pen *pen) {
    for (enum column_id id = COLUMN_TIME; id < COLUMN_COUNT; id++) {
        int width = plan->widths[id];
        if (!width)
            continue;
        struct label text = cell_label(id, table->ranking, row);
        if (id == COLUMN_STATUS && row->status == STATUS_UNVERIFIED)
            TEXT_COPY(text.text, "unver.");
        int style = id == COLUMN_STATUS                         ? status_style(row->status)
                    : id == COLUMN_TIME || id == COLUMN_SPEEDUP ? row_style(row)
                    : id == COLUMN_RATE                         ? STYLE_PLAIN
                                                                : STYLE_DIM;
        struct pen cell = pen_part(pen, pen->x + 1, width);
        if (columns[id].right_aligned)
            pen_right(&cell, width, style, text.text);
        else
            pen_text(&cell, style, text.text);
        pen->x += width + 1;
    }
}

/* The longest launch: the first is often a memset or a copy. */
static const char *main_kernel_of(const struct row *row) {
    const struct launch *longest = NULL;
    for (size_t i = 0; i < row->launches.count; i++)
        if (!longest || row->launches.items[i].duration_us > longest->duration_us)
            longest = &row->launches.items[i];
    return longest && longest->name ? longest->name : "";
}

static void draw_row(const struct table *table, const struct table_layout *plan,
                     const struct row *row, struct pen pen) {
    int style = row_style(row), name_width = plan->widths[COLUMN_CANDIDATE];
    struct label rank = cell_label(COLUMN_RANK, table->ranking, row);
    if (row->status == STATUS_UNVERIFIED)
        TEXT_COPY(rank.text, "?");
    pen_right(&pen, GUTTER + RANK_WIDTH - 2 + (row->tied || row->rank > 9999), style, rank.text);
    pen.x = GUTTER + RANK_WIDTH - 1;
    if (strings_contain(&table->marks, row->candidate))
        pen_glyph(&pen, STYLE_WARNING | STYLE_BOLD, '*');
    else
        pen_glyph(&pen, STYLE_BASELINE, row->baseline ? L'◆' : ' ');
    struct pen name = pen_part(&pen, pen.x, name_width);
    name_column_draw(&table->names, row->candidate, style, &name);
    name.x = GREATER(plan->kernel_x, name.x + 1);
    if (plan->kernel_x)
        pen_text(&name, STYLE_DIM, main_kernel_of(row));
    pen.x += name_width + (!row_is_timed(row) || plan->widths[BAR]);
    if (!row_is_timed(row)) {
        pen_text(&pen, status_style(row->status), choice_name(status_choices, row->status));
        if (row->reason)
            pen_printf(&pen, STYLE_DIM, ": %s", row->reason);
        return;
    }
    pen_bar(&pen, plan->widths[BAR], style ? style % STYLE_BOLD : STYLE_ACCENT,
            table->ranking->rows.items[0]->time_us / row->time_us);
    draw_figures(table, plan, row, &pen);
}

/* The defaults that are not among the `count` rows from the top. */
static size_t list_pinned(const struct table *table, size_t count, const struct row *pinned[2]) {
    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(table->baselines); i++) {
        bool visible = !table->baselines[i];
        for (size_t j = table->top; j < LESSER(table->top + count, table->rows.count); j++)
            visible |= table->rows.items[j] == table->baselines[i];
        if (!visible)
            pinned[found++] = table->baselines[i];
    }
    return found;
}

/* Scrolls, and returns how many rows fit above the pinned ones. */
static size_t fit_rows(struct table *table, int height, const struct row *pinned[2],
                       size_t *pinned_count) {
    size_t top = table->top;
    for (int reserved = 0;; reserved++) {
        int lines = height - reserved;
        table->top = cursor_scrolled(top, table->at, table->rows.count, lines);
        *pinned_count = height < 4 ? 0 : list_pinned(table, (size_t)lines, pinned);
        if ((int)*pinned_count <= reserved)
            return LESSER((size_t)lines, table->rows.count - table->top);
    }
}

static void draw_rows(struct state *state, const struct table_layout *plan, struct pen pen) {
    struct table *table = &state->table;
    const struct row *pinned[2];
    size_t pinned_count, count = fit_rows(table, pen.area.height, pinned, &pinned_count);
    for (size_t i = 0; i < count + pinned_count; i++, pen_newline(&pen)) {
        size_t at = table->top + i;
        draw_row(table, plan, i < count ? table->rows.items[at] : pinned[i - count], pen);
        if (state_shows_previous(state))
            pen_restyle_line(&pen, STYLE_DIM);
        if (state->view == VIEW_TABLE && i < count)
            draw_item(&pen, at, at == table->at, !state->form.focused);
    }
    if (!count && *table->filter)
        draw_placeholder(pen, "No row matches the filter; Esc drops it.");
}

/* The cursor's row in full: its whole name, and the figures that have no column. */
static void draw_footer(const struct table *table, const struct table_layout *plan,
                        struct pen pen) {
    static const enum column_id extras[] = {COLUMN_STATUS, COLUMN_ERROR, COLUMN_CEILING,
                                            COLUMN_WORKSPACE, COLUMN_TRAITS};
    SCOPED_PTR char *legend =
        xasprintf(" ◆ %s  " TIE_MARK " tied for best  " SEARCH_MARK " not a finalist ",
                  baseline_of(table->ranking).brief);
    const struct row *row = table_row(table);
    struct pen rule = pen;
    struct label place = {""};
    if (row)
        TEXT_FORMAT(place.text, "Row %zu of %zu", table->at + 1, table->rows.count);
    draw_rule(&pen, place.text);
    rule.x = pen.area.width - canvas_measure(legend) - 1;
    if (rule.x > (int)strlen(place.text) + 3)
        pen_text(&rule, STYLE_DIM, legend);
    if (!row)
        return;
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; !row->reason && i < COUNT_OF(extras); i++) {
        struct label value = cell_label(extras[i], table->ranking, row);
        bool named = extras[i] != COLUMN_STATUS && extras[i] != COLUMN_TRAITS;
        if (!plan->widths[extras[i]] && strcmp(value.text, "-") != 0)
            strbuf_printf(&text, "%s%s%s%s", text.length ? "  " : "",
                          named ? columns[extras[i]].heading : "", named ? " " : "", value.text);
    }
    pen.x = 1;
    pen_wrap(&pen, STYLE_PLAIN, row->candidate);
    pen.x = pen.y == 1 ? 1 : pen.x + 2;
    pen.y = GREATER(pen.y, 2);
    pen_text(&pen, row->reason ? status_style(row->status) : STYLE_DIM,
             row->reason                        ? row->reason
             : text.length || !row->description ? strbuf_text(&text)
                                                : row->description);
}

static void explain_emptiness(const struct state *state, struct pen pen) {
    const struct ranking *ranking = state->table.ranking;
    if (ranking && ranking->summary.reason)
        draw_placeholder(pen, ranking->summary.reason);
    else if (!ranking && jobs_are_running(state) && state->jobs.status.task > 0)
        draw_placeholder(pen, "Other problems are running; this one has not had its turn.");
    else if (jobs_are_running(state) || state->jobs.due_s > 0)
        draw_placeholder(pen, "Waiting for the first rows…");
    else
        draw_placeholder(pen, "This problem has not been run; R runs it.");
}

/* Under another view the table takes no clicks, and shows no cursor. */
void draw_table(struct state *state, struct pen pen) {
    const struct table *table = &state->table;
    struct table_layout plan = plan_columns(table, pen.area.width);
    name_column_arrange(&state->table.names, plan.widths[COLUMN_CANDIDATE]);
    draw_heading(state, &plan, pen_cut_top(&pen, 1));
    if (!table->ranking || !table->ranking->rows.count) {
        explain_emptiness(state, pen);
        return;
    }
    if (!state->form.roomy && pen.area.height >= 3 * FOOTER_LINES)
        draw_footer(table, &plan, pen_cut_bottom(&pen, FOOTER_LINES));
    if (state->view == VIEW_TABLE)
        state->page_height = pen.area.height - (int)COUNT_OF(table->baselines);
    draw_rows(state, &plan, pen);
}
