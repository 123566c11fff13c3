/* What keys do besides moving about, in the shape that the table of actions needs. */
#ifndef KERNRANK_UI_INPUT_DEEDS_H
#define KERNRANK_UI_INPUT_DEEDS_H

#include "ui/state.h"

enum reply { REPLY_NO, REPLY_YES, REPLY_SAVE };

/* These serve whichever of field, prompt and menu is open. */
void deed_type(struct state *state, const char *text);
void deed_caret(struct state *state, int motion);
void deed_erase(struct state *state, int motion);
/* A field's editor then moves that many fields on. */
void deed_accept(struct state *state, int distance);
void deed_cancel(struct state *state);
void deed_answer(struct state *state, int answer);

void deed_step(struct state *state, int step);
void deed_prompt(struct state *state, int kind);
void deed_run(struct state *state, int purpose);
void deed_run_all(struct state *state);
void deed_redo(struct state *state);
void deed_edit_line(struct state *state);
void deed_add_line(struct state *state);
void deed_duplicate_line(struct state *state);
void deed_delete_line(struct state *state);
void deed_write_profile(struct state *state);

void deed_mark(struct state *state);
void deed_reverse(struct state *state);
void deed_freeze(struct state *state);
void deed_turn_plot(struct state *state);
void deed_next_figure(struct state *state);
void deed_switch_plot(struct state *state);
void deed_suspend(struct state *state);
void deed_repaint(struct state *state);

#endif
