/* Work that is only in memory: the questions before it is dropped, and its rescue when a signal
 * leaves no time to ask. Rankings and range tables count once they have taken some seconds
 * together, or if the file of -o has lost them. */
#ifndef KERNRANK_UI_FILES_UNSAVED_H
#define KERNRANK_UI_FILES_UNSAVED_H

#include "ui/state.h"

/* These call `go_on` with the subject, after a question if something would be lost. `verb` says
 * what the user is about to do, which `spared` rankings survive. */
void unsaved_ask_about_edits(struct state *state, const char *verb, const char *subject,
                             text_handler *go_on);
void unsaved_ask_about_rankings(struct state *state, const char *verb, size_t spared,
                                const char *subject, text_handler *go_on);

/* Writes both to the user's state folder, and names the files on standard error. */
void unsaved_rescue(struct state *state);
/* Tells the user of the files that have been rescued since it last did. */
void unsaved_mention_rescued(struct state *state);

#endif
