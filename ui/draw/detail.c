/* Everything about one row, or two side by side, and about their problem. */
#include <inttypes.h>

#include "results/findings.h"
#include "ui/draw/draw.h"

enum { HISTOGRAM_LINES = 3, MAX_BINS = 48 };

struct subject {
    const struct ranking *ranking;
    const struct row *row;
    const struct row *rival;  /* that a lone row is set against; else NULL */
    double least_us, most_us; /* the ends of the histogram */
};

static void draw_line(struct pen *pen, const char *label, int style, const char *text) {
    if (!text || !*text)
        return;
    draw_label(pen, label);
    pen_wrap(pen, style, text);
    pen_newline(pen);
}

static void draw_and_clear(struct pen *pen, const char *label, int style, struct strbuf *text) {
    draw_line(pen, label, style, strbuf_text(text));
    strbuf_free(text);
}

static void draw_identity(const struct subject *s, struct pen *pen) {
    draw_line(pen, "candidate", STYLE_BOLD, s->row->candidate);
}

static void draw_description(const struct subject *s, struct pen *pen) {
    draw_line(pen, "in words", STYLE_PLAIN, s->row->description);
}

static void draw_standing(const struct subject *s, struct pen *pen) {
    const struct row *row = s->row;
    struct strbuf text = {0};
    strbuf_add(&text, choice_name(status_choices, row->status));
    if (row->rank)
        strbuf_printf(&text, ", rank %" PRId64 "%s", row->rank, row->tied ? ", tied for best" : "");
    if (row->baseline)
        strbuf_printf(&text, ", %s",
                      baseline_of(s->ranking).is_ours ? baseline_of(s->ranking).name : "a default");
    if (isfinite(row->error))
        strbuf_printf(&text, ", error %s", cell_label(COLUMN_ERROR, s->ranking, row).text);
    draw_and_clear(pen, "status", status_style(row->status), &text);
    draw_line(pen, "why", status_style(row->status), row->reason);
    for (const struct choice *trait = trait_choices; trait->name; trait++)
        if (row->traits & (unsigned)trait->value)
            draw_line(pen, "trades", STYLE_WARNING, trait->help);
}

static void draw_speed(const struct subject *s, struct pen *pen) {
    const struct row *row = s->row;
    struct strbuf text = {0};
    if (!row_is_timed(row))
        return;
    strbuf_printf(&text, "%s, spread %s, %" PRId64 " samples from the %s",
                  time_label(row->time_us).text, cell_label(COLUMN_SPREAD, s->ranking, row).text,
                  row->sample_count, row->finalist ? "last race" : "search");
    draw_and_clear(pen, "time", STYLE_PLAIN, &text);
    strbuf_printf(&text, "%s %s", cell_label(COLUMN_RATE, s->ranking, row).text,
                  column_heading(COLUMN_RATE, s->ranking));
    if (isfinite(column_value(COLUMN_CEILING, s->ranking, row)))
        strbuf_printf(&text, ", %s of the ceiling",
                      cell_label(COLUMN_CEILING, s->ranking, row).text);
    if (isfinite(row->speedup))
        strbuf_printf(&text, ", %.2fx %s", row->speedup, baseline_of(s->ranking).name);
    draw_and_clear(pen, "speed", STYLE_PLAIN, &text);
}

static void draw_findings(const struct subject *s, struct pen *pen) {
    const struct row *row = s->row;
    if (!row->counters.count)
        return;
    SCOPED_PTR char *findings = findings_text(s->ranking, row);
    SCOPED_PTR char *differences =
        s->rival ? findings_differences(s->ranking, row, s->rival) : NULL;
    struct strbuf text = {0};
    if (row->counters_missing)
        strbuf_printf(&text, "Not collected: %s.", row->counters_missing);
    draw_and_clear(pen, "counters", STYLE_WARNING, &text);
    draw_line(pen, row->counters_missing ? "" : "counters", STYLE_BOLD, findings);
    if (differences && *differences)
        strbuf_printf(&text, "%s: %s",
                      s->rival == ranking_baseline(s->ranking) ? baseline_of(s->ranking).name
                      : s->rival->rank == 1                    ? "the winner"
                                                               : s->rival->candidate,
                      differences);
    draw_and_clear(pen, "beside", STYLE_PLAIN, &text);
}

static void draw_counter_bars(const struct subject *s, struct pen *pen) {
    draw_counters(s->ranking, s->row, pen);
}

static void draw_costs(const struct subject *s, struct pen *pen) {
    const struct row *row = s->row;
    struct strbuf text = {0};
    strbuf_printf(&text, "compile %s, first call %s, host %s, workspace %s",
                  time_label(row->compile_ms * 1e3).text, time_label(row->first_call_ms * 1e3).text,
                  time_label(row->host_us).text,
                  cell_label(COLUMN_WORKSPACE, s->ranking, row).text);
    draw_and_clear(pen, "costs", STYLE_PLAIN, &text);
}

static void draw_histogram(const struct subject *s, struct pen *pen) {
    const struct samples *samples = &s->row->samples;
    if (!samples->count)
        return;
    draw_label(pen, "samples");
    int left = pen->x, bins = GREATER(LESSER(pen_room(pen) - 1, MAX_BINS), 1);
    int counts[MAX_BINS] = {0}, tallest = 1;
    for (size_t i = 0; i < samples->count; i++) {
        double share = (samples->items[i] - s->least_us) / (s->most_us - s->least_us);
        int bin = isfinite(share) ? (int)fmin(fmax(share * bins, 0), bins - 1) : bins / 2;
        counts[bin]++;
        tallest = GREATER(tallest, counts[bin]);
    }
    for (int line = HISTOGRAM_LINES - 1; line >= 0; line--, pen_newline(pen)) {
        pen->x = left;
        for (int bin = 0; bin < bins; bin++) {
            int eighths = (int)ceil_div(counts[bin] * 8 * HISTOGRAM_LINES, tallest) - 8 * line;
            if (eighths > 0)
                pen_glyph(pen, STYLE_ACCENT, L'▁' + (uint32_t)LESSER(eighths, 8) - 1);
            else
                pen_glyph(pen, STYLE_DIM, line ? ' ' : '_');
        }
    }
    pen->x = left;
    pen_text(pen, STYLE_DIM, time_label(s->least_us).text);
    pen_right(pen, GREATER(left + bins - pen->x, 0), STYLE_DIM, time_label(s->most_us).text);
    pen_newline(pen);
}

static void draw_launches(const struct subject *s, struct pen *pen) {
    const struct launches *launches = &s->row->launches;
    struct strbuf text = {0};
    for (size_t i = 0; i < launches->count; i++) {
        const struct launch *launch = &launches->items[i];
        const int64_t *grid = launch->grid, *block = launch->block;
        draw_line(pen, "kernel", STYLE_ACCENT, launch->name);
        strbuf_add(&text, time_label(launch->duration_us).text);
        if (grid[0])
            strbuf_printf(&text,
                          ", grid %" PRId64 "x%" PRId64 "x%" PRId64 ", block %" PRId64 "x%" PRId64
                          "x%" PRId64 ", %" PRId64 " registers, %s shared",
                          grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          launch->registers, text_bytes((double)launch->shared_bytes).text);
        draw_and_clear(pen, "", STYLE_PLAIN, &text);
    }
    if (launches->count > 1)
        draw_line(pen, "together", STYLE_PLAIN, time_label(s->row->busy_us).text);
}

static void draw_command(const struct subject *s, struct pen *pen) {
    SCOPED_PTR char *command = row_command(s->ranking, s->row);
    draw_line(pen, "repeat", STYLE_PLAIN, command);
    draw_line(pen, "same as", STYLE_DIM, s->row->folded);
}

static void (*const sections[])(const struct subject *s, struct pen *pen) = {
    draw_identity, draw_findings, draw_counter_bars, draw_description, draw_standing,
    draw_speed,    draw_costs,    draw_histogram,    draw_launches,    draw_command};

/* The sections of several rows start on the same lines, and the histograms share their scale. */
static void draw_columns(const struct state *state, const struct row *const *rows, int count,
                         struct pen *pen) {
    struct subject subject = {state->table.ranking, .least_us = HUGE_VAL};
    const struct row *pair[2];
    if (count == 1 && table_pair(&state->table, pair))
        subject.rival = pair[pair[0] == rows[0]];
    for (int i = 0; i < count; i++) {
        for (size_t j = 0; j < rows[i]->samples.count; j++) {
            subject.least_us = fmin(subject.least_us, rows[i]->samples.items[j]);
            subject.most_us = fmax(subject.most_us, rows[i]->samples.items[j]);
        }
    }
    for (size_t section = 0; section < COUNT_OF(sections); section++) {
        struct pen rest = *pen;
        for (int i = 0; i < count; i++) {
            struct pen column = pen_cut_left(&rest, pen->area.width / count);
            column.y = rest.y;
            pen_cut_right(&column, count - 1);
            subject.row = rows[i];
            sections[section](&subject, &column);
            pen->y = GREATER(pen->y, column.y);
        }
    }
}

void draw_detail(const struct state *state, struct pen *pen) {
    const struct row *row = table_row(&state->table);
    char title[64] = "Row";
    if (row)
        TEXT_FORMAT(title, "Row %zu of %zu", state->table.at + 1, state->table.rows.count);
    draw_rule(pen, title);
    if (row)
        draw_columns(state, &row, 1, pen);
}

void draw_pair(const struct state *state, struct pen *pen) {
    const struct row *pair[2];
    char title[96] = "Side by side";
    bool paired = table_pair(&state->table, pair);
    if (paired && row_is_timed(pair[0]) && row_is_timed(pair[1])) {
        double ratio = pair[1]->time_us / pair[0]->time_us;
        if (rows_tie(pair[0], pair[1]))
            TEXT_COPY(title, "Side by side: a tie");
        else
            TEXT_FORMAT(title, "Side by side: the %s is %.2fx as fast",
                        ratio > 1 ? "left" : "right", fmax(ratio, 1 / ratio));
    }
    draw_rule(pen, title);
    if (!paired)
        return;
    SCOPED_PTR char *differences = findings_differences(state->table.ranking, pair[0], pair[1]);
    draw_line(pen, "differs", STYLE_BOLD, differences);
    draw_columns(state, pair, 2, pen);
}

static void draw_limits(const struct ranking *ranking, struct pen *pen) {
    const struct summary *summary = &ranking->summary;
    double bytes = problem_bytes(&ranking->problem);
    struct strbuf text = {0};
    if (summary->floor_us > 0)
        strbuf_printf(&text, "%s just to move its %s (%.0f GB/s)",
                      time_label(summary->floor_us).text, text_bytes(bytes).text,
                      bytes / summary->floor_us * 1e-3);
    draw_and_clear(pen, "floor", STYLE_PLAIN, &text);
    if (summary->peak_flops > 0)
        strbuf_printf(&text, "%.3g TFLOP/s on a large problem", summary->peak_flops * 1e-12);
    draw_and_clear(pen, "peak", STYLE_PLAIN, &text);
    for (size_t i = 0; i < summary->coverage.count; i++) {
        const struct coverage *coverage = &summary->coverage.items[i];
        strbuf_printf(&text, "%s%s %" PRId64, i ? ", " : "", coverage->provider, coverage->tried);
        if (coverage->space > 0)
            strbuf_printf(&text, " of %s%.0f", coverage->exact ? "" : "about ", coverage->space);
    }
    draw_and_clear(pen, "tried", STYLE_PLAIN, &text);
}

static void draw_advice(const struct ranking *ranking, struct pen *pen) {
    SCOPED(strings) hints = {0};
    struct strbuf text = {0};
    if (ranking->problem.operation->hints)
        ranking->problem.operation->hints(&ranking->problem, &hints);
    for (size_t i = 0; i < hints.count; i++)
        draw_line(pen, "hint", STYLE_WARNING, hints.items[i]);
    for (size_t i = 0; i < ranking->summary.advice.count; i++) {
        const struct advice *advice = &ranking->summary.advice.items[i];
        strbuf_printf(&text, "with %s the default takes %s, %.2fx as fast", advice->change,
                      time_label(advice->time_us).text, advice->speedup);
        draw_and_clear(pen, "advice", advice->speedup > 1.05 ? STYLE_GOOD : STYLE_PLAIN, &text);
    }
}

static void draw_circumstances(const struct ranking *ranking, struct pen *pen) {
    const struct device_info *device = &ranking->conditions->device;
    const struct summary *summary = &ranking->summary;
    struct strbuf text = {0};
    strbuf_printf(&text, "%s, timed by %s", device->name, device->timer);
    if (*device->driver)
        strbuf_printf(&text, ", driver %s", device->driver);
    if (*device->cublas)
        strbuf_printf(&text, ", cuBLAS %s", device->cublas);
    if (summary->sm_mhz > 0)
        strbuf_printf(&text, ", %.0f MHz", summary->sm_mhz);
    strbuf_printf(&text, ", %s", ranking->conditions->date);
    draw_and_clear(pen, "measured", STYLE_DIM, &text);
    draw_line(pen, "raced again", STYLE_DIM, summary->raced_again);
    draw_line(pen, "throttled", STYLE_WARNING, summary->throttle);
    if (summary->other_processes > 0)
        draw_line(pen, "shared", STYLE_WARNING, "another process was using the GPU");
    draw_line(pen, "variables", STYLE_WARNING, ranking->conditions->environment);
}

void draw_notes(const struct state *state, struct pen *pen) {
    const struct ranking *ranking = state->table.ranking;
    draw_rule(pen, "Problem");
    if (!ranking)
        return;
    SCOPED_PTR char *line = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    draw_line(pen, "problem", STYLE_BOLD, line);
    draw_line(pen, "skipped", STYLE_BAD, ranking->summary.reason);
    draw_limits(ranking, pen);
    draw_advice(ranking, pen);
    draw_circumstances(ranking, pen);
}
