/* The order of the nodes in a graph that a stream is being captured into. */
#ifndef KERNRANK_PRELOAD_LIBRARY_CAPTURE_H
#define KERNRANK_PRELOAD_LIBRARY_CAPTURE_H

#include "preload/library/driver.h"

/* The node whose end is the end of all that the stream has captured; NULL if no one node is. */
CUgraphNode capture_last_node(CUstream stream);

/* Calls `visit` for nodes that are sure to have ended before the stream's next node does its work,
 * the nearest first, and returns its first result that is not NULL. The search is bounded, so it
 * may miss such a node, but it never offers another. */
void *capture_find_predecessor(CUstream stream, void *(*visit)(CUgraphNode node, void *context),
                               void *context);

#endif
