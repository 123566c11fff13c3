/* The line at the bottom that takes commands, searches, filters and file names, and asks before
 * something is lost. */
#ifndef KERNRANK_UI_INPUT_PROMPT_H
#define KERNRANK_UI_INPUT_PROMPT_H

#include "ui/state.h"

const char *prompt_label(enum prompt_kind kind);
void prompt_open(struct state *state, int kind);
/* Opens the command prompt on a command followed by the current line. */
void prompt_offer_line(struct state *state, const char *command);
void prompt_follow_typing(struct state *state);
void prompt_complete(struct state *state);
/* Calls up an earlier (-1) or later (1) command. */
void prompt_recall(struct state *state, int direction);
/* A command that is refused stays, to be corrected. */
void prompt_accept(struct state *state);
/* Writes the commands to the user's state folder, for the next start. */
void prompt_save_history(struct prompt *prompt);

/* Calls `agree` with the subject if the user says yes. Takes over the text. */
void question_ask(struct state *state, char *text, const char *subject, text_handler *agree);
void question_answer(struct state *state, int answer);

#endif
