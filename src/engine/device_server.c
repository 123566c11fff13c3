#include "engine/device_server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "config.h"
#include "device/devices.h"
#include "engine/counting.h"
#include "engine/device_process.h"
#include "engine/task.h"
#include "kernel/declared/operation_file.h"

/* 0 if the system does not say. */
static int64_t resident_bytes(void) {
    SCOPED(strbuf) pages = {0};
    struct error ignored;
    const char *second = file_read("/proc/self/statm", 256, &pages, &ignored)
                             ? strchr(strbuf_text(&pages), ' ')
                             : NULL;
    return second ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

/* Variables that change which kernels the libraries run, or how they are timed. */
static void read_environment(char *out, size_t size) {
    static const char *const prefixes[] = {"NVIDIA_TF32_OVERRIDE=", "CUBLAS_", "CUBLASLT_",
                                           "CUDA_LAUNCH_BLOCKING="};
    SCOPED(strbuf) found = {0};
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (text_starts_with(*entry, prefixes[i]) &&
                !text_starts_with(*entry, "CUBLAS_VERSION="))
                strbuf_printf(&found, "%s%s", found.length ? " " : "", *entry);
    text_copy(out, size, strbuf_text(&found));
}

static bool open_device(struct device_session *session, struct error *error) {
    struct device *device = session->device = devices_open(&session->job.settings, error);
    if (!device)
        return false;
    device->abandoned = &session->reporter.flags->abandoned;
    session->sensors = sensors_open(device->info.uuid);
    struct conditions *conditions = &session->conditions;
    *conditions = (struct conditions){device->info, .program = PACKAGE_VERSION};
    if (!device_is_cpu(&device->info))
        read_environment(conditions->environment, sizeof conditions->environment);
    return true;
}

/* Its notice says what would otherwise change the job's rankings unseen. */
static void announce_device(const struct device_session *session) {
    const struct providers *providers = &session->providers;
    SCOPED(strings) notes = {0};
    SCOPED(strbuf) notice = {0};
    if (*session->device->notice)
        strings_add(&notes, session->device->notice);
    if (*session->conditions.environment)
        VEC_PUSH(&notes, xasprintf("the environment changes what the libraries do: %s",
                                   session->conditions.environment));
    for (size_t i = 0; i < providers->count; i++) {
        if (!providers->items[i].replaces)
            continue;
        SCOPED_PTR char *note = xasprintf(
            "%s races in place of the built-in kernel %s; rename the file to race both",
            strrchr(providers->items[i].user_file->path, '/') + 1, providers->items[i].name);
        strings_add_new(&notes, note);
    }
    for (size_t i = 0; i < notes.count; i++)
        strbuf_printf(&notice, "%s%s", i ? "; " : "", notes.items[i]);
    struct message message = {MESSAGE_OPENED, .opened.info = session->device->info};
    TEXT_COPY(message.opened.notice, strbuf_text(&notice));
    reporter_send(&session->reporter, &message);
}

/* Blames `field`, which may call all kernel files "kernels" if it is the setting. */
static bool check_provider_name(const struct providers *providers, const char *name,
                                const char *field, struct error *error) {
    bool is_setting = strcmp(field, "providers") == 0;
    struct suggestion nearest = {.typed = name};
    SCOPED(strbuf) known = {0};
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
    return found;
}

static bool check_typed_candidate(const struct providers *providers, const char *candidate,
                                  struct error *error) {
    SCOPED_PTR char *name = xstrndup(candidate, strcspn(candidate, ":"));
    if (!check_provider_name(providers, name, "--candidate", error))
        return false;
    return candidate[strlen(name)] ||
           error_set(error,
                     "--candidate: \"%s\" is a provider; name one of its "
                     "candidates, such as %s:default, or use --providers",
                     name, name);
}

/* Lists the providers for the job, and checks the names that the user gave against them. */
static bool gather_providers(struct device_session *session, struct error *error) {
    const struct job *job = &session->job;
    SCOPED(strings) names = {0};
    session->providers.count = 0;
    if (*job->settings.providers)
        text_split(job->settings.providers, ',', &names);
    bool ok = operation_files_adopt(&job->kernel_paths, NULL, error) &&
              session->device->ops->providers(session->device, &job->kernel_paths,
                                              &session->providers, error);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = check_provider_name(&session->providers, names.items[i], "providers", error);
    return ok;
}

static bool check_metrics(const struct device_session *session, struct error *error) {
    struct device *device = session->device;
    SCOPED(strings) metrics = settings_metrics(&session->job.settings);
    return !metrics.count || !device->ops->check_metrics ||
           device->ops->check_metrics(device, &metrics, error);
}

static void begin_job(struct device_session *session, struct job job) {
    struct error error;
    job_free(&session->job);
    session->job = job;
    if (session->device || open_device(session, &error)) {
        bool ok = gather_providers(session, &error) && check_metrics(session, &error);
        announce_device(session);
        if (!ok)
            reporter_fail(&session->reporter, FAILURE_INPUT, &error);
    } else {
        reporter_fail(&session->reporter, FAILURE_DEVICE, &error);
    }
    session->conditions.settings = job.settings;
    session->announced = false;
}

static void run_task(struct device_session *session, struct task *task) {
    struct error error;
    bool ok = true;
    for (size_t i = 0; ok && task->typed && i < task->candidates.count; i++)
        ok = check_typed_candidate(&session->providers, task->candidates.items[i], &error);
    if (ok)
        (task->only_counts ? counting_task : task_run)(session, task);
    else
        reporter_fail(&session->reporter, FAILURE_INPUT, &error);
    task_free(task);
}

static void close_session(struct device_session *session) {
    job_free(&session->job);
    if (session->device)
        session->device->ops->close(session->device);
    sensors_close(session->sensors);
    VEC_FREE(&session->providers);
    strmap_free(&session->peaks);
    strmap_free(&session->clear_winners);
}

bool device_server_is_wanted(int argc, char **argv) {
    return argc == 3 && strcmp(argv[0], DEVICE_PROCESS_NAME) == 0;
}

int device_server_main(char **argv) {
    /* If the parent has died already, the first message to it fails and ends this process. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, DEVICE_PROCESS_NAME);
    sigset_t suspension; /* Ctrl-Z should leave the device free */
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &suspension, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct device_session session = {{(int)strtol(argv[1], NULL, 10),
                                      mmap(NULL, sizeof(struct job_flags), PROT_READ | PROT_WRITE,
                                           MAP_SHARED, (int)strtol(argv[2], NULL, 10), 0)}};
    if (session.reporter.flags == MAP_FAILED)
        return EXIT_FAILURE;
    fcntl(session.reporter.socket, F_SETFD, FD_CLOEXEC);
    int64_t start_bytes = resident_bytes();
    for (struct message request; message_receive(session.reporter.socket, &request);) {
        if (request.kind == MESSAGE_JOB)
            begin_job(&session, request.job);
        else
            run_task(&session, &request.task);
        reporter_send(
            &session.reporter,
            &(struct message){MESSAGE_DONE, .grown_bytes = resident_bytes() - start_bytes});
    }
    close_session(&session);
    return EXIT_SUCCESS;
}
