#include "engine/worker.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "backend/devices.h"
#include "config.h"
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

static void close_venue(struct venue *venue) {
    if (venue->device)
        venue->device->ops->close(venue->device);
    sensors_close(venue->sensors);
    VEC_FREE(&venue->providers);
    relay_free(&venue->relay);
    strmap_free(&venue->peaks);
    *venue = (struct venue){0};
}

/* Variables that change which kernels the libraries run, or how they are timed. */
static void read_environment(char *out, size_t size) {
    static const char *const prefixes[] = {"NVIDIA_TF32_OVERRIDE=", "CUBLAS_", "CUBLASLT_",
                                           "CUDA_LAUNCH_BLOCKING="};
    struct strbuf found = {0};
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (text_starts_with(*entry, prefixes[i]) &&
                !text_starts_with(*entry, "CUBLAS_VERSION="))
                strbuf_printf(&found, "%s%s", found.length ? " " : "", *entry);
    text_copy(out, size, strbuf_text(&found));
    strbuf_free(&found);
}

static struct conditions *conditions_now(const struct device *device,
                                         const struct settings *settings) {
    struct conditions *conditions = xcalloc(1, sizeof *conditions);
    *conditions = (struct conditions){device->info, *settings, PACKAGE_VERSION};
    time_t now = time(NULL);
    struct tm utc;
    strftime(conditions->date, sizeof conditions->date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    if (strcmp(device->info.kind, "cpu") != 0)
        read_environment(conditions->environment, sizeof conditions->environment);
    return conditions;
}

static void publish_device(struct worker *worker) {
    const struct device *device = worker->venue.device;
    struct worker_status *status = &worker->reporter.status;
    struct conditions *conditions = device ? conditions_now(device, &worker->opened_with) : NULL;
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
    close_venue(venue);
    venue->device = devices_open(settings, error);
    if (venue->device) {
        venue->device->abandoned = &worker->reporter.abandoned;
        venue->sensors = sensors_open(venue->device->info.uuid);
    }
    worker->opened_with = *settings;
    publish_device(worker);
    return venue->device != NULL;
}

/* Blames `field`, which may call all kernel files "kernels" if it is the setting. */
static bool check_provider_name(const struct providers *providers, const char *name,
                                const char *field, struct error *error) {
    bool is_setting = strcmp(field, "providers") == 0;
    struct suggestion nearest = {.typed = name};
    struct strbuf known = {0};
    bool found = false;
    for (const struct provider *provider = providers->items;
         provider < providers->items + providers->count; provider++) {
        if (provider->kind == PROVIDER_FLOOR)
            continue;
        found |= is_setting ? text_list_has(name, provider->name) ||
                                  (provider->is_kernel_file && text_list_has(name, "kernels"))
                            : !strcmp(name, provider->name);
        suggestion_offer(&nearest, provider->name);
        strbuf_printf(&known, " %s", provider->name);
    }
    if (!found)
        error_in_field(error, field, "unknown provider \"%.60s\"%s; this device has%s", name,
                       nearest.hint, strbuf_text(&known));
    strbuf_free(&known);
    return found;
}

static bool check_typed_candidate(const struct providers *providers, const char *candidate,
                                  struct error *error) {
    char *name = xstrndup(candidate, strcspn(candidate, ":"));
    bool ok =
        check_provider_name(providers, name, "--candidate", error) &&
        (candidate[strlen(name)] || error_set(error,
                                              "--candidate: \"%s\" is a provider; name one of its "
                                              "candidates, such as %s:default, or use --providers",
                                              name, name));
    free(name);
    return ok;
}

static bool gather_providers(struct venue *venue, const struct job *job, struct error *error) {
    struct strings names = {0};
    venue->providers.count = 0;
    if (*job->settings.providers)
        text_split(job->settings.providers, ',', &names);
    bool ok =
        venue->device->ops->providers(venue->device, &job->kernel_paths, &venue->providers, error);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = check_provider_name(&venue->providers, names.items[i], "providers", error);
    for (size_t i = 0; i < job->tasks.count; i++) {
        const struct task *task = &job->tasks.items[i];
        for (size_t j = 0; ok && task->typed && j < task->candidates.count; j++)
            ok = check_typed_candidate(&venue->providers, task->candidates.items[j], error);
    }
    strings_free(&names);
    return ok;
}

static void run_tasks(struct worker *worker, const struct job *job) {
    struct reporter *reporter = &worker->reporter;
    double left_s = 0;
    for (size_t i = 0; i < job->tasks.count; i++)
        left_s += task_budget_s(job, &job->tasks.items[i]);
    reporter_emit(reporter,
                  (struct record){RECORD_CONDITIONS, .conditions = conditions_now(
                                                         worker->venue.device, &job->settings)},
                  true);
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
    else if (!gather_providers(&worker->venue, job, &error))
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
        close_venue(&worker->venue);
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
