/* Traces the process that it is in. Nothing here aborts, prints or waits for a GPU. */
#ifndef KERNRANK_TRACE_INJECTION_H
#define KERNRANK_TRACE_INJECTION_H

#include "trace/table.h"

/* For the driver's start-up. A failure is noted in the table. */
void injection_start(struct trace_table *table);
/* For NVTX's start-up, which gives each module of a program its own table of functions. */
bool injection_take_ranges(struct trace_table *table, const void *(*get_export_table)(uint32_t id));

#endif
