/* The shown problem under the device's measured limits. */
#include "ui/draw/draw.h"

enum { MAX_OTHERS = 2000, MAX_DECADES = 24 };

/* Both axes are logarithmic; the ends are powers of ten. */
struct roofline {
    struct chart chart;
    double bytes_per_s, peak_flops; /* either may be NAN */
    double left, right, bottom, top;
};

static struct point locate(const struct roofline *r, double intensity, double flops_per_s) {
    return (struct point){(log10(intensity) - r->left) / (r->right - r->left),
                          (log10(flops_per_s) - r->bottom) / (r->top - r->bottom)};
}

static double intensity_of(const struct problem *problem) {
    return problem_flops(problem) / problem_bytes(problem);
}

static double speed_of(const struct problem *problem, const struct row *row) {
    return row ? problem_flops(problem) / row->time_us * 1e6 : (double)NAN;
}

static double roof_at(const struct roofline *r, double intensity) {
    return fmin(r->bytes_per_s * intensity, r->peak_flops);
}

static void draw_frame_and_roof(struct roofline *r) {
    struct label text;
    for (int i = 0; i < MAX_DECADES && r->left + i <= r->right; i++) {
        TEXT_FORMAT(text.text, "%g", pow(10, r->left + i));
        chart_label_x(&r->chart, i / (r->right - r->left), text.text);
    }
    for (int i = 0; i < MAX_DECADES && r->bottom + i <= r->top; i++) {
        TEXT_FORMAT(text.text, "%g", pow(10, r->bottom + i - 12));
        chart_label_y(&r->chart, i / (r->top - r->bottom), text.text);
    }
    double first = pow(10, r->left), last = pow(10, r->right),
           ridge = r->peak_flops / r->bytes_per_s;
    double corners[] = {first, isfinite(ridge) ? ridge : last, last};
    for (size_t i = 0; i < 2; i++)
        chart_line(&r->chart, locate(r, corners[i], roof_at(r, corners[i])),
                   locate(r, corners[i + 1], roof_at(r, corners[i + 1])), 0, STYLE_ACCENT);
}

static void draw_others(const struct roofline *r, const struct document *document) {
    size_t stride = document->entries.count / MAX_OTHERS + 1;
    for (size_t i = 0; i < document->entries.count; i += stride) {
        const struct entry *entry = document->entries.items[i];
        struct point point = locate(r, intensity_of(&entry->problem),
                                    speed_of(&entry->problem, entry->standing.best));
        if (point.x >= 0 && point.x <= 1 && point.y >= 0 && point.y <= 1)
            chart_mark(&r->chart, point, L'·', STYLE_DIM);
    }
}

static void draw_chart(const struct state *state, const struct row *best, struct pen pen) {
    const struct ranking *ranking = state->table.ranking;
    const struct problem *problem = &ranking->problem;
    const struct row *baseline = ranking_baseline(ranking);
    struct roofline r = {.bytes_per_s = problem_bytes(problem) / ranking->summary.floor_us * 1e6,
                         .peak_flops = ranking->summary.peak_flops};
    double intensity = intensity_of(problem), ridge = r.peak_flops / r.bytes_per_s;
    double speed = speed_of(problem, best), default_speed = speed_of(problem, baseline);
    r.left = floor(log10(fmin(intensity, ridge) / 2));
    r.right = ceil(log10(fmax(intensity, ridge) * 2));
    r.bottom = floor(log10(fmin(roof_at(&r, pow(10, r.left)), fmin(speed, default_speed))));
    r.top = log10(fmax(roof_at(&r, pow(10, r.right)), speed)) + 0.2;

    struct pen title = pen_cut_top(&pen, 1);
    struct pen foot = pen_cut_bottom(&pen, 2);
    pen_text(&title, STYLE_BOLD, " TFLOP/s by FLOP/byte");
    pen_text(&title, STYLE_GOOD, "   ● winner");
    pen_printf(&title, STYLE_BASELINE, "  ○ %s", baseline_of(ranking).brief);
    pen_text(&title, STYLE_DIM, state->document.entries.count > 1 ? "  · others" : "");
    pen_printf(&foot, STYLE_PLAIN, " %.3g FLOP/byte", intensity);
    if (isfinite(ridge))
        pen_printf(&foot, STYLE_BOLD, ": bound by %s", intensity < ridge ? "memory" : "arithmetic");
    double share = column_value(COLUMN_CEILING, ranking, best);
    if (isfinite(share))
        pen_printf(&foot, STYLE_GOOD, ", at %.0f%% of the roof", 100 * share);
    pen_newline(&foot);
    pen_text(&foot, STYLE_ACCENT, " Measured:");
    if (r.bytes_per_s > 0)
        pen_printf(&foot, STYLE_ACCENT, " %.0f GB/s at this size.", r.bytes_per_s * 1e-9);
    if (r.peak_flops > 0)
        pen_printf(&foot, STYLE_ACCENT, " %.3g TFLOP/s at most.", r.peak_flops * 1e-12);
    if (!chart_open(&r.chart, pen))
        return;
    draw_others(&r, &state->document);
    draw_frame_and_roof(&r);
    if (baseline)
        chart_mark(&r.chart, locate(&r, intensity, default_speed), L'○', STYLE_BASELINE);
    chart_mark(&r.chart, locate(&r, intensity, speed), L'●', STYLE_GOOD | STYLE_BOLD);
}

/* An operation that is rated in bytes has only the memory's roof. */
static void draw_bandwidths(const struct ranking *ranking, const struct row *best, struct pen pen) {
    const struct row *baseline = ranking_baseline(ranking);
    const struct {
        const char *label;
        double time_us;
        int style;
    } bars[] = {{"roof", ranking->summary.floor_us, STYLE_ACCENT},
                {"winner", best->time_us, STYLE_GOOD},
                {"plain", baseline ? baseline->time_us : (double)NAN, STYLE_BASELINE}};
    double least_us = fmin(bars[0].time_us, best->time_us);
    pen_text(&pen, STYLE_BOLD, " Bound by memory; the roof only moves the bytes.");
    for (size_t i = 0; i < COUNT_OF(bars) && isfinite(bars[i].time_us); i++) {
        pen.y += 2;
        draw_label(&pen, bars[i].label);
        pen_bar(&pen, pen_room(&pen) - 18, bars[i].style, least_us / bars[i].time_us);
        pen_printf(&pen, STYLE_PLAIN, " %6.1f GB/s %3.0f%%",
                   problem_bytes(&ranking->problem) / bars[i].time_us * 1e-3,
                   100 * bars[0].time_us / bars[i].time_us);
    }
}

void draw_roofline(const struct state *state, struct pen pen) {
    const struct ranking *ranking = state->table.ranking;
    const struct row *best = ranking ? ranking_best(ranking) : NULL;
    if (!best)
        draw_placeholder(pen, "The roofline appears once this problem has a winner.");
    else if (!(ranking->summary.floor_us > 0) && !(ranking->summary.peak_flops > 0))
        draw_placeholder(pen, "The device's limits were not measured for this problem.");
    else if (problem_flops(&ranking->problem) > 0)
        draw_chart(state, best, pen);
    else
        draw_bandwidths(ranking, best, pen);
}
