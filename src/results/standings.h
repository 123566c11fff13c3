/* The rules of a ranking: who wins, who ties and in what order the rest follow. */
#ifndef KERNRANK_RESULTS_STANDINGS_H
#define KERNRANK_RESULTS_STANDINGS_H

#include "results/board.h"

/* Sorts the rows and sets their rank, tied and speedup. */
void standings_assign(struct ranking *ranking);

#endif
