/* What `record` and `apply` share: running the command with the library preloaded. */
#ifndef KERNRANK_CLI_RUNNING_APPLICATION_H
#define KERNRANK_CLI_RUNNING_APPLICATION_H

#include "cli/arguments/options.h"
#include "cli/running/child.h"
#include "preload/exchange_file.h"

/* Fails if there is no command after "--". */
bool application_is_given(const struct options *options, struct error *error);
struct child_end application_run(const struct options *options, const struct exchange_file *file,
                                 void (*tick)(void *context), void *context);
/* The entry as a problem, with its count. Fails if the grammar has no such problem. */
bool application_problem(const struct ledger_entry *entry, struct problem *problem);
/* Says what to check when the ledger is empty. */
void application_explain_silence(void);

#endif
