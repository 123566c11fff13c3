#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

static void require(bool ok, const char *path) {
    if (!ok) {
        perror(path);
        abort();
    }
}

void scratch_enter(void) {
    const char *base = getenv("TMPDIR");
    folder = xasprintf("%s/kernrank-test-XXXXXX", base && *base == '/' ? base : "/tmp");
    require(mkdtemp(folder) && chdir(folder) == 0, folder);
    atexit(remove_folder);
}

const char *scratch_bytes(const char *name, const void *bytes, size_t count) {
    remove(name); /* some file systems flush a file that is emptied and written again */
    FILE *file = fopen(name, "we");
    require(file && (!count || fwrite(bytes, count, 1, file) == 1) && fclose(file) == 0, name);
    return name;
}

const char *scratch_text(const char *name, const char *text) {
    return scratch_bytes(name, text, strlen(text));
}

char *scratch_source_path(const char *relative) {
    return xasprintf("%s/%s", SOURCE_FOLDER, relative);
}
