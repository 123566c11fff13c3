/* Replacing the workstation's process by a new one that goes on where it was. Nothing else gets a
 * lost device back, or the memory in which the driver keeps the libraries' kernels. */
#ifndef KERNRANK_UI_RESTART_H
#define KERNRANK_UI_RESTART_H

#include "ui/state.h"
#include "ui/workstation.h"

/* These two return only if the restart fails, and then say whether the terminal is open again. */
bool restart_after_loss(struct state *state, const struct workstation_start *start,
                        struct error *error);
/* For an idle worker. The screen stays up, and keys wait for the new process. */
bool restart_for_memory(struct state *state, const struct workstation_start *start,
                        struct error *error);

/* In the new process: opens the terminal and fills the fresh state, or does neither. */
bool restart_complete(struct state *state, const struct workstation_start *start,
                      const char *journal, struct error *error);

#endif
