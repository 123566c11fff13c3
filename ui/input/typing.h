/* Passes what is typed or pasted to whichever of field, prompt and menu is open. */
#ifndef KERNRANK_UI_INPUT_TYPING_H
#define KERNRANK_UI_INPUT_TYPING_H

#include "ui/state.h"

void typing_insert(struct state *state, const char *text);
/* Pasted text is only ever typed into a line, and never accepts it or answers a question. */
void typing_paste(struct state *state, const char *bytes);
void typing_move(struct state *state, int motion);
void typing_erase(struct state *state, int motion);
/* A field's editor then moves that many fields on. */
void typing_accept(struct state *state, int distance);
void typing_cancel(struct state *state);

#endif
