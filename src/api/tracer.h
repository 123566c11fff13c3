/* The functions of preload/library/tracing.h, if the process is traced. */
#ifndef KERNRANK_API_TRACER_H
#define KERNRANK_API_TRACER_H

#include "preload/library/tracing.h"

struct process_tracer {
    __typeof__(kernrank_trace_enter) *enter;
    __typeof__(kernrank_trace_leave) *leave;
};

/* Both are NULL if it is not. */
struct process_tracer tracer_find(void);

#endif
