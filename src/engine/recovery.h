/* Recovery is resume: only a new process gets a faulted GPU back. */
#ifndef KERNRANK_ENGINE_RECOVERY_H
#define KERNRANK_ENGINE_RECOVERY_H

#include "base/error.h"

/* The journal that this process should resume, if recovery_restart started it; else NULL. */
const char *recovery_journal(void);
/* Replaces the process by the same program with the arguments `argv`, for which recovery_journal
 * gives `journal_path`. Restore the terminal and descriptors 0 to 2 first. `progress` is any count
 * that grows while the work moves on, such as finished problems: too many restarts at one value
 * are refused. Returns only on failure. */
bool recovery_restart(char *const *argv, const char *journal_path, long progress,
                      struct error *error);
/* A new empty file for a run that has no -o; the caller frees the name and removes the file. */
char *recovery_temporary_journal(struct error *error);

#endif
