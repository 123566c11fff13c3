/* Carries out keys and clicks. */
#ifndef KERNRANK_UI_UPDATE_H
#define KERNRANK_UI_UPDATE_H

#include "ui/key.h"
#include "ui/state.h"

/* A click is looked up in the frame that the user saw. */
void update_key(struct state *state, const struct key *key, const struct canvas *frame);
/* Brings everything that the current view shows up to date. */
void update_view(struct state *state);

#endif
