/* What each of a program's threads is launching work for, and the same for work that has been
 * launched and not yet reported. It allocates nothing. */
#ifndef KERNRANK_TRACE_ORIGINS_H
#define KERNRANK_TRACE_ORIGINS_H

#include "trace/table.h"

/* These are the calling thread's. Of nested problems the outermost counts, and of nested ranges
 * the innermost. The last two give the depth of the range, from 0, and -1 if there is none. */
void origin_enter_problem(uint32_t problem);
void origin_leave_problem(void);
int origin_push_range(uint32_t name);
int origin_pop_range(void);
/* That of a launch which the thread makes now. */
struct activity_origin origin_of_launch(void);

/* When there is no room, the key that has gone unused for longest is forgotten. */
void origin_store(uint64_t key, struct activity_origin origin);
/* All zeros if none is stored. */
struct activity_origin origin_recall(uint64_t key);

#endif
