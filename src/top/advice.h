/* What the user can do about a trace, or one of its rows. Each text is to be freed. */
#ifndef KERNRANK_TOP_ADVICE_H
#define KERNRANK_TOP_ADVICE_H

#include "top/rows.h"

/* Why a row without problems cannot be tuned, and what may help instead. */
char *advice_on_row(const struct trace_row *row, enum trace_grouping grouping) NEVER_NULL;
/* How to tune the command; NULL if it has no problems, or already runs with winners. */
char *advice_on_tuning(const struct trace *trace);
/* The line that runs the command with the winners of those files, beside any that it had. */
char *advice_apply_line(const struct trace *trace, const struct strings *results_paths) NEVER_NULL;

#endif
