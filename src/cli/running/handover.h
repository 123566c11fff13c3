/* What a run needs after it restarts itself (engine/recovery.h), kept in files without a name that
 * stay open across the exec. However the process ends, nothing is left behind. Apart from
 * handover_save, call these before any other thread starts: they change the environment. */
#ifndef KERNRANK_CLI_RUNNING_HANDOVER_H
#define KERNRANK_CLI_RUNNING_HANDOVER_H

#include "base/strbuf.h"

/* A path that can be read again and again, and after a restart, with what `path` holds now. That
 * is a copy, except of a regular file that holds results or is huge. "-" is standard input. A
 * restarted process must ask for the same paths in the same order. The caller frees the result;
 * NULL on failure. */
char *handover_input(const char *path, struct error *error);
/* The path, to be freed, of a journal for a run without -o. */
char *handover_journal(struct error *error);
/* Appends a message, with those paths replaced by the names that the user knows. */
void handover_add_with_names(struct strbuf *out, const char *message);

/* Registers plain data without pointers. In a restarted process it receives what it held at
 * handover_save; otherwise it is left alone. */
bool handover_attach(void *state, size_t size, struct error *error);
bool handover_save(struct error *error);

#endif
