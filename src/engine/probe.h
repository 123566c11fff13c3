/* Side measurements: other problems, timed briefly and without records, for a contest's summary.
 * The contest should be closed, so that its memory is free. */
#ifndef KERNRANK_ENGINE_PROBE_H
#define KERNRANK_ENGINE_PROBE_H

#include "engine/contest.h"
#include "engine/venue.h"

#define ADVICE_SHARE 0.05 /* of the budget */

/* The variants of the problem whose baseline clearly beats its own. */
void probe_advice(struct venue *venue, struct contest *contest, double baseline_us);
/* The device's peak rate for the problem's types. `winner`, unless NULL, joins the baselines. */
void probe_peak(struct venue *venue, struct contest *contest, const char *winner);

#endif
