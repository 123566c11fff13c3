#include "kernel/compiler/binary_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "base/random.h"
#include "base/vec.h"

enum { MOST_ENTRIES = 20000, LARGEST_ENTRY = 1 << 28 }; /* an entry is typically 20 KiB */

struct cache_file {
    char *name;
    time_t written;
};

static int oldest_first(const void *left, const void *right) {
    time_t a = ((const struct cache_file *)left)->written,
           b = ((const struct cache_file *)right)->written;
    return ORDER_OF(a, b);
}

static void prune(const char *folder) {
    struct cache_files VEC_OF(struct cache_file) entries = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *found; (found = readdir(listing));)
        if (strstr(found->d_name, ".cubin"))
            VEC_PUSH(&entries, (struct cache_file){xstrdup(found->d_name)});
    if (entries.count > MOST_ENTRIES) {
        struct stat status;
        for (size_t i = 0; i < entries.count; i++)
            entries.items[i].written =
                fstatat(dirfd(listing), entries.items[i].name, &status, 0) ? 0 : status.st_mtime;
        qsort(entries.items, entries.count, sizeof *entries.items, oldest_first);
        for (size_t i = 0; i < entries.count - MOST_ENTRIES / 2; i++)
            unlinkat(dirfd(listing), entries.items[i].name, 0);
    }
    for (size_t i = 0; i < entries.count; i++)
        free(entries.items[i].name);
    VEC_FREE(&entries);
    closedir(listing);
}

char *binary_cache_open(void) {
    char *folder = file_user_folder("XDG_CACHE_HOME", ".cache");
    if (folder)
        prune(folder);
    return folder;
}

static char *path_of(const char *folder, struct cache_key key) {
    return xasprintf("%s/%016" PRIx64 "%016" PRIx64 ".cubin", folder, key.words[0], key.words[1]);
}

/* An entry ends in a checksum, so it needs no lock or rename: one that is half written is a miss.
 */
bool binary_cache_get(const char *folder, struct cache_key key, struct strbuf *binary) {
    SCOPED_PTR char *path = path_of(folder, key);
    struct error ignored;
    uint64_t sum = 0;
    bool whole = file_read(path, LARGEST_ENTRY, binary, &ignored) && binary->length > sizeof sum;
    if (whole) {
        binary->length -= sizeof sum;
        memcpy(&sum, binary->data + binary->length, sizeof sum);
        whole = sum == hash_bytes(key.words[0], binary->data, binary->length);
    }
    if (!whole)
        strbuf_free(binary);
    return whole;
}

void binary_cache_put(const char *folder, struct cache_key key, const struct strbuf *binary) {
    SCOPED_PTR char *path = path_of(folder, key);
    uint64_t sum = hash_bytes(key.words[0], binary->data, binary->length);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd >= 0 &&
        !(file_write_all(fd, binary->data, binary->length) && file_write_all(fd, &sum, sizeof sum)))
        unlink(path);
    if (fd >= 0)
        close(fd);
}
