#include "engine/reporter.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"

/* A process that was suspended wakes up late. It gets this long to show that all is well. */
#define GRACE_S 0.2

void reporter_open(struct reporter *reporter, struct journal *journal) {
    *reporter =
        (struct reporter){.journal = journal, .wakeup_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    pthread_mutex_init(&reporter->journal_lock, NULL);
    pthread_mutex_init(&reporter->lock, NULL);
}

void reporter_close(struct reporter *reporter) {
    records_free(&reporter->waiting);
    row_free(&reporter->watched);
    pthread_mutex_destroy(&reporter->journal_lock);
    pthread_mutex_destroy(&reporter->lock);
    close(reporter->wakeup_fd);
}

void reporter_wake(struct reporter *reporter) {
    eventfd_write(reporter->wakeup_fd, 1);
}

void reporter_fail(struct reporter *reporter, enum job_failure failure, const struct error *error) {
    pthread_mutex_lock(&reporter->lock);
    if (!reporter->abandoned) { /* else the status is already the next job's */
        reporter->status.failure = failure;
        reporter->status.error = *error;
    }
    reporter->abandoned = true;
    pthread_mutex_unlock(&reporter->lock);
}

/* The caller holds journal_lock, under which `lost` is also set. */
static void deliver(struct reporter *reporter, struct record record, bool durable) {
    struct error error;
    if (reporter->status.lost) {
        record_free(&record);
        return;
    }
    if (durable && reporter->journal && !journal_append(reporter->journal, &record, &error))
        reporter_fail(reporter, FAILURE_OUTPUT, &error);
    pthread_mutex_lock(&reporter->lock);
    VEC_PUSH(&reporter->waiting, record);
    bool first = reporter->waiting.count == 1;
    pthread_mutex_unlock(&reporter->lock);
    if (first)
        reporter_wake(reporter);
}

void reporter_emit(struct reporter *reporter, struct record record, bool durable) {
    pthread_mutex_lock(&reporter->journal_lock);
    deliver(reporter, record, durable);
    pthread_mutex_unlock(&reporter->journal_lock);
}

void reporter_progress(struct reporter *reporter, enum phase phase, double fraction, double left_s,
                       int64_t tried) {
    struct worker_status *status = &reporter->status;
    pthread_mutex_lock(&reporter->lock);
    bool news = status->phase != phase;
    if (!reporter->abandoned) {
        left_s = fmax(left_s, 0);
        status->job_left_s += left_s - status->task_left_s;
        status->task_left_s = left_s;
        status->task_fraction = fmin(fmax(fraction, 0), 1);
        status->phase = phase;
        status->tried = tried;
    }
    pthread_mutex_unlock(&reporter->lock);
    if (news)
        reporter_wake(reporter);
}

void reporter_watch(struct reporter *reporter, const struct row *row, double limit_s) {
    pthread_mutex_lock(&reporter->lock);
    row_free(&reporter->watched);
    if (row) {
        reporter->watched = row_new(row->candidate);
        reporter->watched.baseline = row->baseline;
        reporter->watched.kernel_path = xstrdup_or_null(row->kernel_path);
        reporter->watched.kernel_digest = xstrdup_or_null(row->kernel_digest);
    }
    reporter->watched_limit_s = limit_s;
    reporter->watched_until_s = clock_now_s() + limit_s;
    reporter->watched_late = false;
    pthread_mutex_unlock(&reporter->lock);
}

static void lose(struct reporter *reporter, struct row culprit, const char *reason) {
    pthread_mutex_lock(&reporter->journal_lock);
    if (culprit.candidate) {
        culprit.status = STATUS_CRASHED;
        culprit.reason = xstrdup(reason);
        deliver(reporter, (struct record){RECORD_ROW, .row = culprit}, true);
    }
    pthread_mutex_lock(&reporter->lock);
    reporter->status.lost = true;
    reporter->abandoned = true;
    pthread_mutex_unlock(&reporter->lock);
    pthread_mutex_unlock(&reporter->journal_lock);
    reporter_wake(reporter);
}

static struct row take_watched(struct reporter *reporter) {
    struct row row = reporter->watched;
    reporter->watched = (struct row){0};
    return row;
}

void reporter_lose(struct reporter *reporter, const char *reason) {
    pthread_mutex_lock(&reporter->lock);
    struct row culprit = take_watched(reporter);
    pthread_mutex_unlock(&reporter->lock);
    lose(reporter, culprit, reason);
}

void reporter_check_deadline(struct reporter *reporter) {
    struct row culprit = {0};
    char reason[96];
    pthread_mutex_lock(&reporter->lock);
    if (reporter->watched.candidate && clock_now_s() > reporter->watched_until_s) {
        if (reporter->watched_late)
            culprit = take_watched(reporter);
        reporter->watched_late = true;
        reporter->watched_until_s = clock_now_s() + GRACE_S;
    }
    TEXT_FORMAT(reason, "missed its deadline of %.3g s (see --deadline)",
                reporter->watched_limit_s);
    pthread_mutex_unlock(&reporter->lock);
    if (culprit.candidate)
        lose(reporter, culprit, reason);
}
