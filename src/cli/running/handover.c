#include "cli/running/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "engine/recovery.h"
#include "results/journal.h"

#define FD_PATH "/proc/self/fd/"
/* The descriptors, in the order they were asked for, separated by spaces. */
#define VARIABLE "KERNRANK_HANDOVER"
#define PIPE_LIMIT ((size_t)1 << 30)
#define LARGEST_COPIED_FILE ((off_t)64 << 20)

struct kept_file {
    int fd;
    char *name;
};

static struct kept_files VEC_OF(struct kept_file) kept;
static struct {
    int fd;
    void *data;
    size_t size;
} attached;

/* The descriptor that the process before this one kept at this point, or -1. */
static int inherited_fd(void) {
    char *at = recovery_journal() ? getenv(VARIABLE) : NULL;
    long fd = 0;
    for (size_t i = 0; at && i <= kept.count; i++)
        fd = strtol(at, &at, 10);
    return fd > 0 ? (int)fd : -1;
}

/* Returns the descriptor's path, to be freed. */
static char *keep(int fd, const char *name) {
    VEC_PUSH(&kept, (struct kept_file){fd, xstrdup(name)});
    struct strbuf list = {0};
    for (size_t i = 0; i < kept.count; i++)
        strbuf_printf(&list, "%d ", kept.items[i].fd);
    if (!recovery_journal())
        setenv(VARIABLE, strbuf_text(&list), 1);
    strbuf_free(&list);
    return xasprintf(FD_PATH "%d", fd);
}

static bool copy_all(int from, int to, const char *name, struct error *error) {
    char block[1 << 16];
    ssize_t count;
    for (size_t total = 0; (count = read(from, block, sizeof block)) > 0;) {
        if ((total += (size_t)count) > PIPE_LIMIT)
            return error_set(error, "%s: larger than the limit of %s", name,
                             text_bytes((double)PIPE_LIMIT).text);
        if (!file_write_all(to, block, (size_t)count))
            return error_set(error, "%s: cannot keep a copy: %s", name, strerror(errno));
    }
    return count == 0 || error_set(error, "%s: %s", name, strerror(errno));
}

char *handover_input(const char *path, struct error *error) {
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    struct stat status;
    if (!standard && (journal_recognises(path) ||
                      (stat(path, &status) == 0 && status.st_size > LARGEST_COPIED_FILE)))
        return xstrdup(path);
    int fd = inherited_fd();
    if (fd >= 0)
        return keep(fd, name);

    int from = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    fd = from < 0 ? -1 : memfd_create("kernrank-input", 0);
    bool ok = fd >= 0 ? copy_all(from, fd, name, error)
                      : error_set(error, "%s: %s", name, strerror(errno));
    if (!standard && from >= 0)
        close(from);
    if (!ok && fd >= 0)
        close(fd);
    return ok ? keep(fd, name) : NULL;
}

char *handover_journal(struct error *error) {
    int fd = inherited_fd();
    char *path = fd < 0 ? recovery_temporary_journal(error) : NULL;
    if (path) {
        fd = open(path, O_RDWR);
        if (fd < 0)
            error_set(error, "%s: %s", path, strerror(errno));
        unlink(path);
    }
    free(path);
    return fd < 0 ? NULL : keep(fd, "the temporary results under $TMPDIR");
}

void handover_add_with_names(struct strbuf *out, const char *message) {
    for (const char *at; (at = strstr(message, FD_PATH));) {
        char *end;
        long fd = strtol(at + strlen(FD_PATH), &end, 10);
        const char *name = NULL;
        for (size_t i = 0; i < kept.count; i++)
            name = kept.items[i].fd == fd ? kept.items[i].name : name;
        strbuf_add_bytes(out, message, (size_t)((name ? at : end) - message));
        strbuf_add(out, name ? name : "");
        message = end;
    }
    strbuf_add(out, message);
}

bool handover_attach(void *state, size_t size, struct error *error) {
    int fd = inherited_fd();
    if (fd >= 0 &&
        (lseek(fd, 0, SEEK_END) != (off_t)size || pread(fd, state, size, 0) != (ssize_t)size))
        return error_set(error, "kernrank was replaced while it ran; go on with --resume");
    if (fd < 0 && (fd = memfd_create("kernrank-state", 0)) < 0)
        return error_set(error, "cannot prepare for a restart: %s", strerror(errno));
    attached.fd = fd;
    attached.data = state;
    attached.size = size;
    free(keep(fd, "the state of the run"));
    return true;
}

bool handover_save(struct error *error) {
    return pwrite(attached.fd, attached.data, attached.size, 0) == (ssize_t)attached.size ||
           error_set(error, "cannot prepare for a restart: %s", strerror(errno));
}
