/* Carries out keys and clicks. */
#ifndef KERNRANK_UI_INPUT_EVENTS_H
#define KERNRANK_UI_INPUT_EVENTS_H

#include "ui/screen/terminal.h"
#include "ui/state.h"

/* A click is looked up in the frame that the user saw. */
void events_take_key(struct state *state, const struct key *key, const struct canvas *frame);
/* Brings everything that the current view shows up to date. */
void events_sync_view(struct state *state);

#endif
