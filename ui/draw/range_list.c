/* The entries of a range table, under its plot. */
#include "ui/draw/draw.h"
#include "ui/input/navigation.h"
#include "ui/jobs/spans.h"

enum { TIME_WIDTH = 10, RATIO_WIDTH = 7, VERIFIED_WIDTH = 9, WIDE_LIST = 70 };

struct strmap range_letters(const struct range_table *table) {
    struct strmap letters = {0};
    for (size_t i = 0; i < table->entries.count; i++)
        letter_for(&letters, table->entries.items[i].row.candidate);
    return letters;
}

static void draw_heading(const struct range_view *view, struct pen pen) {
    const struct range_table *table = view->table;
    SCOPED(strbuf) title = {0};
    strbuf_add(&title, table && table->pinned ? "Pinned for " : "Ranges for ");
    span_format_range(&view->span, view->span.range, &title);
    if (table) {
        struct speedups speedups = ranges_speedups(table->entries.items, table->entries.count);
        strbuf_printf(&title, ": %s, mean %s, least %s",
                      text_counted(table->entries.count, "entry").text,
                      figure_label(COLUMN_SPEEDUP, speedups.mean).text,
                      figure_label(COLUMN_SPEEDUP, speedups.least).text);
        if (baseline_of_table(table).is_ours)
            strbuf_printf(&title, " the %s", baseline_of_table(table).brief);
    }
    draw_rule(&pen, strbuf_text(&title));
}

/* What the user should know of the table, or NULL. To be freed. */
static char *remark_on(const struct state *state) {
    const struct range_view *view = &state->ranges;
    const struct range_table *table = view->table;
    const struct span *under_way = spans_under_way(state);
    if (view->is_pending && !(under_way && span_holds(under_way, &view->at.problem)))
        return xstrdup("This span has not had its turn.");
    if (view->is_pending)
        return xstrdup(table ? "This table stands until the span has been ranked again."
                             : "Sizes are being ranked and verified; the table comes at the end.");
    if (ranking_store_table_is_outdated(&state->live, table))
        return xstrdup("Out of date; R ranks the span again.");
    if (table->pinned)
        return xasprintf("Pinned: %s.", ranges_caveat(table));
    return xstrdup_or_null(table->remark);
}

static void draw_columns(int range_width, struct pen pen) {
    canvas_fill(pen.canvas, pen.area, ' ', STYLE_BAND);
    pen.x = 3;
    pen_text(&pen, STYLE_BAND, "range");
    pen.x = 3 + range_width;
    pen_right(&pen, TIME_WIDTH, STYLE_BAND, "at end");
    pen_right(&pen, RATIO_WIDTH, STYLE_BAND, "mean");
    pen_right(&pen, RATIO_WIDTH, STYLE_BAND, "least");
    pen_right(&pen, VERIFIED_WIDTH, STYLE_BAND, "verified");
    pen_text(&pen, STYLE_BAND, " candidate");
}

static void draw_figures(const struct range_entry *entry, bool in_full, struct pen *pen) {
    struct speedups speedups = ranges_speedups(entry, 1);
    if (in_full)
        pen_right(pen, TIME_WIDTH, STYLE_PLAIN,
                  time_label(range_entry_estimate(entry, entry->range.high).time_us).text);
    pen_right(pen, RATIO_WIDTH, entry->row.candidate ? STYLE_GOOD : STYLE_DIM,
              figure_label(COLUMN_SPEEDUP, speedups.mean).text);
    if (in_full) {
        pen_right(pen, RATIO_WIDTH, speedups.least < 1 ? STYLE_WARNING : STYLE_DIM,
                  figure_label(COLUMN_SPEEDUP, speedups.least).text);
        pen_right(pen, VERIFIED_WIDTH, STYLE_DIM, text_real((double)speedups.samples).text);
    }
    pen->x++;
    if (entry->row.candidate)
        name_draw_alone(entry->row.candidate, STYLE_PLAIN, pen);
    else
        pen_text(pen, STYLE_BASELINE, "the default");
}

static void draw_entries(const struct state *state, bool expanded, struct pen pen) {
    const struct range_view *view = &state->ranges;
    const struct range_entries *entries = &view->table->entries;
    SCOPED(strmap) letters = range_letters(view->table);
    SCOPED(strings) ranges = {0};
    int width = (int)strlen("range");
    for (size_t i = 0; i < entries->count; i++) {
        VEC_PUSH(&ranges, span_range_text(&view->span, entries->items[i].range));
        width = GREATER(width, (int)strlen(ranges.items[i]));
    }
    bool in_full = expanded && pen.area.width >= WIDE_LIST;
    if (in_full)
        draw_columns(width, pen_cut_top(&pen, 1));
    size_t at = range_view_entry_at_cursor(view),
           top = cursor_centred(at, ranges.count, pen.area.height);
    for (size_t i = top; i < ranges.count && pen.y < pen.area.height; i++, pen_newline(&pen)) {
        const struct range_entry *entry = &entries->items[i];
        uint32_t letter = letter_for(&letters, entry->row.candidate);
        pen.x = 1;
        pen_glyph(&pen, letter_style(letter) | STYLE_BOLD, letter);
        pen_printf(&pen, STYLE_PLAIN, " %-*s", width, ranges.items[i]);
        draw_figures(entry, in_full, &pen);
        draw_item(&pen, range_view_stop_at(view, entry->range.high), i == at,
                  expanded && !state->form.focused);
    }
}

bool draw_range_list(const struct state *state, struct pen *pen) {
    const struct range_view *view = &state->ranges;
    SCOPED_PTR char *remark = state->view == VIEW_PLOT ? remark_on(state) : NULL;
    bool expanded = plot_lists_entries(state);
    struct pen list =
        draw_cut_entries(pen, view->table ? view->table->entries.count : 0, remark, expanded);
    if (!list.area.height)
        return false;
    draw_heading(view, pen_cut_top(&list, 1));
    if (view->table)
        draw_entries(state, expanded, list);
    return expanded;
}
