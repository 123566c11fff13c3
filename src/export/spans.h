/* Turns a range table's span into what runtime/span.h matches calls with. */
#ifndef KERNRANK_EXPORT_SPANS_H
#define KERNRANK_EXPORT_SPANS_H

#include "problem/span.h"
#include "runtime/span.h"

/* Gives a problem's sizes as some entry point does for a call. */
typedef struct runtime_problem call_describer(const struct problem *problem, void *context);

/* Fails if that entry point's sizes do not hold the keys, or are no products of them. */
bool span_for_runtime(const struct span *span, call_describer *describe, void *context,
                      struct runtime_span *out, struct error *error);
struct runtime_range range_for_runtime(struct range range);

#endif
