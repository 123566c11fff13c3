/* What a row's hardware counters say, in words. */
#ifndef KERNRANK_RESULTS_FINDINGS_H
#define KERNRANK_RESULTS_FINDINGS_H

#include "results/board.h"

/* As "L2 hits" or "waiting for barriers". */
struct label counter_title(const struct counter *counter);
/* The value in its unit, as "1.5 MiB" or "45%"; "-" if it is unknown. `counter` is NULL for a
 * user's metric. */
struct label counter_label(const struct counter *counter, double value);
/* The row's `place`th largest stall, from 0; NULL if it has no more that are worth naming. */
const struct counter *findings_stall(const struct row *row, size_t place);

/* These return text to be freed, which is empty if there is nothing to say. */

/* At most two sentences, on what accounts for most of the row's time. */
char *findings_text(const struct ranking *ranking, const struct row *row) NEVER_NULL;
/* The few counters that differ most, as "DRAM read 64.0 MiB against 122 MiB; ...". */
char *findings_differences(const struct ranking *ranking, const struct row *row,
                           const struct row *other) NEVER_NULL;

#endif
