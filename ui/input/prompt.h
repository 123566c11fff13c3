/* The line at the bottom that takes commands, searches, filters and file names. */
#ifndef KERNRANK_UI_INPUT_PROMPT_H
#define KERNRANK_UI_INPUT_PROMPT_H

#include "ui/state.h"

const char *prompt_label(enum prompt_kind kind);
void prompt_open(struct state *state, enum prompt_kind kind);
/* Opens the command prompt on a command followed by the current line. */
void prompt_offer_line(struct state *state, const char *command);
void prompt_follow_typing(struct state *state);
void prompt_complete(struct state *state);
/* Calls up an earlier (-1) or later (1) command. */
void prompt_recall(struct state *state, int direction);
/* A command that is refused stays, to be corrected. */
void prompt_accept(struct state *state);
void prompt_cancel(struct state *state);
/* Writes the commands to the user's state folder, for the next start. */
void prompt_save_history(struct prompt *prompt);

#endif
