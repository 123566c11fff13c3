/* The lists of many problems: the profile, and saved against now. */
#include "ui/draw/draw.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/spans.h"
#include "ui/model/comparisons.h"

enum {
    TIME_WIDTH = 10,
    RATIO_WIDTH = 9,
    LEAST_NAMES_WIDTH = 50, /* of a problem and its winner together */
    VERDICT_WIDTH = 17,
    CALM_VERDICT_WIDTH = 10,
    MOST_PROBLEM = 76
};

static struct label time_of(const struct row *row) {
    return time_label(row ? row->time_us : (double)NAN);
}

static void draw_ratio(struct pen *pen, int style, double ratio) {
    pen_right(pen, RATIO_WIDTH, style, figure_label(COLUMN_SPEEDUP, ratio).text);
}

/* Leaves the heading's pen after the problems' column. */
static struct pen start_heading(struct pen *pen, int problem_width) {
    struct pen heading = pen_cut_top(pen, 1);
    canvas_fill(pen->canvas, heading.area, ' ', STYLE_BAND);
    heading.x = 2;
    pen_text(&heading, STYLE_BAND, "problem");
    heading.x = problem_width;
    return heading;
}

static void draw_problem_cell(const struct problem *problem, int width, struct pen *pen) {
    struct pen cell = pen_part(pen, 2, width - 2);
    draw_problem(problem, &cell, STYLE_PLAIN);
    pen->x = width;
}

static void draw_outcome(const struct state *state, const struct entry *entry, struct pen *pen) {
    const struct standing *standing = &entry->standing;
    const struct ranking *ranking = standing->ranking;
    const struct span *under_way = spans_under_way(state);
    if (under_way && !standing->best && span_holds(under_way, &entry->problem))
        pen_printf(pen, STYLE_ACCENT, "running %.0f%%", 100 * state->jobs.status.task_fraction);
    else if (standing->range && standing->range_is_outdated)
        pen_text(pen, STYLE_WARNING, "out of date");
    else if (standing->range && standing->range->row.candidate)
        name_draw_or_provider(standing->range->row.candidate, STYLE_PLAIN, pen);
    else if (standing->range)
        pen_text(pen, STYLE_BASELINE, "the default");
    else if (!ranking)
        pen_text(pen, STYLE_DIM, "not run");
    else if (ranking == state->live.board.current)
        pen_printf(pen, STYLE_ACCENT, "running %.0f%%", 100 * state->jobs.status.task_fraction);
    else if (ranking_store_is_outdated(&state->live, ranking))
        pen_text(pen, STYLE_WARNING, "out of date");
    else if (ranking->summary.outcome == OUTCOME_OPEN)
        pen_text(pen, STYLE_WARNING, "unfinished");
    else if (ranking->summary.outcome == OUTCOME_SKIPPED)
        pen_printf(pen, STYLE_WARNING, "skipped: %s",
                   ranking->summary.reason ? ranking->summary.reason : "");
    else if (!standing->best)
        pen_text(pen, STYLE_BAD, "no winner");
    else if (standing->best->baseline && pen_room(pen) < (int)strlen(standing->best->candidate))
        pen_text(pen, STYLE_BASELINE, "the default");
    else
        name_draw_or_provider(standing->best->candidate,
                              standing->best->baseline ? STYLE_BASELINE : STYLE_PLAIN, pen);
}

static void draw_figure(const struct entry *entry, enum list_column_id id, int width,
                        struct pen *pen) {
    const struct standing *standing = &entry->standing;
    const struct row *row = standing->range ? &standing->range->row : standing->best;
    bool gains = row && row->candidate && !row->baseline;
    double figure = list_figure(entry, id);
    struct label label = id == LIST_COUNT     ? text_real(figure)
                         : id == LIST_SPEEDUP ? figure_label(COLUMN_SPEEDUP, figure)
                         : id == LIST_ERROR   ? error_label(figure)
                                              : time_label(figure);
    SCOPED_PTR char *text =
        xasprintf("%s%s", standing->range && id == LIST_BEST ? SEARCH_MARK : "", label.text);
    int style = id == LIST_BEST || id == LIST_TOTAL                 ? STYLE_PLAIN
                : gains && (id == LIST_SPEEDUP || id == LIST_SAVED) ? STYLE_GOOD
                                                                    : STYLE_DIM;
    pen_right(pen, width, style, text);
}

/* A rule that names the baseline of the problems that have no library. */
static void draw_baseline_note(const struct state *state, struct pen *pen) {
    const struct document *document = &state->document;
    const struct ranking *ranking = state->table.ranking;
    bool on_cpu = ranking && device_is_cpu(&ranking->conditions->device);
    SCOPED(strings) operations_of_ours = {0};
    SCOPED(strbuf) note = {0};
    const char *name = NULL;
    for (size_t i = 0; i < document->entries.count; i++) {
        const struct problem *problem = &document->entries.items[i]->problem;
        struct baseline_words baseline = baseline_for(problem, on_cpu);
        if (baseline.is_ours) {
            strings_add_new(&operations_of_ours, problem->operation->name);
            name = baseline.name;
        }
    }
    for (size_t i = 0; i < operations_of_ours.count; i++)
        strbuf_printf(&note, "%s%s", i ? ", " : "", operations_of_ours.items[i]);
    if (name)
        strbuf_printf(&note, ": speed-ups are over %s, not a library", name);
    draw_rule(pen, strbuf_text(&note));
}

static void draw_savings(const struct state *state, struct pen pen) {
    const struct document *document = &state->document;
    double default_us = 0, best_us = 0;
    size_t finished = 0;
    for (size_t i = 0; i < document->entries.count; i++) {
        const struct entry *entry = document->entries.items[i];
        const struct standing *standing = &entry->standing;
        finished += standing->range ||
                    (standing->ranking && standing->ranking->summary.outcome != OUTCOME_OPEN);
        if (list_figure(entry, LIST_SPEEDUP) > 0) {
            default_us += list_figure(entry, LIST_TOTAL);
            best_us += (double)entry->problem.count * list_figure(entry, LIST_BEST);
        }
    }
    draw_baseline_note(state, &pen);
    pen_printf(&pen, STYLE_PLAIN, " %zu of %zu done. ", finished, document->entries.count);
    if (best_us <= 0)
        return;
    pen_printf(&pen, STYLE_GOOD | STYLE_BOLD, "Winners save %s of %s (%.2fx)",
               time_label(default_us - best_us).text, time_label(default_us).text,
               default_us / best_us);
    pen_text(&pen, STYLE_PLAIN, ", weighted by count.");
}

/* Gives a width to the figures that have room, the most useful first, and returns their sum. */
static int fit_figures(const struct state *state, int width, int widths[LIST_COLUMN_COUNT]) {
    const struct document *document = &state->document;
    bool counted = false, traced = false;
    for (size_t i = 0; !(counted && traced) && i < document->entries.count; i++) {
        counted |= document->entries.items[i]->problem.count > 1;
        traced |= document->entries.items[i]->problem.program_us > 0;
    }
    bool wide = width >= 110;
    const struct {
        enum list_column_id id;
        bool is_wanted;
    } offers[] = {{state->list.sort, true}, {LIST_SPEEDUP, true},          {LIST_SAVED, counted},
                  {LIST_TOTAL, counted},    {LIST_COUNT, counted || wide}, {LIST_BEST, true},
                  {LIST_DEFAULT, wide},     {LIST_PROGRAM, traced},        {LIST_ERROR, wide}};
    int room = width - GREATER(width / 2 - 1, LEAST_NAMES_WIDTH), used = 0;
    for (size_t i = 0; i < COUNT_OF(offers); i++) {
        enum list_column_id id = offers[i].id;
        if (offers[i].is_wanted && !widths[id] && (!used || used + list_columns[id].width <= room))
            used += widths[id] = list_columns[id].width;
    }
    return used;
}

void draw_list(struct state *state, struct pen pen) {
    const struct document *document = &state->document;
    const struct list_order *order = &state->list;
    int widths[LIST_COLUMN_COUNT] = {0}, figures = fit_figures(state, pen.area.width, widths);
    int width = (pen.area.width - figures) * (pen.area.width - figures >= 70 ? 5 : 7) / 10;
    width = GREATER(LESSER(width, MOST_PROBLEM), 12);
    struct pen heading = start_heading(&pen, width);
    pen_add_zone(&heading, 0, ZONE_LIST_COLUMN, LIST_PROBLEM);
    for (enum list_column_id id = LIST_COUNT; id < LIST_COLUMN_COUNT; id++) {
        draw_figure_heading(&heading, widths[id], list_columns[id].heading, id == order->sort,
                            !order->reversed);
        pen_add_zone(&heading, heading.x - widths[id], ZONE_LIST_COLUMN, id);
    }
    pen_text(&heading, STYLE_BAND, " winner");
    if (pen.area.height > 4)
        draw_savings(state, pen_cut_bottom(&pen, 2));
    state->page_height = pen.area.height;
    size_t at = list_order_place(order, document->current);
    state->list_top =
        cursor_scrolled(state->list_top, at, document->entries.count, pen.area.height);
    for (size_t i = state->list_top; i < document->entries.count && pen.y < pen.area.height; i++) {
        const struct entry *entry = document->entries.items[list_order_entry(order, i)];
        draw_problem_cell(&entry->problem, width, &pen);
        for (enum list_column_id id = LIST_COUNT; id < LIST_COLUMN_COUNT; id++)
            draw_figure(entry, id, widths[id], &pen);
        pen.x++;
        draw_outcome(state, entry, &pen);
        draw_item(&pen, i, i == at, !state->form.focused);
        pen_newline(&pen);
    }
}

/* What may explain the verdict under the cursor. */
static void draw_explanation(const struct comparisons *all, struct pen *pen) {
    const struct pairing *pairing = &all->rows.items[all->at]->pairing;
    SCOPED(strings) warnings = {0}, changes = {0};
    compare_warnings(pairing->before->conditions, pairing->after->conditions, &warnings);
    compare_changes(pairing->before->conditions, pairing->after->conditions, &changes);
    if (all->replaying && pairing->before_row) {
        struct replay replay = replay_judge(pairing->before, pairing->after, COMPARE_THRESHOLD);
        if (replay.reason)
            pen_printf(pen, STYLE_PLAIN, " %s.", replay.reason);
        free(replay.reason);
    }
    if (pen->x && warnings.count + changes.count)
        pen_newline(pen);
    for (size_t i = 0; i < warnings.count; i++)
        pen_printf(pen, STYLE_WARNING, " %s.", warnings.items[i]);
    for (size_t i = 0; i < changes.count; i++)
        pen_printf(pen, STYLE_DIM, " %s.", changes.items[i]);
}

static void draw_totals(const struct comparisons *all, struct pen pen) {
    draw_rule(&pen, "");
    pen_printf(&pen, (all->regressions ? STYLE_BAD : STYLE_GOOD) | STYLE_BOLD,
               " %zu of %zu regressed.", all->regressions, all->rows.count);
    if (all->total.after_us > 0)
        pen_printf(&pen, STYLE_PLAIN, " Weighted by count: %s then, %s now.",
                   time_label(all->total.before_us).text, time_label(all->total.after_us).text);
    if (all->waiting)
        pen_printf(&pen, STYLE_DIM, " %zu to go.", all->waiting);
    pen_newline(&pen);
    draw_explanation(all, &pen);
}

static const char *why_nothing_compares(const struct state *state) {
    if (!comparisons_saved(state)->paths.count)
        return "Nothing to compare with yet.\n\n"
               "Open saved results with o and replay their winners with V,\n"
               "or type :compare FILE to set saved results against the problems here.";
    if (!state->comparisons.waiting)
        return "The saved results hold none of the problems in the list.";
    return jobs_are_running(state) ? "Waiting for the first problem…"
                                   : "V replays the saved winners on this device; A tunes afresh.";
}

void draw_comparisons(struct state *state, struct pen pen) {
    struct comparisons *all = &state->comparisons;
    int verdict_width = CALM_VERDICT_WIDTH;
    for (size_t i = 0; i < all->regressions; i++)
        if (strlen(all->rows.items[i]->verdict) >= CALM_VERDICT_WIDTH)
            verdict_width = VERDICT_WIDTH;
    int width = LESSER(pen.area.width - 2 * TIME_WIDTH - RATIO_WIDTH - verdict_width, MOST_PROBLEM);
    width = GREATER(width, 12);
    struct pen heading = start_heading(&pen, width);
    pen_right(&heading, TIME_WIDTH, STYLE_BAND, "saved");
    pen_right(&heading, TIME_WIDTH, STYLE_BAND, "now");
    pen_right(&heading, RATIO_WIDTH, STYLE_BAND, "speed-up");
    pen_text(&heading, STYLE_BAND, " verdict");
    if (!all->rows.count) {
        draw_placeholder(pen, why_nothing_compares(state));
        return;
    }
    if (pen.area.height > 6)
        draw_totals(all, pen_cut_bottom(&pen, 4));
    state->page_height = pen.area.height;
    all->top = cursor_scrolled(all->top, all->at, all->rows.count, pen.area.height);
    for (size_t i = all->top; i < all->rows.count && pen.y < pen.area.height; i++) {
        const struct compared_entry *row = all->rows.items[i];
        int style = row->regression                          ? STYLE_BAD | STYLE_BOLD
                    : row->pairing.verdict == VERDICT_FASTER ? STYLE_GOOD
                                                             : STYLE_PLAIN;
        draw_problem_cell(&state->document.entries.items[row->entry]->problem, width, &pen);
        pen_right(&pen, TIME_WIDTH, STYLE_PLAIN, time_of(row->pairing.before_row).text);
        pen_right(&pen, TIME_WIDTH, STYLE_PLAIN, time_of(row->pairing.after_row).text);
        draw_ratio(&pen, style, row->pairing.speedup);
        pen_printf(&pen, style, " %s", row->verdict);
        pen.x = width + 2 * TIME_WIDTH + RATIO_WIDTH + verdict_width + 1;
        if (row->pairing.after_row && pen_room(&pen) > 12)
            name_draw_alone(row->pairing.after_row->candidate, STYLE_PLAIN, &pen);
        draw_item(&pen, i, i == all->at, !state->form.focused);
        pen_newline(&pen);
    }
}
