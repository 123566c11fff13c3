/* Makes spans from problems, and from other spans. */
#ifndef KERNRANK_PROBLEM_SPAN_FIT_H
#define KERNRANK_PROBLEM_SPAN_FIT_H

#include "problem/family.h"
#include "problem/span.h"

struct spans VEC_OF(struct span);

/* The span with these keys that holds the most of the problems, which are of one operation and
 * rank, and reaches no further than those. Fails if no two of them lie in one. */
bool span_fit(const struct problem_list *problems, const struct dimension *keys, int key_count,
              struct span *span);
/* Shrinks or extends the span to the points on its steps that lie in `range`. Fails, and changes
 * nothing, if there is none or if some would have no problem. */
bool span_set_range(struct span *span, struct range range);
/* Parts a span without steps by the alignment of its problems' rows, the best aligned part first.
 * Libraries have other kernels for each, and a kernel of ours is compiled for one. */
struct spans span_by_alignment(const struct span *span);

#endif
