/* Shows a trace on top's screen, while its command runs or from a file. */
#ifndef KERNRANK_CLI_RUNNING_WATCHING_H
#define KERNRANK_CLI_RUNNING_WATCHING_H

#include "cli/arguments/options.h"
#include "cli/running/child.h"
#include "top/tracing.h"

/* Runs the command, and prints its output and a summary after the screen has closed. `is_saved`
 * says whether the trace is in the file of -o. Signals stay blocked, as after child_run. If there
 * can be no screen, it says why and returns false without running anything. */
bool watching_run(const struct options *options, struct tracing *tracing, struct child_end *end,
                  bool *is_saved);
/* Likewise false if there can be no screen. */
bool watching_show(const struct options *options, const struct trace *trace, const char *path);

#endif
