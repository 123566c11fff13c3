/* The file in which the preloaded library totals a program's GPU work. It is apart from the
 * exchange, so that a program can be traced under `apply`. */
#ifndef KERNRANK_PRELOAD_TRACE_FILE_H
#define KERNRANK_PRELOAD_TRACE_FILE_H

#include "preload/ledger.h"
#include "trace/table.h"

#define TRACE_VARIABLE "KERNRANK_TRACE" /* holds its path */

/* Its size tells a library of another build from ours. */
struct trace_file {
    struct trace_table table;
    struct ledger problems; /* an origin's problem is the number of an entry, plus 1 */
};

#endif
