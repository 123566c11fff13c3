/* Briefly times related problems, for the advice and the peak rate in a ranking's summary. They
 * leave no records. Close the run first, so that its memory is free. */
#ifndef KERNRANK_ENGINE_PROBE_H
#define KERNRANK_ENGINE_PROBE_H

#include "engine/problem_run.h"

#define ADVICE_SHARE 0.05 /* of the budget */

/* The variants of the problem whose baseline clearly beats its own. */
void probe_advice(struct problem_run *run, double baseline_us);
/* The device's peak rate for the problem's types. `winner`, unless NULL, joins the baselines. */
void probe_peak(struct problem_run *run, const char *winner);

#endif
