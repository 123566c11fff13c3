/* Every key, declared once: this table feeds the keyboard, the key bar, the help screen and the
 * check of the manual. */
#ifndef KERNRANK_UI_INPUT_ACTIONS_H
#define KERNRANK_UI_INPUT_ACTIONS_H

#include "ui/input/action_table.h"
#include "ui/state.h"

/* Where an action applies: a bit for each view, and these. */
#define IN_VIEW(view) (1U << (view))
enum {
    IN_FORM = 1 << VIEW_COUNT, /* beside the view's own bit, while the form has the cursor */
    IN_FIELD = IN_FORM << 1,
    IN_PROMPT = IN_FORM << 2,
    IN_MENU = IN_FORM << 3,
    IN_QUESTION = IN_FORM << 4,
    IN_RANGES = IN_FORM << 5, /* beside the plot's bit, while it shows a span */
};

struct action ACTION_ON(struct state);

extern const struct action actions[];

/* The first action that the key has in this state, or NULL. */
const struct action *action_for_key(const struct state *state, const char *key_name);
void action_run(struct state *state, const struct action *action);
bool action_is_offered(const struct state *state, const struct action *action);

#endif
