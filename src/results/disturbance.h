/* What may have stretched the times of a board, for commands that choose or judge by them without
 * showing each ranking. */
#ifndef KERNRANK_RESULTS_DISTURBANCE_H
#define KERNRANK_RESULTS_DISTURBANCE_H

#include "results/board.h"

/* A sentence on the rankings that were throttled, and one on those that shared the GPU, if there
 * are any. Free the list. */
struct strings disturbances_of(const struct board *board);

#endif
