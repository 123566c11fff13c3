/* The command's output. */
#include "ui/top/draw.h"

static void draw_line(const struct output_line *line, struct pen *pen) {
    pen_wrap(pen, STYLE_PLAIN, strbuf_text(&line->text));
    pen_newline(pen);
}

static int height_of(const struct output_line *line, const struct pen *pen) {
    struct pen measure = pen_for_measuring(pen);
    draw_line(line, &measure);
    return measure.y;
}

/* Returns the position among the kept lines of the one after the last that it drew. */
static size_t draw_lines(const struct output_lines *lines, size_t end, struct pen pen) {
    const struct output_line *kept = lines->kept.items;
    size_t first = end;
    int spare = pen.area.height;
    while (first && spare > 0)
        spare -= height_of(&kept[--first], &pen);
    while (end < lines->kept.count && spare >= height_of(&kept[end], &pen))
        spare -= height_of(&kept[end++], &pen);
    pen.y = LESSER(spare, 0);
    for (; first < end; first++)
        draw_line(&kept[first], &pen);
    return end;
}

void top_draw_output(const struct top *top, size_t *end, struct pen pen) {
    struct console *console = top->start.console;
    const struct output_lines *lines = &console->lines;
    struct pen rule = pen_cut_top(&pen, 1);
    pen_cut_left(&pen, 1);
    pen_cut_right(&pen, 1);
    pthread_mutex_lock(&console->lock);
    size_t dropped = lines->dropped, count = dropped + lines->kept.count;
    size_t shown =
        dropped + draw_lines(lines, GREATER(LESSER(*end, count), dropped) - dropped, pen);
    pthread_mutex_unlock(&console->lock);
    *end = shown == count ? SIZE_MAX : shown;

    SCOPED(strbuf) title = {0};
    strbuf_add(&title, count ? "Output" : "No output");
    if (shown < count)
        strbuf_printf(&title, " up to line %zu of %zu", shown, count);
    if (dropped && top->view == TOP_VIEW_OUTPUT)
        strbuf_printf(&title, "; all is in %s", console->copy_path);
    draw_rule(&rule, strbuf_text(&title));
}
