#include "engine/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

/* "PID RESTARTS PROGRESS JOURNAL". The process id survives exec, and shows that the variable was
 * not inherited from some other kernrank. */
#define VARIABLE "KERNRANK_RECOVERY"

enum { MAX_RESTARTS = 20 };

struct handover {
    long restarts, progress;
    const char *journal;
};

static struct handover read_handover(void) {
    struct handover handover = {0};
    char *at = getenv(VARIABLE);
    if (!at || strtol(at, &at, 10) != getpid())
        return handover;
    handover.restarts = strtol(at, &at, 10);
    handover.progress = strtol(at, &at, 10);
    handover.journal = *at == ' ' ? at + 1 : NULL;
    return handover;
}

const char *recovery_journal(void) {
    return read_handover().journal;
}

/* The environment is copied, not changed: other threads may still be reading it. */
static char **environment_with(char *entry) {
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **copy = xcalloc(count + 2, sizeof *copy);
    copy[kept++] = entry;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], VARIABLE "=", sizeof VARIABLE) != 0)
            copy[kept++] = environ[i];
    return copy;
}

bool recovery_restart(char *const *argv, const char *journal_path, long progress,
                      struct error *error) {
    struct handover last = read_handover();
    long restarts = last.journal && last.progress == progress ? last.restarts + 1 : 1;
    if (restarts > MAX_RESTARTS)
        return error_set(error, "the device was lost %ld times without progress; giving up",
                         restarts);
    char *entry =
        xasprintf(VARIABLE "=%ld %ld %ld %s", (long)getpid(), restarts, progress, journal_path);
    char **environment = environment_with(entry);
    /* By its own path, so that the process keeps its name; by the link if it has been replaced. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        execve(program, argv, environment);
    execve("/proc/self/exe", argv, environment);
    error_set(error, "cannot restart: %s", strerror(errno));
    free(environment);
    free(entry);
    return false;
}

char *recovery_temporary_journal(struct error *error) {
    const char *folder = getenv("TMPDIR");
    char *path = xasprintf("%s/kernrank-XXXXXX.results", folder && *folder ? folder : "/tmp");
    int fd = mkostemps(path, (int)strlen(".results"), O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return path;
    }
    error_set(error, "%s: %s (set TMPDIR to a folder that can be written)", path, strerror(errno));
    free(path);
    return NULL;
}
