#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"

bool file_read(const char *path, size_t limit, struct strbuf *out, struct error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, path);
    bool ok = true;
    for (size_t total = 0; ok;) {
        char block[1 << 16];
        ssize_t count = read(fd, block, sizeof block);
        if (count == 0)
            break;
        if (count < 0)
            ok = errno == EINTR || error_from_errno(error, path);
        else if ((total += (size_t)count) > limit)
            ok = error_set(error, "%s: larger than the limit of %s", path,
                           text_bytes((double)limit).text);
        else
            strbuf_add_bytes(out, block, (size_t)count);
    }
    close(fd);
    return ok;
}

bool file_write_all(int fd, const void *bytes, size_t count) {
    const char *at = bytes;
    while (count) {
        ssize_t written = write(fd, at, count);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            at += written;
            count -= (size_t)written;
        }
    }
    return true;
}

static bool lock(int fd, int kind, const char *path, struct error *error) {
    /* A file system without locks must still be usable. */
    return flock(fd, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(error, "%s: another kernrank is writing this file", path);
}

bool file_lock(int fd, const char *path, struct error *error) {
    return lock(fd, LOCK_EX, path, error);
}

/* The lock is a shared one, since NFS gives no other on a file that is open for reading. */
bool file_check_unlocked(const char *path, struct error *error) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool ok = fd < 0 || lock(fd, LOCK_SH, path, error);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Devices and pipes cannot be renamed over. */
static bool write_in_place(const char *path, file_writer *writer, const void *content,
                           struct error *error) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 ? writer(fd, path, content, error) : error_from_errno(error, path);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool file_replace_with(const char *path, file_writer *writer, const void *content,
                       struct error *error) {
    static atomic_uint serial;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_in_place(path, writer, content, error);
    if (exists && access(path, W_OK) != 0)
        return error_from_errno(error, path);

    SCOPED_PTR char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    SCOPED_PTR char *draft = xasprintf("%s.%ld-%u.tmp", target, (long)getpid(), serial++);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = (fd >= 0 && (!exists || fchmod(fd, old.st_mode & 0777) == 0)) ||
              error_from_errno(error, path);
    ok = ok && writer(fd, path, content, error) &&
         (fsync(fd) == 0 || error_from_errno(error, path)) && file_check_unlocked(path, error) &&
         (rename(draft, target) == 0 || error_from_errno(error, path));
    if (fd >= 0)
        close(fd);
    if (!ok && fd >= 0)
        unlink(draft);
    return ok;
}

struct bytes {
    const void *start;
    size_t count;
};

static bool write_bytes(int fd, const char *path, const void *content, struct error *error) {
    const struct bytes *bytes = content;
    return file_write_all(fd, bytes->start, bytes->count) || error_from_errno(error, path);
}

bool file_replace(const char *path, const void *bytes, size_t count, struct error *error) {
    return file_replace_with(path, write_bytes, &(struct bytes){bytes, count}, error);
}

uint64_t file_stamp(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return 0;
    int64_t facts[] = {(int64_t)file.st_ino, file.st_size, file.st_mtim.tv_sec,
                       file.st_mtim.tv_nsec};
    return hash_bytes(0, facts, sizeof facts);
}

char *file_folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, (size_t)(slash - path + 1)) : xstrdup(".");
}

bool file_status_is_same(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool file_is_same(const char *one, const char *other) {
    struct stat a, b;
    return strcmp(one, other) == 0 ||
           (stat(one, &a) == 0 && stat(other, &b) == 0 && file_status_is_same(&a, &b));
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_stem(const char *path) {
    const char *name = file_name_of(path);
    const char *dot = strrchr(name, '.');
    return xstrndup(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

char *file_absolute(const char *path) {
    SCOPED_PTR char *folder = file_folder_of(path), *real = realpath(folder, NULL);
    return real ? xasprintf("%s/%s", real[1] ? real : "", file_name_of(path)) : xstrdup(path);
}

char *file_unused_name(const char *stem, const char *joint, const char *extension) {
    char *name = xasprintf("%s.%s", stem, extension);
    for (int number = 2; access(name, F_OK) == 0; number++) {
        free(name);
        name = xasprintf("%s%s%d.%s", stem, joint, number, extension);
    }
    return name;
}

bool file_make_folders(const char *path, struct error *error) {
    SCOPED_PTR char *partial = xstrdup(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(partial, 0777); /* the last step reports whatever stands in the way */
        *slash = '/';
    }
    struct stat found;
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno != EEXIST)
        return error_from_errno(error, path);
    return (stat(path, &found) == 0 && S_ISDIR(found.st_mode)) ||
           error_set(error, "%s: not a folder", path);
}

char *file_user_folder(const char *variable, const char *fallback) {
    const char *base = getenv(variable), *home = getenv("HOME");
    char *folder = NULL;
    if (base && *base == '/')
        folder = xasprintf("%s/kernrank", base);
    else if (home && *home)
        folder = xasprintf("%s/%s/kernrank", home, fallback);
    struct error ignored;
    if (folder && file_make_folders(folder, &ignored) && access(folder, W_OK) == 0)
        return folder;
    free(folder);
    return NULL;
}
