/* What the workstation passes to the process that replaces it after the device is lost: the
 * profile with its unsaved edits, settings, kernel files, view and pending work. The file lies
 * beside the journal, and only for the moment of the restart. */
#ifndef KERNRANK_UI_FILES_CARRYOVER_H
#define KERNRANK_UI_FILES_CARRYOVER_H

#include "ui/state.h"

/* To be freed. */
char *carryover_path(const char *journal_path);
bool carryover_write(struct state *state, const char *path, struct error *error);
/* Into a fresh state whose board holds the journal. Takes up the pending work. */
bool carryover_read(struct state *state, const char *path, struct error *error);

#endif
