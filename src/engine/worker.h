/* What a front end uses to have problems ranked. The worker runs each job in a device process, and
 * replaces that process after a crash, a hang or too much growth, so the front end never calls CUDA
 * and only ever sees records. One thread calls these functions, and none of them waits for the
 * device, except worker_stop. */
#ifndef KERNRANK_ENGINE_WORKER_H
#define KERNRANK_ENGINE_WORKER_H

#include "engine/job.h"
#include "results/journal.h"

extern const struct choice phase_choices[]; /* words for a progress line */

/* Every record is appended to the journal, if there is one, which must outlive the worker. No
 * process starts before the first job. */
struct worker *worker_start(struct journal *journal, struct error *error);
/* Takes over the job and abandons the one before. A job without tasks only opens its device. */
void worker_submit(struct worker *worker, struct job *job);
/* Does to a status what submitting a job does, for a front end that shows one before it polls. */
void worker_status_begin(struct worker_status *status, size_t task_count);
/* Abandons the job; its current ranking stays open. */
void worker_cancel(struct worker *worker);
/* Ends the search of the current task now, runs its last race, and drops the other tasks. */
void worker_wrap_up(struct worker *worker);
/* Readable when worker_poll has news. Progress alone is no news. */
int worker_fd(const struct worker *worker);
/* Folds the waiting records into the board and settles it. Returns the notices since the last call,
 * as of a lost device process; the caller frees them. */
struct strings worker_poll(struct worker *worker, struct board *board,
                           struct worker_status *status);
/* Cancels, ends the device process and frees. Accepts NULL. */
void worker_stop(struct worker *worker);

/* The seconds for which the worker has waited for a user's kernel file to compile; 0 unless that is
 * long enough to mention. */
double worker_compiling_s(const struct worker_status *status);

#endif
