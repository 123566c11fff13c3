/* The help, made from the tables of actions, commands and columns, and the messages. */
#include "ui/draw/draw.h"
#include "ui/input/actions.h"
#include "ui/input/commands.h"
#include "ui/jobs/own_kernels.h"

enum { TERM_WIDTH = 21, COLUMN_WIDTH = 66 };

struct pen *flow_section(struct flow *flow, const char *title) {
    struct pen *pen = &flow->columns[0];
    for (int i = 1; i < flow->count; i++)
        pen = flow->columns[i].y < pen->y ? &flow->columns[i] : pen;
    draw_rule(pen, title);
    return pen;
}

void draw_term(struct pen *pen, const char *term, const char *more, const char *meaning) {
    pen_printf(pen, STYLE_BOLD, " %s", term);
    pen_printf(pen, STYLE_DIM, " %s", more);
    pen->x = GREATER(pen->x + 1, LESSER(TERM_WIDTH, pen->area.width / 3));
    pen_wrap(pen, STYLE_PLAIN, meaning);
    pen_newline(pen);
}

struct pen *flow_open(struct flow *flow, const struct pen *page, const char *introduction) {
    flow->count = GREATER(LESSER(page->area.width / COLUMN_WIDTH, (int)COUNT_OF(flow->columns)), 1);
    struct pen rest = *page;
    for (int i = 0; i < flow->count; i++) {
        flow->columns[i] = pen_cut_left(&rest, page->area.width / flow->count - 1);
        flow->columns[i].y = page->y;
        pen_cut_left(&rest, 1);
    }
    struct pen *pen = flow_section(flow, "Help");
    draw_paragraph(pen, STYLE_PLAIN, introduction);
    return pen;
}

void flow_close(const struct flow *flow, struct pen *page) {
    for (int i = 0; i < flow->count; i++)
        page->y = GREATER(page->y, flow->columns[i].y);
}

void draw_help(const struct state *state, struct pen *page) {
    (void)state;
    struct flow flow;
    struct pen *pen = flow_open(
        &flow, page,
        "Change the problem in the form at the top, and its candidates race again. A click "
        "selects and a second one opens. The manual is kernrank-workstation(7).");
    for (const struct action *action = actions; action->help; action++) {
        if (action->keys)
            draw_term(pen, action->keys, "", action->help);
        else
            pen = flow_section(&flow, action->help);
    }
    pen = flow_section(&flow, "At the : prompt");
    draw_term(pen, "", "PROBLEM", operations[0]->example);
    draw_term(pen, "", "KEY=VALUE ...", "change fields of the current line");
    for (const struct command *command = commands; command->name; command++)
        draw_term(pen, command->name, command->usage, command->help);
    pen = flow_section(&flow, "Columns");
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        draw_term(pen, columns[i].key, "", columns[i].help);
    flow_close(&flow, page);
}

static void draw_troubles(const struct state *state, struct pen *pen) {
    for (size_t i = 0; i < state->kernels.count; i++) {
        const struct row *row =
            ranking_trouble_of(state->table.ranking, state->kernels.items[i].name);
        if (!row)
            continue;
        SCOPED_PTR char *title =
            xasprintf("%s: %s", choice_name(status_choices, row->status), row->candidate);
        draw_rule(pen, title);
        draw_paragraph(pen, STYLE_PLAIN, row->reason);
    }
}

void draw_messages(const struct state *state, struct pen *pen) {
    const struct strings *messages = &state->messages;
    draw_troubles(state, pen);
    draw_rule(pen, messages->count || state->partial_message.length ? "Messages, the latest first"
                                                                    : "No messages");
    for (size_t i = messages->count + (state->partial_message.length > 0); i-- > 0;) {
        pen_text(pen, STYLE_DIM, " · ");
        pen_wrap(pen, STYLE_PLAIN,
                 i < messages->count ? messages->items[i] : strbuf_text(&state->partial_message));
        pen_newline(pen);
    }
}
