/* Exporting the row under the cursor. These tell the user themselves how it went. */
#ifndef KERNRANK_UI_FILES_EXPORTING_H
#define KERNRANK_UI_FILES_EXPORTING_H

#include "ui/state.h"

/* Asks for a file's name, unless the row cannot be exported. */
void exporting_begin(struct state *state);
void exporting_save(struct state *state, const char *path);

#endif
