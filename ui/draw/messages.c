/* The page of messages, which begins with what went wrong with users' kernels. */
#include "ui/draw/draw.h"
#include "ui/jobs/own_kernels.h"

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
