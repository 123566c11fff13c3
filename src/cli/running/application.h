/* What `record` and `apply` share: reading what the preloaded library has counted. */
#ifndef KERNRANK_CLI_RUNNING_APPLICATION_H
#define KERNRANK_CLI_RUNNING_APPLICATION_H

#include "preload/exchange_file.h"

/* The entry as a problem, with its count. Fails if the grammar has no such problem. */
bool application_problem(const struct ledger_entry *entry, struct problem *problem);
/* Says what to check when the ledger is empty. */
void application_explain_silence(void);

#endif
