/* Tells the tracer which problem a thread's launches are for. The preloaded library exports these,
 * and libkernrank looks them up. */
#ifndef KERNRANK_PRELOAD_LIBRARY_TRACING_H
#define KERNRANK_PRELOAD_LIBRARY_TRACING_H

#include "preload/ledger.h"

bool kernrank_is_traced(void);
/* Only in a process that is traced. Each must be followed by the next. */
void kernrank_trace_enter(const struct ledger_problem *problem);
void kernrank_trace_leave(void);

#endif
