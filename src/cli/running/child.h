/* Runs a user's command as if the user had started it: its streams, signals and status are its own.
 */
#ifndef KERNRANK_CLI_RUNNING_CHILD_H
#define KERNRANK_CLI_RUNNING_CHILD_H

#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

struct child_end {
    bool started;
    int status; /* as a shell gives it: 126 or 127 if it could not start */
    int signal; /* that ended it, or 0 */
};

/* `settings` are NAME=VALUE, for the command alone. Calls `tick`, which may be NULL, about once a
 * second until the command ends, and when it is suspended. Signals to this process go to the
 * command instead, and stay blocked afterwards. */
struct child_end child_run(char *const *argv, const struct strings *settings,
                           void (*tick)(void *context), void *context);
/* Only starts it, as the leader of a session on a terminal of its own, with `errors` as its
 * standard error. Returns 0 or the errno. The caller waits for it, and the next two say how that
 * went. */
int child_start_on(char *const *argv, const struct strings *settings, int terminal, int errors,
                   pid_t *child);
struct child_end child_refused(const char *program, int cause); /* it gives a notice */
struct child_end child_ended(int wait_status);
/* For a caller that has long work left. Signals that were meant for the command are dropped. */
void child_unblock_signals(void);
/* Ends this process by the command's signal, if it had one; else returns its status. */
int child_pass_on(struct child_end end);

#endif
