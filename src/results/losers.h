/* A search leaves hundreds of rows that only a problem's whole table shows. A finished ranking
 * keeps these losers compressed, together with the finalists' samples, so that large results are
 * small and open quickly. */
#ifndef KERNRANK_RESULTS_LOSERS_H
#define KERNRANK_RESULTS_LOSERS_H

#include "results/record.h"

enum { LEADING_ROWS = 10 };

/* Moves the losers out of `rows`, which owns its rows, and the samples out of those that stay.
 * These stay: the first LEADING_ROWS, each provider's first, the finalists, the baselines, rows
 * with counters, and any row whose status is a failure or worse than the best. They get their
 * `losers_ahead`. Returns none, and moves nothing, for a ranking that is small already. */
struct losers losers_pack(struct row_list *rows);
/* Appends a row record for each loser, and for each row that had samples. */
bool losers_unpack(const struct losers *losers, struct records *rows, struct error *error);

#endif
