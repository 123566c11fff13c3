/* All that is known of the cursor's row. */
#include <inttypes.h>

#include "top/advice.h"
#include "ui/top/draw.h"

enum { MOST_PARTS = 30, LONGEST_REASON_LINES = 3 };

struct detail {
    const struct top_table *table;
    const struct trace_row *row;
    bool is_brief;
    struct pen *pen;
    struct strbuf text; /* of the line that is being made */
};

static void end_line(struct detail *detail, const char *label, int style) {
    draw_label(detail->pen, label);
    (detail->is_brief ? pen_text : pen_wrap)(detail->pen, style, strbuf_text(&detail->text));
    pen_newline(detail->pen);
    strbuf_clear(&detail->text);
}

static void draw_problem_lines(struct detail *detail) {
    const struct trace_row *row = detail->row;
    SCOPED_PTR char *line = problem_text(row->problem, PROBLEM_BRIEF);
    strbuf_add(&detail->text, line);
    end_line(detail, "problem", STYLE_BOLD);
    if (!isfinite(row->rate))
        return;
    strbuf_add(&detail->text, trace_row_rate(row).text);
    if (isfinite(row->limit_share))
        strbuf_printf(&detail->text, ", %s of the limit; reaching it would save %s",
                      share_label(row->limit_share, false).text, time_label(row->headroom_us).text);
    else if (detail->table->trace->gpu.memory_bytes_per_s)
        strbuf_add(&detail->text, "; no limit is known, as when the data is in L2");
    end_line(detail, "rate", STYLE_PLAIN);
}

static void draw_kernel_lines(struct detail *detail) {
    const struct trace_row *row = detail->row;
    const struct trace_total *total = row->longest;
    strbuf_add(&detail->text, row->kernel->short_name);
    end_line(detail,
             row->has_other_kernels ? "mostly" : choice_name(activity_kinds, row->kernel->kind),
             row->problem ? STYLE_PLAIN : STYLE_BOLD);
    if (total->block[0]) {
        struct label shape = trace_row_shape(row);
        int grid_length = (int)strcspn(shape.text, " ");
        strbuf_printf(&detail->text, "%.*s blocks%s threads, %" PRId64 " registers, %s shared",
                      grid_length, shape.text, shape.text + grid_length, total->registers,
                      text_bytes((double)total->shared_bytes).text);
        end_line(detail, "launch", STYLE_PLAIN);
    } else if (isfinite(row->rate) && !row->problem) {
        strbuf_printf(&detail->text, "%s, %s at a time", trace_row_rate(row).text,
                      text_bytes(round(row->rate * 1e3 * row->time_us / (double)row->calls)).text);
        end_line(detail, "rate", STYLE_PLAIN);
    }
}

static void draw_calls(struct detail *detail) {
    const struct trace_row *row = detail->row;
    strbuf_printf(&detail->text, "%" PRId64 ", taking %s each and %s in all", row->calls,
                  top_cell(row, TOP_MEAN).text, top_cell(row, TOP_TOTAL).text);
    if (row->graph_calls)
        strbuf_printf(&detail->text, "; %" PRId64 " from graphs", row->graph_calls);
    end_line(detail, "calls", STYLE_PLAIN);
}

static void draw_tuning(struct detail *detail) {
    const struct trace_row *row = detail->row;
    if (row->problem_us <= 0) {
        SCOPED_PTR char *why = advice_on_row(row, detail->table->grouping);
        strbuf_printf(&detail->text, "No. %s", why);
    } else if (row->problem) {
        strbuf_add(&detail->text, "Yes. Enter ranks its candidates in the workstation.");
    } else {
        strbuf_printf(&detail->text, "%s of its time. Enter ranks its problems in the workstation.",
                      top_cell(row, TOP_TUNABLE).text);
    }
    detail->is_brief &= detail->pen->y + LONGEST_REASON_LINES > detail->pen->area.height;
    end_line(detail, "tunable", row->problem_us > 0 ? STYLE_GOOD : STYLE_PLAIN);
}

/* Each with its share of the row. */
static void draw_parts(const struct trace *part, enum trace_grouping grouping, const char *title,
                       struct pen *pen) {
    SCOPED_VEC(trace_rows) rows = trace_rows_of(part, grouping);
    draw_rule(pen, title);
    for (size_t i = 0; i < LESSER(rows.count, MOST_PARTS); i++) {
        for (enum top_column_id id = TOP_SHARE; id <= TOP_CALLS; id++)
            pen_right(pen, top_columns[id].width + 1, STYLE_PLAIN,
                      top_cell(&rows.items[i], id).text);
        pen_text(pen, STYLE_DIM, "×  ");
        top_draw_name(&rows.items[i], grouping, pen);
        pen_newline(pen);
    }
    if (rows.count > MOST_PARTS) {
        pen_printf(pen, STYLE_DIM, " and %zu more", rows.count - MOST_PARTS);
        pen_newline(pen);
    }
}

static void draw_all_parts(const struct top_table *table, const struct trace_row *row,
                           struct pen *pen) {
    uint64_t key = row->key;
    struct trace part = top_table_part(table, &(struct row_keys){&key, 1});
    if (table->grouping == GROUP_RANGE)
        draw_parts(&part, GROUP_PROBLEM, "Its problems and kernels", pen);
    else if (row->has_other_kernels)
        draw_parts(&part, GROUP_KERNEL, "Its kernels", pen);
    else if (row->problem_us > 0 && !row->problem)
        draw_parts(&part, GROUP_PROBLEM, "Its problems", pen);
    bool has_range = false;
    for (size_t i = 0; i < part.totals.count; i++)
        has_range |= part.totals.items[i].range > 0;
    if (table->grouping != GROUP_RANGE && has_range)
        draw_parts(&part, GROUP_RANGE, "Its NVTX ranges", pen);
    VEC_FREE(&part.totals);
}

void top_draw_detail(const struct top *top, bool is_brief, struct pen *pen) {
    const struct top_table *table = &top->table;
    const struct trace_row *row = top_table_row(table);
    struct detail detail = {table, row, is_brief, pen};
    SCOPED_PTR char *title = xasprintf("Row %zu of %zu", table->at + 1, table->shown.count);
    draw_rule(pen, row ? title : "No row");
    if (!row)
        return;
    if (table->grouping == GROUP_RANGE) {
        trace_row_title(row, GROUP_RANGE, &detail.text);
        end_line(&detail, "range", STYLE_BOLD);
    } else {
        if (row->problem && table->grouping == GROUP_PROBLEM)
            draw_problem_lines(&detail);
        draw_kernel_lines(&detail);
        if (row->problem && table->grouping != GROUP_PROBLEM)
            draw_problem_lines(&detail);
    }
    draw_calls(&detail);
    draw_tuning(&detail);
    if (!is_brief || pen->y + 1 < pen->area.height)
        draw_all_parts(table, row, pen);
    if (!is_brief && table->grouping != GROUP_RANGE &&
        strcmp(row->kernel->name, row->kernel->short_name) != 0) {
        draw_rule(pen, "The kernel's whole name");
        draw_paragraph(pen, STYLE_PLAIN, row->kernel->name);
    }
    strbuf_free(&detail.text);
}
