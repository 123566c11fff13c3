#include "engine/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/ranges/ranges.h"

#define GROWTH_VARIABLE "KERNRANK_GROWTH_MIB"
enum { USUAL_GROWTH_MIB = 1280, MOST_GROWTH_MIB = 1 << 30 };
enum { MOST_LOSSES = 20, MOST_LOSSES_OPENING = 2 }; /* within one task; in a row */
enum { TICK_MS = 50 };
/* How long an abandoned job may keep the process. */
#define LEAST_PATIENCE_S 0.25
#define MOST_PATIENCE_S 3.0
#define OPENING_PATIENCE_S 10.0

/* One job's way through the device process. */
struct job_run {
    struct supervisor *supervisor;
    struct job *job;
    bool is_begun;       /* the present process has the job */
    bool journal_failed; /* so no later record may make the ranking look whole */
    int64_t grown_bytes;
    double excused_s; /* of long compilations, during which a span's clock stands still */

    /* Of the current task. */
    int losses;
    struct strings suspected; /* at those losses */
    struct rows finalists;

    /* While the task is one of a span's. */
    struct task_outcome *outcome;
    bool is_unrecorded; /* its records are for the outcome alone */
    double span_start_s, span_budget_s;

    /* Of the current request. */
    struct suspect suspect;
    double silent_s;       /* since the suspect was named */
    struct summary ranked; /* from MESSAGE_RANKED until the real one comes */
};

static void unlock(struct supervisor *supervisor, bool has_news) {
    pthread_mutex_unlock(&supervisor->lock);
    if (has_news)
        eventfd_write(supervisor->wakeup_fd, 1);
}

static void fail(struct supervisor *supervisor, enum job_failure failure,
                 const struct error *error) {
    pthread_mutex_lock(&supervisor->lock);
    if (!supervisor->abandoned) {
        supervisor->status.failure = failure;
        supervisor->status.error = *error;
    }
    supervisor->abandoned = supervisor->flags->abandoned = true;
    unlock(supervisor, false);
}

static void note_task(struct supervisor *supervisor, size_t task, double budget_s,
                      double job_left_s) {
    pthread_mutex_lock(&supervisor->lock);
    if (!supervisor->abandoned) {
        supervisor->status.task = task;
        supervisor->status.task_left_s = budget_s;
        supervisor->status.job_left_s = job_left_s;
    }
    unlock(supervisor, false);
}

static void note_progress(struct supervisor *supervisor, struct progress progress) {
    struct worker_status *status = &supervisor->status;
    pthread_mutex_lock(&supervisor->lock);
    bool has_news = status->phase != progress.phase;
    if (!supervisor->abandoned) {
        if (strcmp(status->compiling, progress.compiling) != 0 || has_news)
            status->compiling_since_s = clock_now_s();
        TEXT_COPY(status->compiling, progress.compiling);
        status->job_left_s += fmax(progress.left_s, 0) - status->task_left_s;
        status->task_left_s = fmax(progress.left_s, 0);
        status->task_fraction = fmin(fmax(progress.fraction, 0), 1);
        status->phase = progress.phase;
        status->tried = progress.tried;
    }
    unlock(supervisor, has_news);
}

/* A span's tasks count as one. */
static struct progress progress_in_span(const struct job_run *run, struct progress progress) {
    double spent_s = clock_now_s() - run->excused_s - run->span_start_s;
    progress.phase = run->is_unrecorded && !*progress.compiling ? PHASE_RANGES : progress.phase;
    progress.fraction = spent_s / run->span_budget_s;
    progress.left_s = run->span_budget_s - spent_s;
    progress.tried = run->is_unrecorded ? 0 : progress.tried;
    return progress;
}

static void note_skip(struct supervisor *supervisor, const struct error *reason) {
    pthread_mutex_lock(&supervisor->lock);
    if (!supervisor->abandoned) {
        supervisor->status.skip_reason = *reason;
        supervisor->status.skipped++;
    }
    unlock(supervisor, false);
}

/* A device without a name is none. */
static void note_device(struct supervisor *supervisor, const struct opened_device *opened) {
    pthread_mutex_lock(&supervisor->lock);
    supervisor->status.has_device = *opened->info.name != '\0';
    supervisor->status.device = supervisor->device = opened->info;
    TEXT_COPY(supervisor->status.notice, opened->notice);
    unlock(supervisor, true);
}

/* With --device auto a new process would fall back to the CPU. */
static void note_opened(struct supervisor *supervisor, const struct opened_device *opened) {
    const struct device_info *before = &supervisor->device;
    struct error error;
    if (!*before->name || device_is_cpu(before) || !device_is_cpu(&opened->info)) {
        note_device(supervisor, opened);
        return;
    }
    error_set(&error, "%s cannot be opened again: %s", before->name, opened->notice);
    fail(supervisor, FAILURE_DEVICE, &error);
    device_process_kill(&supervisor->process);
}

static void follow(struct task_outcome *outcome, const struct record *record) {
    struct rows *rows = &outcome->rows;
    outcome->builtin_wrong |= record->kind == RECORD_SUMMARY && record->summary.builtin_wrong;
    if (record->kind == RECORD_SUMMARY && record->summary.reason)
        error_set(&outcome->skip_reason, "%s", record->summary.reason);
    if (record->kind != RECORD_ROW)
        return;
    for (size_t i = rows->count; i-- > 0;) {
        if (!strcmp(rows->items[i].candidate, record->row.candidate)) {
            row_free(&rows->items[i]);
            VEC_REMOVE(rows, i);
        }
    }
    VEC_PUSH(rows, row_copy(&record->row));
}

/* Takes over the record. */
static void deliver(struct job_run *run, struct record record, bool durable) {
    struct supervisor *supervisor = run->supervisor;
    struct error error;
    if (run->outcome)
        follow(run->outcome, &record);
    if (run->journal_failed || (run->is_unrecorded && record.kind != RECORD_CONDITIONS)) {
        record_free(&record);
        return;
    }
    if (durable && supervisor->journal && !journal_append(supervisor->journal, &record, &error)) {
        run->journal_failed = true;
        fail(supervisor, FAILURE_OUTPUT, &error);
    }
    if (record.kind == RECORD_SUMMARY)
        summary_free(&run->ranked);
    if (record.kind == RECORD_ROW)
        neighbour_seeds_follow(&run->finalists, &record.row);
    pthread_mutex_lock(&supervisor->lock);
    VEC_PUSH(&supervisor->records, record);
    unlock(supervisor, supervisor->records.count == 1);
}

/* Ends the process, and tells of its loss. `is_fault` says that code in it went wrong, as opposed
 * to its being killed from outside. That is held against a candidate that was running. Anything
 * else is blamed only when it is suspected for the second time. */
static void lose_process(struct job_run *run, struct task *task, const char *reason,
                         bool is_fault) {
    struct supervisor *supervisor = run->supervisor;
    struct row *culprit = &run->suspect.row;
    bool blames = culprit->candidate && ((is_fault && run->suspect.is_running) ||
                                         strings_contain(&run->suspected, culprit->candidate));
    pthread_mutex_lock(&supervisor->lock);
    VEC_PUSH(&supervisor->notices,
             xasprintf("%s crashed (%s); restarting the device to go on",
                       blames ? culprit->candidate : "the device process", reason));
    unlock(supervisor, true);
    if (blames) {
        culprit->status = STATUS_CRASHED;
        culprit->reason = xstrdup(reason);
        task_add_crash(task, culprit, supervisor->device.name);
        deliver(run, (struct record){RECORD_ROW, .row = row_copy(culprit)}, true);
    } else if (culprit->candidate) {
        strings_add(&run->suspected, culprit->candidate);
    } else if (run->suspect.is_counting) {
        TEXT_COPY(task->counting_crash, reason);
    }
    if (supervisor->process.pid)
        device_process_kill(&supervisor->process);
    if (++run->losses > MOST_LOSSES) {
        struct error error;
        error_set(&error, "the device was lost %d times without progress; giving up", run->losses);
        fail(supervisor, FAILURE_DEVICE, &error);
    }
}

static void note_death(struct job_run *run, struct task *task) {
    int status = device_process_kill(&run->supervisor->process);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    char reason[96];
    if (number)
        TEXT_FORMAT(reason, "%s", strsignal(number));
    else
        TEXT_FORMAT(reason, "the process exited with status %d", WEXITSTATUS(status));
    lose_process(run, task, reason,
                 !number || number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                     number == SIGFPE || number == SIGABRT);
}

/* Returns whether more is to come. */
static bool take_message(struct job_run *run, struct task *task) {
    struct supervisor *supervisor = run->supervisor;
    struct message message;
    if (!message_receive(supervisor->process.socket, &message)) {
        note_death(run, task);
        return false;
    }
    switch (message.kind) {
    case MESSAGE_OPENED:
        note_opened(supervisor, &message.opened);
        return true;
    case MESSAGE_RECORD:
    case MESSAGE_PREVIEW:
        deliver(run, message.record, message.kind == MESSAGE_RECORD);
        return true;
    case MESSAGE_RANKED:
        run->ranked = message.record.summary;
        return true;
    case MESSAGE_PROGRESS:
        run->excused_s += message.progress.excused_s;
        note_progress(supervisor,
                      run->outcome ? progress_in_span(run, message.progress) : message.progress);
        return true;
    case MESSAGE_SUSPECT:
        row_free(&run->suspect.row);
        run->suspect = message.suspect;
        run->silent_s = 0;
        return true;
    case MESSAGE_WARNING:
        pthread_mutex_lock(&supervisor->lock);
        strings_add(&supervisor->notices, message.error.text);
        unlock(supervisor, true);
        return true;
    case MESSAGE_SKIPPED:
        if (!run->is_unrecorded)
            note_skip(supervisor, &message.error);
        return true;
    case MESSAGE_FAILED:
        fail(supervisor, message.failure, &message.error);
        if (message.failure != FAILURE_DEVICE)
            return true;
        /* CUDA does not try again within one process. */
        note_device(supervisor, &(struct opened_device){0});
        device_process_kill(&supervisor->process);
        return false;
    case MESSAGE_FAULT:
        lose_process(run, task, message.error.text, true);
        return false;
    default:
        run->grown_bytes = message.grown_bytes;
        return false;
    }
}

/* Waiting is worth about as long as a new process would take to catch up. */
static double patience_s(const struct supervisor *supervisor) {
    if (supervisor->quitting)
        return LEAST_PATIENCE_S;
    if (supervisor->opening_s == 0)
        return OPENING_PATIENCE_S;
    return fmin(fmax(LEAST_PATIENCE_S, 2 * supervisor->opening_s), MOST_PATIENCE_S);
}

/* A ranking that lacks only its advice is not lost with the process. */
static void cut_short(struct job_run *run) {
    if (run->ranked.outcome != OUTCOME_OPEN)
        deliver(run, (struct record){RECORD_SUMMARY, .summary = summary_copy(&run->ranked)}, true);
    device_process_kill(&run->supervisor->process);
}

/* Sends a request and follows the answer to its end. Returns whether the process is still there.
 * Waiting is counted in ticks, not by the clock, so that time spent suspended does not count. */
static bool ask(struct job_run *run, const struct message *request, struct task *task) {
    struct supervisor *supervisor = run->supervisor;
    struct device_process *process = &supervisor->process;
    double unwanted_s = 0;                  /* waited since the job was abandoned */
    message_send(process->socket, request); /* a failure shows as the end of the answer */
    for (bool more = true; more && process->pid;) {
        if (device_process_has_news(process, TICK_MS)) {
            more = take_message(run, task);
            continue;
        }
        unwanted_s += supervisor->abandoned ? TICK_MS * 1e-3 : 0;
        run->silent_s += device_process_is_suspended(process) ? 0 : TICK_MS * 1e-3;
        if (unwanted_s > patience_s(supervisor)) {
            cut_short(run);
        } else if (run->suspect.limit_s > 0 && run->silent_s > run->suspect.limit_s) {
            char reason[96];
            TEXT_FORMAT(reason, "missed its deadline of %.3g s (see --deadline)",
                        run->suspect.limit_s);
            lose_process(run, task, reason, true);
        }
    }
    row_free(&run->suspect.row);
    run->suspect = (struct suspect){0};
    summary_free(&run->ranked);
    return process->pid != 0;
}

/* Returns with a process that has the job, or with the job abandoned. */
static void begin_job(struct job_run *run) {
    struct supervisor *supervisor = run->supervisor;
    struct error error;
    for (int attempt = 0; !supervisor->abandoned && !(supervisor->process.pid && run->is_begun);
         attempt++) {
        double start_s = clock_now_s();
        if (attempt > MOST_LOSSES_OPENING) {
            error_set(&error, "the device process keeps ending as it starts; giving up");
            fail(supervisor, FAILURE_DEVICE, &error);
            return;
        }
        if (!supervisor->process.pid) {
            supervisor->opening_s = 0;
            if (!device_process_start(&supervisor->process, supervisor->flags_fd, &error)) {
                fail(supervisor, FAILURE_DEVICE, &error);
                return;
            }
            note_progress(supervisor, (struct progress){PHASE_OPENING});
        }
        run->is_begun = ask(run, &(struct message){MESSAGE_JOB, .job = *run->job}, NULL);
        if (supervisor->opening_s == 0)
            supervisor->opening_s = clock_now_s() - start_s;
    }
}

static void run_task(struct job_run *run, struct task *task) {
    struct supervisor *supervisor = run->supervisor;
    bool sweeps = run->job->sweeps && !run->outcome && !task->only_counts;
    if (sweeps && !task->only)
        task->seeds = neighbour_seeds_choose(&supervisor->neighbours, &task->problem);
    for (bool done = false; !done;) {
        rows_free(&run->finalists);
        if (run->outcome)
            rows_free(&run->outcome->rows);
        begin_job(run);
        if (*task->crashed_on && strcmp(task->crashed_on, supervisor->device.name) != 0)
            rows_free(&task->crashed);
        done =
            supervisor->abandoned || ask(run, &(struct message){MESSAGE_TASK, .task = *task}, task);
    }
    if (sweeps && !supervisor->abandoned)
        neighbour_seeds_note(&supervisor->neighbours, &task->problem, &run->finalists);
    rows_free(&run->finalists);
    strings_free(&run->suspected);
    run->losses = 0;
    if (supervisor->most_growth_bytes && run->grown_bytes > supervisor->most_growth_bytes)
        device_process_stop(&supervisor->process);
    if (run->job->is_interactive)
        begin_job(run);
}

static bool run_for_span(void *context, struct task *task, struct task_outcome *outcome) {
    struct job_run *run = context;
    run->outcome = outcome;
    run->is_unrecorded = task->depth != DEPTH_RANKING;
    run_task(run, task);
    run->outcome = NULL;
    run->is_unrecorded = false;
    return !run->supervisor->abandoned;
}

static double now_s(void *context) {
    const struct job_run *run = context;
    return clock_now_s() - run->excused_s;
}

static bool is_wrapping_up(void *context) {
    return ((struct job_run *)context)->supervisor->flags->wrapping_up;
}

static bool has_times(const struct range_table *table) {
    bool found = false;
    for (size_t i = 0; !found && i < table->entries.count; i++)
        found = table->entries.items[i].samples.count > 0;
    return found;
}

static void run_span(struct job_run *run, const struct span_task *task, double budget_s) {
    struct range_host host = {run_for_span, now_s, is_wrapping_up, run};
    struct range_table table;
    run->span_start_s = now_s(run);
    run->span_budget_s = budget_s;
    if (!ranges_rank(task, budget_s, (uint64_t)run->job->settings.seed, &host, &table))
        return;
    if (task->replayed || (task->pin ? table.pinned : has_times(&table))) {
        deliver(run, (struct record){RECORD_RANGES, .table = xmemdup(&table, sizeof table)}, true);
        return;
    }
    /* Such a table is not kept, since it would replace one that serves. */
    struct error reason;
    error_set(&reason, "%s", table.remark ? table.remark : "nothing was timed");
    note_skip(run->supervisor, &reason);
    range_table_free(&table);
}

void supervisor_run(struct supervisor *supervisor, struct job *job) {
    struct job_run run = {supervisor, job};
    if (strcmp(job->settings.device, supervisor->opened_with.device) != 0 ||
        job->settings.timer != supervisor->opened_with.timer) {
        device_process_stop(&supervisor->process);
        neighbour_seeds_free(&supervisor->neighbours);
        supervisor->device = (struct device_info){0};
        supervisor->opened_with = job->settings;
    }
    begin_job(&run);
    double left_s = 0;
    for (size_t i = 0; i < job->tasks.count; i++)
        left_s += task_budget_s(job, &job->tasks.items[i]);
    for (size_t i = 0;
         i < job->tasks.count && !supervisor->abandoned && !(i && supervisor->flags->wrapping_up);
         i++) {
        double budget_s = task_budget_s(job, &job->tasks.items[i]);
        note_task(supervisor, i, budget_s, left_s);
        if (job->tasks.items[i].ranges)
            run_span(&run, job->tasks.items[i].ranges, budget_s);
        else
            run_task(&run, &job->tasks.items[i]);
        left_s -= budget_s;
    }
}

bool supervisor_open(struct supervisor *supervisor, struct journal *journal, struct error *error) {
    const char *text = getenv(GROWTH_VARIABLE);
    int64_t mib = USUAL_GROWTH_MIB;
    if ((text && *text && !text_to_integer(text, &mib)) || mib < 0 || mib > MOST_GROWTH_MIB)
        return error_set(error, "$%s: \"%.40s\" is not a whole number of MiB, or 0 for no limit",
                         GROWTH_VARIABLE, text);
    int fd = memfd_create("kernrank-flags", 0);
    void *flags =
        ftruncate(fd, sizeof(struct job_flags)) == 0
            ? mmap(NULL, sizeof(struct job_flags), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    if (flags == MAP_FAILED) {
        error_set(error, "cannot share memory with the device process: %s", strerror(errno));
        close(fd);
        return false;
    }
    *supervisor = (struct supervisor){flags, .journal = journal, .flags_fd = fd,
                                      .most_growth_bytes = mib << 20};
    supervisor->wakeup_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    pthread_mutex_init(&supervisor->lock, NULL);
    return true;
}

void supervisor_close(struct supervisor *supervisor) {
    records_free(&supervisor->records);
    strings_free(&supervisor->notices);
    pthread_mutex_destroy(&supervisor->lock);
    close(supervisor->wakeup_fd);
    neighbour_seeds_free(&supervisor->neighbours);
    munmap(supervisor->flags, sizeof *supervisor->flags);
    close(supervisor->flags_fd);
}
