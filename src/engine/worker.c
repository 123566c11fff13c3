#include "engine/worker.h"

#include <signal.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "engine/supervisor.h"

const struct choice phase_choices[] = {
    {"idle", PHASE_IDLE},
    {"opening the device", PHASE_OPENING},
    {"preparing", PHASE_PREPARING},
    {"compiling", PHASE_COMPILING},
    {"searching", PHASE_SEARCHING},
    {"last race", PHASE_FINAL},
    {"collecting counters", PHASE_COUNTING},
    {"measuring advice", PHASE_ADVICE},
    {"filling in ranges", PHASE_RANGES},
    {0},
};

struct worker {
    pthread_t thread;
    struct supervisor supervisor;

    /* Guarded by the supervisor's lock. */
    pthread_cond_t work_arrived;
    struct job next;
    bool has_next;
};

static void *supervise(void *argument) {
    struct worker *worker = argument;
    struct supervisor *supervisor = &worker->supervisor;
    pthread_mutex_lock(&supervisor->lock);
    while (!supervisor->quitting) {
        if (!worker->has_next) {
            supervisor->status.busy = false;
            supervisor->status.phase = PHASE_IDLE;
            eventfd_write(supervisor->wakeup_fd, 1);
            pthread_cond_wait(&worker->work_arrived, &supervisor->lock);
            continue;
        }
        struct job job = worker->next;
        worker->next = (struct job){0};
        worker->has_next = false;
        supervisor->abandoned = supervisor->flags->abandoned = false;
        pthread_mutex_unlock(&supervisor->lock);
        supervisor_run(supervisor, &job);
        job_free(&job);
        pthread_mutex_lock(&supervisor->lock);
    }
    pthread_mutex_unlock(&supervisor->lock);
    device_process_stop(&supervisor->process); /* it would be killed when this thread ends */
    return NULL;
}

struct worker *worker_start(struct journal *journal, struct error *error) {
    struct worker *worker = xcalloc(1, sizeof *worker);
    if (!supervisor_open(&worker->supervisor, journal, error)) {
        free(worker);
        return NULL;
    }
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, how the process ended would be lost */
    pthread_cond_init(&worker->work_arrived, NULL);
    /* Signals from the terminal are the front end's. The device process inherits this mask. */
    static const int outside[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        sigaddset(&blocked, outside[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (pthread_create(&worker->thread, NULL, supervise, worker) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return worker;
}

void worker_status_begin(struct worker_status *status, size_t task_count) {
    status->busy = true;
    status->phase = status->has_device ? PHASE_PREPARING : PHASE_OPENING;
    status->task = status->skipped = 0;
    status->task_count = task_count;
    status->task_fraction = status->task_left_s = status->job_left_s = 0;
    status->tried = 0;
    status->failure = FAILURE_NONE;
    status->error = status->skip_reason = (struct error){0};
}

/* Drops the job in hand and the one that waits, and hands over `job` if it is not NULL. */
static void supersede(struct worker *worker, struct job *job, bool quit) {
    struct supervisor *supervisor = &worker->supervisor;
    pthread_mutex_lock(&supervisor->lock);
    struct job stale = worker->next;
    worker->next = job ? *job : (struct job){0};
    worker->has_next = job != NULL;
    supervisor->quitting = quit;
    supervisor->abandoned = supervisor->flags->abandoned = true;
    supervisor->flags->wrapping_up = false;
    if (job) {
        worker_status_begin(&supervisor->status, job->tasks.count);
        *job = (struct job){0};
    }
    pthread_cond_signal(&worker->work_arrived);
    pthread_mutex_unlock(&supervisor->lock);
    job_free(&stale);
}

void worker_submit(struct worker *worker, struct job *job) {
    supersede(worker, job, false);
}

void worker_cancel(struct worker *worker) {
    supersede(worker, NULL, false);
}

void worker_wrap_up(struct worker *worker) {
    worker->supervisor.flags->wrapping_up = true;
}

int worker_fd(const struct worker *worker) {
    return worker->supervisor.wakeup_fd;
}

struct strings worker_poll(struct worker *worker, struct board *board,
                           struct worker_status *status) {
    struct supervisor *supervisor = &worker->supervisor;
    eventfd_t wakeups;
    eventfd_read(supervisor->wakeup_fd, &wakeups);
    pthread_mutex_lock(&supervisor->lock);
    SCOPED_VEC(records) records = supervisor->records;
    struct strings notices = supervisor->notices;
    supervisor->records = (struct records){0};
    supervisor->notices = (struct strings){0};
    *status = supervisor->status;
    pthread_mutex_unlock(&supervisor->lock);

    struct error ignored; /* records are out of place only if the front end cleared the board */
    for (size_t i = 0; i < records.count; i++)
        board_apply(board, &records.items[i], &ignored);
    if (!status->busy)
        board_interrupt(board);
    board_settle(board);
    return notices;
}

void worker_stop(struct worker *worker) {
    if (!worker)
        return;
    supersede(worker, NULL, true);
    pthread_join(worker->thread, NULL);
    supervisor_close(&worker->supervisor);
    pthread_cond_destroy(&worker->work_arrived);
    free(worker);
}

double worker_compiling_s(const struct worker_status *status) {
    double waited_s = clock_now_s() - status->compiling_since_s;
    bool waits = status->busy && status->phase == PHASE_COMPILING && *status->compiling;
    return waits && waited_s >= 1 ? waited_s : 0;
}
