/* The processes of a command that leads a session. Launchers such as torchrun give their workers
 * sessions of their own, so a signal to its group would miss those that use the GPU. */
#ifndef KERNRANK_UI_TOP_PROCESSES_H
#define KERNRANK_UI_TOP_PROCESSES_H

#include <sys/types.h>

#include "base/vec.h"

struct processes VEC_OF(pid_t);

/* Stops the session's processes and their descendants, and appends them. */
void processes_stop(pid_t leader, struct processes *stopped);
/* Sends each the signal, and empties the list. */
void processes_release(struct processes *stopped, int number);

#endif
