/* The worker thread: the only one that touches a device. One front-end thread calls these
 * functions, and none of them waits for the device, except worker_stop. */
#ifndef KERNRANK_ENGINE_WORKER_H
#define KERNRANK_ENGINE_WORKER_H

#include "engine/job.h"
#include "results/journal.h"

enum phase {
    PHASE_IDLE,
    PHASE_OPENING,
    PHASE_PREPARING,
    PHASE_COMPILING,
    PHASE_SEARCHING,
    PHASE_FINAL,
    PHASE_ADVICE
};
extern const struct choice phase_choices[]; /* words for a progress line */

enum job_failure {
    FAILURE_NONE,
    FAILURE_DEVICE, /* the device cannot be opened */
    FAILURE_INPUT,  /* an unknown provider, a bad kernel file */
    FAILURE_OUTPUT, /* the results or a dump cannot be written */
};

/* All of this describes the latest job. */
struct worker_status {
    bool busy; /* once it is false, every record of the job is on the board */
    enum phase phase;
    size_t task, task_count; /* the one under way, from 0 */
    double task_fraction;    /* 0 to 1 */
    double task_left_s, job_left_s;
    int64_t tried; /* candidates of this task */

    enum job_failure failure; /* if set, the job ended early, and `error` says why */
    struct error error;
    /* Why the latest skipped task was skipped (the board keeps an earlier finished ranking of the
     * problem in its place), and how many were. */
    struct error skip_reason;
    size_t skipped;

    bool has_device;
    struct device_info device;
    char notice[512]; /* about the device: why it is the CPU, why the timer is events, ... */

    /* The device faulted or a candidate missed its deadline. Its `crashed` row is in the journal
     * and on the board. The worker is beyond use and cannot be stopped: go on with recovery.h. */
    bool lost;
};

/* Every record is appended to the journal, if there is one, which must outlive the worker. */
struct worker *worker_start(struct journal *journal);
/* Takes over the job and abandons the one before. A job without tasks only opens its device. */
void worker_submit(struct worker *worker, struct job *job);
/* Abandons the job; its current ranking stays open. */
void worker_cancel(struct worker *worker);
/* Ends the search of the current task now, runs its last race, and drops the other tasks. */
void worker_wrap_up(struct worker *worker);
/* Readable when worker_poll has news. While the worker is busy, also poll about once a second:
 * that is what notices a missed deadline. */
int worker_fd(const struct worker *worker);
/* Folds the waiting records into the board and settles it. */
void worker_poll(struct worker *worker, struct board *board, struct worker_status *status);
/* Cancels, joins and frees. If the device keeps the thread for more than `patience_s`, returns
 * false and frees nothing; flush and _exit then, without closing the journal. */
bool worker_stop(struct worker *worker, double patience_s);

#endif
