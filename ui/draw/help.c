/* The help, made from the tables of actions, commands and columns. */
#include "ui/draw/draw.h"
#include "ui/input/actions.h"
#include "ui/input/commands.h"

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
