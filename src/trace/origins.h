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
/* That of a launch which the thread makes now. A copy or memset is never a call's first, since it
 * may prepare a captured call, and then runs once however often the graph does. */
struct activity_origin origin_of_launch(bool is_copy);

/* By correlation id, until about a million more have passed. What is not stored is all zeros. */
void origin_store_launch(uint32_t correlation, struct activity_origin origin);
struct activity_origin origin_recall_launch(uint32_t correlation);
/* True only the first time that a stored launch is asked about. */
bool origin_settle_launch(uint32_t correlation);

/* By a graph node's id. When there is no room, the node unused for longest is forgotten. */
void origin_store_node(uint64_t key, struct activity_origin origin);
struct activity_origin origin_recall_node(uint64_t key);

#endif
