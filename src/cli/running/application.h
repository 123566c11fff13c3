/* What `record` and `apply` say of a command that called nothing. */
#ifndef KERNRANK_CLI_RUNNING_APPLICATION_H
#define KERNRANK_CLI_RUNNING_APPLICATION_H

#include "cli/running/child.h"
#include "preload/exchange_file.h"

/* Says what to check when the ledger is empty. */
void application_explain_silence(struct child_end end);

#endif
