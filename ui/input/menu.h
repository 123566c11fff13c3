/* A pick list that narrows as the user types. */
#ifndef KERNRANK_UI_INPUT_MENU_H
#define KERNRANK_UI_INPUT_MENU_H

#include "ui/state.h"

void menu_open(struct state *state, const char *title, text_handler *accept);
/* `help` may be NULL. */
void menu_add(struct state *state, const char *label, const char *help);
/* Puts the cursor on the item added last. */
void menu_start_on_last(struct state *state, bool marked);
void menu_follow_typing(struct state *state);
/* Marks the cursor's item where several can be chosen; elsewhere types a space. */
void menu_mark(struct state *state);
void menu_accept(struct state *state);
void menu_free(struct menu *menu);

#endif
