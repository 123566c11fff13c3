/* Every key of top, declared once for the keyboard, the key bar, the help and the check of the
 * manual. */
#ifndef KERNRANK_UI_TOP_ACTIONS_H
#define KERNRANK_UI_TOP_ACTIONS_H

#include "ui/input/action_table.h"
#include "ui/screen/terminal.h"
#include "ui/top/state.h"

struct top_action ACTION_ON(struct top);

extern const struct top_action top_actions[];

bool top_action_is_offered(const struct top *top, const struct top_action *action);
/* Makes what the pen has written from column `x` on a button for the key. */
void top_add_button(const struct pen *pen, int x, const char *key_name);
/* `frame` is the one on the screen. */
void top_take_key(struct top *top, const struct key *key, const struct canvas *frame);

#endif
