/* Takes a job through the device process, one task at a time, on a thread of the front end. It
 * writes the records to the journal and keeps the deadlines. When the process is lost, what was
 * running becomes a crashed row, and the task starts again without it in a new process. */
#ifndef KERNRANK_ENGINE_SUPERVISOR_H
#define KERNRANK_ENGINE_SUPERVISOR_H

#include <pthread.h>

#include "engine/device_process.h"
#include "engine/message.h"
#include "engine/neighbour_seeds.h"
#include "results/journal.h"

struct supervisor {
    struct job_flags *flags;
    atomic_bool quitting;

    /* What the thread has for the front end. */
    int wakeup_fd;         /* an eventfd, written when there is news */
    pthread_mutex_t lock;  /* guards these four, and is never held while anything is waited for */
    atomic_bool abandoned; /* the job under way is, so `status` may be the next one's already */
    struct worker_status status;
    struct records records;
    struct strings notices;

    /* The thread's own. */
    struct journal *journal;
    int flags_fd;
    int64_t most_growth_bytes; /* of the device process; 0 for no limit */
    struct device_process process;
    double opening_s;            /* how long that took to open the device */
    struct settings opened_with; /* of which the device and the timer count */
    struct device_info device;
    struct neighbour_seeds neighbours;
};

bool supervisor_open(struct supervisor *supervisor, struct journal *journal, struct error *error);
/* Returns when the job is done, has failed or has been abandoned. */
void supervisor_run(struct supervisor *supervisor, struct job *job);
/* The device process must have been stopped. */
void supervisor_close(struct supervisor *supervisor);

#endif
