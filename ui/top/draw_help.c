/* The help, made from the tables of actions and columns. */
#include "ui/top/actions.h"
#include "ui/top/draw.h"

void top_draw_help(struct pen *page) {
    struct flow flow;
    struct pen *pen = flow_open(
        &flow, page,
        "The table shows where the program's GPU time goes. The strip above it shows how busy the "
        "GPU has been from the start until now. A click selects and a second one opens. The "
        "manual is kernrank-top(1).");
    for (const struct top_action *action = top_actions; action->help; action++) {
        if (action->keys)
            draw_term(pen, action->keys, "", action->help);
        else
            pen = flow_section(&flow, action->help);
    }
    pen = flow_section(&flow, "Columns");
    for (size_t i = 0; i < TOP_COLUMN_COUNT; i++)
        draw_term(pen, top_columns[i].heading, "", top_columns[i].help);
    flow_close(&flow, page);
}
