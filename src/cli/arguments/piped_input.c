#include "cli/arguments/piped_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define FD_PATH "/proc/self/fd/"
#define PIPE_LIMIT ((size_t)1 << 30)

struct kept_file {
    int fd;
    char *name;
};

static struct kept_files VEC_OF(struct kept_file) kept;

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
    return count == 0 || error_from_errno(error, name);
}

char *piped_input_keep(const char *path, struct error *error) {
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    struct stat status;
    if (!standard && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return xstrdup(path);
    int from = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    int fd = from < 0 ? -1 : memfd_create("kernrank-input", MFD_CLOEXEC);
    bool ok = fd >= 0 ? copy_all(from, fd, name, error) : error_from_errno(error, name);
    if (!standard && from >= 0)
        close(from);
    if (!ok && fd >= 0)
        close(fd);
    if (ok)
        VEC_PUSH(&kept, (struct kept_file){fd, xstrdup(name)});
    return ok ? xasprintf(FD_PATH "%d", fd) : NULL;
}

void piped_input_add_with_names(struct strbuf *out, const char *message) {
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
