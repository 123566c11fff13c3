/* The table, and what stands in its place while it is empty. */
#include "ui/top/draw.h"

enum { LEAST_NAME_WIDTH = 38, MOST_NAME_WIDTH = 100, BAR_WIDTH = 12, MARGIN = 2 };
enum { ROOMY_WIDTH = 110 }; /* from which columns stand further apart */

struct top_layout {
    int widths[TOP_COLUMN_COUNT], bar;
};

/* Names keep two fifths of a wide screen. */
static struct top_layout layout_of(const struct top_table *table, int width) {
    struct top_layout layout = {0};
    int room = width - GREATER(width * 2 / 5, LEAST_NAME_WIDTH);
    int used = layout.widths[table->sort] = top_columns[table->sort].width;
    for (enum top_column_id id = TOP_SHARE; id < TOP_COLUMN_COUNT; id++)
        if (top_table_has_column(table, id) && !layout.widths[id] &&
            (used + top_columns[id].width <= room || id == TOP_SHARE))
            used += layout.widths[id] = top_columns[id].width;
    for (enum top_column_id id = TOP_SHARE; width >= ROOMY_WIDTH && id < TOP_COLUMN_COUNT; id++) {
        used += layout.widths[id] > 0;
        layout.widths[id] += layout.widths[id] > 0;
    }
    layout.bar = used + BAR_WIDTH <= room ? BAR_WIDTH : 0;
    layout.widths[TOP_NAME] = GREATER(LESSER(width - used - layout.bar, MOST_NAME_WIDTH), 0);
    return layout;
}

static void draw_headings(const struct top_table *table, const struct top_layout *layout,
                          struct pen pen) {
    static const char *const names[GROUPING_COUNT] = {[GROUP_PROBLEM] = "problem or kernel",
                                                      [GROUP_KERNEL] = "kernel",
                                                      [GROUP_RANGE] = "NVTX range",
                                                      [GROUP_BOTH] = "kernel and problem"};
    canvas_fill(pen.canvas, pen.area, ' ', STYLE_BAND);
    struct pen name = pen_part(&pen, MARGIN + 1, layout->widths[TOP_NAME] - MARGIN - 1);
    pen_text(&name, STYLE_BAND, table->sort != TOP_NAME ? " " : table->reversed ? "▼" : "▲");
    if (*table->filter)
        pen_printf(&name, STYLE_BAND | STYLE_BOLD, "%zu with \"%s\"", table->shown.count,
                   table->filter);
    else
        pen_text(&name, STYLE_BAND, names[table->grouping]);
    pen.x = layout->widths[TOP_NAME];
    pen_add_zone(&pen, 0, ZONE_COLUMN, TOP_NAME);
    pen.x += layout->bar;
    for (enum top_column_id id = TOP_SHARE; id < TOP_COLUMN_COUNT; id++) {
        draw_figure_heading(&pen, layout->widths[id], top_columns[id].heading, id == table->sort,
                            !table->reversed);
        pen_add_zone(&pen, pen.x - layout->widths[id], ZONE_COLUMN, id);
    }
}

/* Short of room, a template's name gives way to its arguments, which tell its kernels apart. */
static void draw_kernel_name(const char *name, struct pen *pen) {
    const char *arguments = strchrnul(name, '<');
    SCOPED_PTR char *start = xstrndup(name, (size_t)(arguments - name));
    int width = GREATER(pen_room(pen) - canvas_measure(arguments), pen_room(pen) / 3);
    struct pen part = pen_part(pen, pen->x, width);
    pen_text(&part, STYLE_PLAIN, start);
    pen->x += part.x;
    pen_text(pen, STYLE_PLAIN, arguments);
}

void top_draw_name(const struct trace_row *row, enum trace_grouping grouping, struct pen *pen) {
    bool is_tunable = row->problem_us > 0;
    SCOPED(strbuf) title = {0};
    pen_text(pen, is_tunable ? STYLE_GOOD : STYLE_DIM, is_tunable ? "● " : "○ ");
    if (row->problem && grouping == GROUP_PROBLEM) {
        draw_problem(row->problem, pen, STYLE_PLAIN);
    } else if (row->problem && grouping == GROUP_BOTH) {
        struct pen kernel = pen_part(pen, pen->x, pen_room(pen) * 2 / 5);
        pen_text(&kernel, STYLE_PLAIN, row->kernel->short_name);
        pen->x += kernel.x + 1;
        draw_problem(row->problem, pen, STYLE_ACCENT);
    } else {
        trace_row_title(row, grouping, &title);
        draw_kernel_name(strbuf_text(&title), pen);
    }
}

static void draw_row(const struct top_table *table, const struct trace_row *row,
                     const struct top_layout *layout, struct pen *pen) {
    struct pen name = pen_part(pen, MARGIN, layout->widths[TOP_NAME] - MARGIN);
    pen->x = 1;
    pen_text(pen, STYLE_WARNING | STYLE_BOLD, top_table_is_marked(table, row->key) ? "*" : "");
    top_draw_name(row, table->grouping, &name);
    pen->x = layout->widths[TOP_NAME] + (layout->bar > 0);
    pen_bar(pen, layout->bar - 1, row->problem_us > 0 ? STYLE_GOOD : STYLE_DIM,
            row->time_us / table->all.items[0].time_us);
    for (enum top_column_id id = TOP_SHARE; id < TOP_COLUMN_COUNT; id++) {
        struct label cell = top_cell(row, id);
        bool is_minor = id == TOP_SHAPE || strcmp(cell.text, "-") == 0;
        pen->x += layout->widths[id] > 0;
        pen_right(pen, GREATER(layout->widths[id] - 1, 0),
                  id == TOP_SHARE ? STYLE_BOLD
                  : is_minor      ? STYLE_DIM
                                  : STYLE_PLAIN,
                  cell.text);
    }
}

static const char *why_empty(const struct top *top) {
    if (top->table.all.count)
        return "No row has all those words. Esc drops the filter.";
    if (top->start.trace->remarks.count)
        return "No GPU work has been traced, for the reason above.";
    if (top->was_reset)
        return "Nothing has run on the GPU since the reset.";
    if (top->is_running)
        return "Waiting for the command's first kernel, copy or memset.\n\n"
               "Once it has warmed up, r resets the figures. If it waits for input, i gives it a "
               "line.";
    return "The command ran nothing on the GPU.\n\n"
           "If it should have, check that it finds the GPU, and that nothing starts it with a "
           "fresh environment, as sudo, docker and ssh do.";
}

void top_draw_table(struct top *top, struct pen pen) {
    struct top_table *table = &top->table;
    struct top_layout layout = layout_of(table, pen.area.width - 1);
    draw_headings(table, &layout, pen_cut_top(&pen, 1));
    if (!table->shown.count)
        draw_placeholder(pen, why_empty(top));
    table->first = cursor_scrolled(table->first, table->at, table->shown.count, pen.area.height);
    pen_cut_right(&pen, 1);
    for (size_t i = table->first; i < table->shown.count && pen.y < pen.area.height; i++) {
        draw_row(table, table->shown.items[i].row, &layout, &pen);
        draw_item(&pen, i, i == table->at, true);
        pen_newline(&pen);
    }
    draw_scroll_bar(pen, (int)table->first, (int)table->shown.count);
    if (table->grouping == GROUP_RANGE && table->shown.count && !table->trace->ranges.count) {
        pen_cut_top(&pen, 2);
        pen.y = 0;
        draw_placeholder(pen, "The program has no NVTX ranges. In PyTorch, "
                              "torch.cuda.nvtx.range(\"name\") makes one.");
    }
}
