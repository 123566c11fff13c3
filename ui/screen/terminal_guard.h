/* Guards the screen against the rest of the process: what libraries print, signals and crashes. */
#ifndef KERNRANK_UI_SCREEN_TERMINAL_GUARD_H
#define KERNRANK_UI_SCREEN_TERMINAL_GUARD_H

#include "base/error.h"

/* Notes the terminal's modes, takes over signals, and turns descriptors 1 and 2 into a pipe.
 * Returns a descriptor for the screen, or -1. */
int terminal_guard_start(struct error *error);
/* The escape sequences that undo the screen's set-up, to be written if the process dies. */
void terminal_guard_set_reset(const char *sequences);
void terminal_guard_stop(void);
/* Stops the process group as Ctrl-Z does, and returns when it is continued. */
void terminal_guard_pause(void);

/* Each is readable when the function after it has something to give. */
int terminal_guard_signal_fd(void);
int terminal_guard_next_signal(void); /* 0 for none */
int terminal_guard_output_fd(void);
const char *terminal_guard_read_output(void); /* valid until the next call */

#endif
