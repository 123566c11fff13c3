#include "engine/worker.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "engine/task.h"

const struct choice phase_choices[] = {
    {"idle", PHASE_IDLE},
    {"opening the device", PHASE_OPENING},
    {"preparing", PHASE_PREPARING},
    {"compiling", PHASE_COMPILING},
    {"searching", PHASE_SEARCHING},
    {"last race", PHASE_FINAL},
    {"measuring advice", PHASE_ADVICE},
    {0},
};

struct worker {
    pthread_t thread;
    struct reporter reporter;

    /* Guarded by the reporter's lock. */
    pthread_cond_t work_arrived;
    struct job next;
    bool has_next, quitting;

    /* The thread's own. */
    struct venue venue;
    struct settings opened_with;
};

static void publish_device(struct worker *worker) {
    const struct device *device = worker->venue.device;
    struct worker_status *status = &worker->reporter.status;
    struct conditions *conditions =
        device ? venue_conditions(&worker->venue, &worker->opened_with) : NULL;
    pthread_mutex_lock(&worker->reporter.lock);
    status->has_device = device != NULL;
    TEXT_COPY(status->notice, device ? device->notice : "");
    if (device)
        status->device = device->info;
    if (device && *conditions->environment)
        TEXT_FORMAT(status->notice, "%s%sthe environment changes what the libraries do: %s",
                    device->notice, *device->notice ? "; " : "", conditions->environment);
    pthread_mutex_unlock(&worker->reporter.lock);
    reporter_wake(&worker->reporter);
    free(conditions);
}

static bool open_venue(struct worker *worker, const struct settings *settings,
                       struct error *error) {
    struct venue *venue = &worker->venue;
    if (venue->device && !strcmp(settings->device, worker->opened_with.device) &&
        settings->timer == worker->opened_with.timer)
        return true;
    bool ok = venue_open(venue, settings, &worker->reporter.abandoned, error);
    worker->opened_with = *settings;
    publish_device(worker);
    return ok;
}

static void run_tasks(struct worker *worker, const struct job *job) {
    struct reporter *reporter = &worker->reporter;
    double left_s = 0;
    for (size_t i = 0; i < job->tasks.count; i++)
        left_s += task_budget_s(job, &job->tasks.items[i]);
    worker->venue.announced = false;
    for (size_t i = 0;
         i < job->tasks.count && !reporter->abandoned && !(i && reporter->wrapping_up); i++) {
        double budget_s = task_budget_s(job, &job->tasks.items[i]);
        pthread_mutex_lock(&reporter->lock);
        if (!reporter->abandoned) {
            reporter->status.task = i;
            reporter->status.task_left_s = budget_s;
            reporter->status.job_left_s = left_s;
        }
        pthread_mutex_unlock(&reporter->lock);
        task_run(&worker->venue, reporter, job, &job->tasks.items[i]);
        left_s -= budget_s;
    }
}

static void run_job(struct worker *worker, const struct job *job) {
    struct error error;
    if (!open_venue(worker, &job->settings, &error))
        reporter_fail(&worker->reporter, FAILURE_DEVICE, &error);
    else if (!venue_gather_providers(&worker->venue, job, &error))
        reporter_fail(&worker->reporter, FAILURE_INPUT, &error);
    else if (job->tasks.count && !worker->reporter.abandoned)
        run_tasks(worker, job);
}

static void *serve(void *argument) {
    struct worker *worker = argument;
    struct reporter *reporter = &worker->reporter;
    pthread_mutex_lock(&reporter->lock);
    while (!worker->quitting) {
        if (!worker->has_next || reporter->status.lost) {
            reporter->status.busy = reporter->status.lost;
            reporter->status.phase = PHASE_IDLE;
            reporter_wake(reporter);
            pthread_cond_wait(&worker->work_arrived, &reporter->lock);
            continue;
        }
        struct job job = worker->next;
        worker->next = (struct job){0};
        worker->has_next = false;
        reporter->abandoned = false;
        pthread_mutex_unlock(&reporter->lock);
        run_job(worker, &job);
        job_free(&job);
        pthread_mutex_lock(&reporter->lock);
    }
    bool lost = reporter->status.lost;
    pthread_mutex_unlock(&reporter->lock);
    if (!lost)
        venue_close(&worker->venue);
    return NULL;
}

struct worker *worker_start(struct journal *journal) {
    struct worker *worker = xcalloc(1, sizeof *worker);
    reporter_open(&worker->reporter, journal);
    pthread_cond_init(&worker->work_arrived, NULL);
    /* Signals from outside are the front end's; the threads that libraries start inherit this. */
    static const int outside[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        sigaddset(&blocked, outside[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return worker;
}

/* Drops the job in hand and the one that waits, and hands over `job` if it is not NULL. */
static void supersede(struct worker *worker, struct job *job, bool quit) {
    struct reporter *reporter = &worker->reporter;
    struct worker_status *status = &reporter->status;
    pthread_mutex_lock(&reporter->lock);
    struct job stale = worker->next;
    worker->next = job ? *job : (struct job){0};
    worker->has_next = job != NULL;
    worker->quitting = quit;
    reporter->abandoned = true;
    reporter->wrapping_up = false;
    if (job) {
        status->busy = true;
        status->phase = status->has_device ? PHASE_PREPARING : PHASE_OPENING;
        status->task = status->skipped = 0;
        status->task_count = job->tasks.count;
        status->task_fraction = status->task_left_s = status->job_left_s = 0;
        status->tried = 0;
        status->failure = FAILURE_NONE;
        status->error = status->skip_reason = (struct error){0};
        *job = (struct job){0};
    }
    pthread_cond_signal(&worker->work_arrived);
    pthread_mutex_unlock(&reporter->lock);
    job_free(&stale);
}

void worker_submit(struct worker *worker, struct job *job) {
    supersede(worker, job, false);
}

void worker_cancel(struct worker *worker) {
    supersede(worker, NULL, false);
}

void worker_wrap_up(struct worker *worker) {
    worker->reporter.wrapping_up = true;
}

int worker_fd(const struct worker *worker) {
    return worker->reporter.wakeup_fd;
}

void worker_poll(struct worker *worker, struct board *board, struct worker_status *status) {
    struct reporter *reporter = &worker->reporter;
    eventfd_t wakeups;
    reporter_check_deadline(reporter);
    eventfd_read(reporter->wakeup_fd, &wakeups);
    pthread_mutex_lock(&reporter->lock);
    struct records records = reporter->waiting;
    reporter->waiting = (struct records){0};
    *status = reporter->status;
    pthread_mutex_unlock(&reporter->lock);

    struct error ignored; /* records are out of place only if the front end cleared the board */
    for (size_t i = 0; i < records.count; i++)
        board_apply(board, &records.items[i], &ignored);
    VEC_FREE(&records);
    if (!status->busy)
        board_interrupt(board);
    board_settle(board);
}

bool worker_stop(struct worker *worker, double patience_s) {
    supersede(worker, NULL, true);
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    long long nanoseconds = limit.tv_nsec + (long long)(patience_s * 1e9);
    limit = (struct timespec){limit.tv_sec + (time_t)(nanoseconds / 1000000000),
                              (long)(nanoseconds % 1000000000)};
    if (pthread_timedjoin_np(worker->thread, NULL, &limit) != 0)
        return false;
    reporter_close(&worker->reporter);
    pthread_cond_destroy(&worker->work_arrived);
    free(worker);
    return true;
}
