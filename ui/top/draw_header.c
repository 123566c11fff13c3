/* The lines above the table. */
#include <sys/wait.h>

#include "base/file.h"
#include "ui/top/actions.h"
#include "ui/top/draw.h"

#define HOST_BOUND_SHARE 0.5 /* of the time that the GPU is busy */
#define GPU_BOUND_SHARE 0.85
#define RECENT_US 2e6
#define NOTABLE_CHANGE 0.15
enum { SCALE_WIDTH = 6, BLOCK_LEVELS = 8, LEAST_COMMAND_WIDTH = 36 };

/* Takes the text's width from the right of the pen's area, if that leaves `least` columns. */
static void draw_at_right(struct pen *pen, int least, int style, const char *text) {
    int width = canvas_measure(text) + 2;
    if (!*text || pen->area.width - width < least)
        return;
    struct pen part = pen_cut_right(pen, width);
    part.x = 1;
    pen_text(&part, style, text);
}

static void draw_state(const struct top *top, struct pen *pen) {
    int status = top->end.wait_status, style = STYLE_WARNING;
    SCOPED(strbuf) text = {0};
    if (!top->start.console) {
        strbuf_printf(&text, "%.24s", file_name_of(top->start.path));
    } else if (top->is_running) {
        strbuf_add(&text, top->paused.count ? "paused; z resumes" : "running");
        style = top->paused.count ? STYLE_WARNING : STYLE_GOOD;
    } else if (WIFSIGNALED(status)) {
        strbuf_printf(&text, "ended: %s", strsignal(WTERMSIG(status)));
    } else {
        strbuf_printf(&text, "ended with status %d", WEXITSTATUS(status));
        style = WEXITSTATUS(status) ? STYLE_BAD : STYLE_PLAIN;
    }
    draw_at_right(pen, 0, style | STYLE_BOLD, strbuf_text(&text));
}

void top_draw_title(const struct top *top, struct pen pen) {
    const struct trace *trace = top->start.trace;
    const char *gpu = trace->gpu.name, *maker = "NVIDIA ";
    draw_state(top, &pen);
    draw_at_right(&pen, LEAST_COMMAND_WIDTH, STYLE_DIM,
                  gpu + (text_starts_with(gpu, maker) ? strlen(maker) : 0));
    pen_text(&pen, STYLE_ACCENT | STYLE_BOLD, " kernrank top  ");
    pen_text(&pen, STYLE_BOLD, trace->command ? trace->command : "");
}

/* The mean of the steps between two shares of the elapsed time, or the one step there. */
static double busy_between(const struct trace_shares *steps, double from, double to) {
    size_t first = LESSER((size_t)(from * (double)steps->count), steps->count - 1);
    size_t end = GREATER(LESSER((size_t)(to * (double)steps->count), steps->count), first + 1);
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += steps->items[i];
    return sum / (double)(end - first);
}

static int busy_style(double share) {
    return share < HOST_BOUND_SHARE  ? STYLE_WARNING
           : share < GPU_BOUND_SHARE ? STYLE_ACCENT
                                     : STYLE_GOOD;
}

/* Loading and warm-up weigh on the whole run, so a running command is judged by its last seconds
 * where those differ. */
static void draw_verdict(const struct top *top, struct pen *pen) {
    const struct trace *trace = top->start.trace;
    double share = trace->busy_us / trace->elapsed_us;
    double recent = top->is_running && trace->busy.count
                        ? busy_between(&trace->busy, fmax(1 - RECENT_US / trace->elapsed_us, 0), 1)
                        : share;
    pen_printf(pen, STYLE_PLAIN, " GPU busy %s of %s", share_label(share, false).text,
               time_label(trace->elapsed_us).text);
    if (fabs(recent - share) > NOTABLE_CHANGE)
        pen_printf(pen, STYLE_PLAIN, ", now %s", share_label(share = recent, false).text);
    pen_text(pen, STYLE_PLAIN, ": ");
    pen_text(pen, busy_style(share) | STYLE_BOLD,
             share <= 0                 ? "idle"
             : share < HOST_BOUND_SHARE ? "host-bound"
             : share < GPU_BOUND_SHARE  ? "partly host-bound"
                                        : "GPU-bound");
    static const char *const clauses[] = {", waiting for the CPU",
                                          ", so faster kernels may gain little"};
    for (size_t i = 0; share > 0 && share < HOST_BOUND_SHARE && i < COUNT_OF(clauses); i++)
        if ((int)strlen(clauses[i]) <= pen_room(pen))
            pen_text(pen, STYLE_PLAIN, clauses[i]);
}

static void draw_strip(const struct trace_shares *steps, struct pen pen) {
    struct pen scale = pen_cut_left(&pen, SCALE_WIDTH);
    int width = pen.area.width - 1, height = pen.area.height;
    for (; scale.y < height; pen_newline(&scale)) {
        pen_right(&scale, SCALE_WIDTH - 1, STYLE_DIM,
                  height == 1             ? "busy"
                  : scale.y == 0          ? "100%"
                  : scale.y == height - 1 ? "0%"
                                          : "");
        pen_glyph(&scale, STYLE_DIM, L'│');
    }
    for (int x = 0; steps->count && x < width; x++) {
        double share = busy_between(steps, (double)x / width, (double)(x + 1) / width);
        int level = (int)fmax(round(share * height * BLOCK_LEVELS), share > 0);
        for (pen.y = height - 1; level > 0; pen.y--, level -= BLOCK_LEVELS) {
            pen.x = x;
            pen_glyph(&pen, busy_style(share), L'▁' + (uint32_t)LESSER(level, BLOCK_LEVELS) - 1);
        }
    }
}

void top_draw_busy(const struct top *top, struct pen pen) {
    const struct trace *trace = top->start.trace;
    struct pen words = pen_cut_top(&pen, 1);
    double tunable = trace_tunable_us(trace) / trace_time_us(trace);
    SCOPED_PTR char *text = xasprintf("● %s can be tuned", share_label(tunable, false).text);
    if (isfinite(tunable))
        draw_at_right(&words, LEAST_COMMAND_WIDTH, tunable > 0 ? STYLE_GOOD : STYLE_PLAIN, text);
    if (trace->elapsed_us > 0)
        draw_verdict(top, &words);
    else
        pen_text(&words, STYLE_DIM, " GPU busy -");
    draw_strip(&trace->busy, pen);
}

static void draw_tab(struct pen *pen, const char *key, const char *title, bool is_current) {
    int start = pen->x, style = is_current ? STYLE_BAND | STYLE_BOLD : STYLE_PLAIN;
    pen_printf(pen, is_current ? style : STYLE_ACCENT | STYLE_BOLD, " %s ", key);
    pen_printf(pen, style, "%s ", title);
    top_add_button(pen, start, key);
}

void top_draw_tabs(const struct top *top, struct pen pen) {
    const struct top_table *table = &top->table;
    size_t marks = table->marks[table->grouping].count;
    SCOPED(strbuf) text = {0};
    for (const struct choice *grouping = trace_groupings; grouping->name; grouping++)
        draw_tab(&pen, text_real(grouping->value + 1).text, grouping->name,
                 top->view <= TOP_VIEW_DETAIL && grouping->value == (int)table->grouping);
    if (top->start.console)
        draw_tab(&pen, "o", "output", top->view == TOP_VIEW_OUTPUT);
    if (top->is_frozen)
        draw_at_right(&pen, 0, STYLE_WARNING | STYLE_BOLD, "frozen; Z thaws");
    if (marks)
        strbuf_printf(&text, "%zu marked of ", marks);
    strbuf_add(&text, text_counted(table->all.count, "row").text);
    draw_at_right(&pen, pen.x, STYLE_DIM, strbuf_text(&text));
}
