/* Saved against now, for every problem of the document that has both. */
#ifndef KERNRANK_UI_MODEL_COMPARISONS_H
#define KERNRANK_UI_MODEL_COMPARISONS_H

#include "ui/state.h"

/* Lists them again if anything has changed: regressions first, then by how much slower. */
void comparisons_sync(struct state *state);
/* The results of :compare, else the opened ones. */
const struct ranking_store *comparisons_saved(const struct state *state);

#endif
