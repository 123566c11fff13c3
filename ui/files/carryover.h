/* What the workstation passes to the process that replaces it, apart from the rankings themselves:
 * the profile with its unsaved edits and their history, settings, files, view and pending work. */
#ifndef KERNRANK_UI_FILES_CARRYOVER_H
#define KERNRANK_UI_FILES_CARRYOVER_H

#include "ui/screen/terminal_guard.h"
#include "ui/state.h"

/* `loan` is NULL unless the terminal stays set up meanwhile. */
void carryover_pack(struct state *state, const struct terminal_loan *loan, struct strbuf *parcel);
/* False if there is none. */
bool carryover_loan(const struct strbuf *parcel, struct terminal_loan *loan);
/* Into a fresh state whose board holds the rankings. Takes up the pending work. */
bool carryover_unpack(struct state *state, const struct strbuf *parcel, struct error *error);

#endif
