#include "api/bundling.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/installed.h"
#include "preload/library/objects.h"

#define NOTICE_PREFIX "kernrank: "

static char *library_path; /* NULL if it is not known */

/* The path may be relative, and the application may change its folder later. */
__attribute__((constructor)) static void note_own_path(void) {
    const char *path = object_holding((const void *)&library_path);
    library_path = path ? realpath(path, NULL) : NULL;
}

/* Above the standard descriptors, which the application may have closed. */
static int new_file(void) {
    int low = memfd_create("kernrank", MFD_CLOEXEC);
    int fd = low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (low >= 0)
        close(low);
    return fd;
}

/* The paths come first, so that a flag which lacks its value does not take one. */
static struct strings arguments_of(const char *const *paths, const char *const *flags) {
    struct strings words = {0};
    strings_add(&words, BUNDLE_PROGRAM);
    strings_add(&words, "apply");
    for (; *paths; paths++)
        VEC_PUSH(&words, xasprintf("%s%s", **paths == '-' ? "./" : "", *paths));
    for (; flags && *flags; flags++)
        strings_add(&words, *flags);
    strings_add(&words, "--");
    strings_add(&words, "unused");
    VEC_PUSH(&words, NULL);
    return words;
}

/* Returns 0 or the errno. The application may reap the child itself, so its status is not relied
 * on. */
static int run(const char *program, char *const *argv, int output, int errors) {
    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    int cause = posix_spawn(&child, program, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!cause && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return cause;
}

/* Appends its lines without the program's name. Returns where the last one starts. */
static size_t read_notices(int fd, struct strbuf *notices) {
    SCOPED(strbuf) text = {0};
    SCOPED(strings) lines = {0};
    char part[4096];
    for (ssize_t count; (count = pread(fd, part, sizeof part, (off_t)text.length)) > 0;)
        strbuf_add_bytes(&text, part, (size_t)count);
    text_split(strbuf_text(&text), '\n', &lines);
    size_t last = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (!*line)
            continue;
        last = notices->length;
        strbuf_printf(notices, "%s\n",
                      line + (text_starts_with(line, NOTICE_PREFIX) ? strlen(NOTICE_PREFIX) : 0));
    }
    return last;
}

static enum kernrank_status collect(int output, int errors, struct mapping *mapping,
                                    struct strbuf *notices) {
    size_t last = read_notices(errors, notices);
    const char *said = strbuf_text(notices) + last;
    if (mapping_open(output, mapping) && mapping->exchange->replaces)
        return KERNRANK_OK;
    mapping_close(mapping);
    if (*said && lseek(output, 0, SEEK_END) == 0)
        return message_set(KERNRANK_BAD_INPUT, "%.*s", (int)strcspn(said, "\n"), said);
    return message_set(KERNRANK_FAILED,
                       "kernrank gave no winners: it was killed, or is not the one that "
                       "was installed with this libkernrank");
}

enum kernrank_status bundling_run(const char *const *paths, const char *const *flags,
                                  struct mapping *mapping, struct strbuf *notices) {
    SCOPED_PTR char *program = library_path ? installed_program(library_path) : NULL;
    if (!program)
        return message_set(KERNRANK_FAILED,
                           "the program kernrank that was installed with libkernrank is missing");
    SCOPED(strings) arguments = arguments_of(paths, flags);
    int output = new_file(), errors = output < 0 ? -1 : new_file();
    errno = errors < 0 ? errno : run(program, arguments.items, output, errors);
    enum kernrank_status status =
        errno ? message_set(KERNRANK_FAILED, "cannot run %s: %s", program, strerror(errno))
              : collect(output, errors, mapping, notices);
    if (output >= 0)
        close(output);
    if (errors >= 0)
        close(errors);
    return status;
}
