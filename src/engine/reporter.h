/* How a running task talks to the front end. The worker thread calls these; the other side is
 * worker_poll. */
#ifndef KERNRANK_ENGINE_REPORTER_H
#define KERNRANK_ENGINE_REPORTER_H

#include <pthread.h>
#include <stdatomic.h>

#include "engine/worker.h"

struct reporter {
    atomic_bool abandoned;   /* drop the job at once */
    atomic_bool wrapping_up; /* go straight to the last race */
    int wakeup_fd;

    pthread_mutex_t journal_lock; /* keeps file and queue in one order; taken before `lock` */
    struct journal *journal;

    pthread_mutex_t lock; /* guards the rest, and is never held while anything is waited for */
    struct records waiting;
    struct worker_status status;
    struct row watched; /* the candidate that is running; its text is NULL between calls */
    double watched_limit_s, watched_until_s;
    bool watched_late;
};

void reporter_open(struct reporter *reporter, struct journal *journal);
void reporter_close(struct reporter *reporter);
void reporter_wake(struct reporter *reporter);

/* Takes over the record. One that is not `durable` reaches the board but not the file. */
void reporter_emit(struct reporter *reporter, struct record record, bool durable);
/* Ends the job. */
void reporter_fail(struct reporter *reporter, enum job_failure failure, const struct error *error);
void reporter_progress(struct reporter *reporter, enum phase phase, double fraction, double left_s,
                       int64_t tried);

/* Names the candidate that is about to run, and how long it may take; NULL when it is over. */
void reporter_watch(struct reporter *reporter, const struct row *row, double limit_s);
/* Reports the watched candidate as crashed and the device as lost. Nothing is emitted after it. */
void reporter_lose(struct reporter *reporter, const char *reason);
/* For the front end's thread: calls reporter_lose if the watched candidate is overdue. */
void reporter_check_deadline(struct reporter *reporter);

#endif
