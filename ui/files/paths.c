#include "ui/files/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

char *paths_with_home(const char *path) {
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}

static int by_kind_then_name(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = (strchr(b, '/') != NULL) - (strchr(a, '/') != NULL);
    return order ? order : strverscmp(a, b);
}

void paths_list(const char *folder, struct strings *names) {
    SCOPED_PTR char *path = paths_with_home(folder);
    DIR *listing = opendir(*path ? path : ".");
    if (!listing)
        return;
    for (const struct dirent *found; (found = readdir(listing));) {
        struct stat status;
        bool is_folder =
            found->d_type == DT_DIR ||
            (found->d_type != DT_REG && fstatat(dirfd(listing), found->d_name, &status, 0) == 0 &&
             S_ISDIR(status.st_mode));
        if (*found->d_name == '.')
            continue;
        VEC_PUSH(names, xasprintf("%s%s", found->d_name, is_folder ? "/" : ""));
    }
    closedir(listing);
    VEC_SORT(names, by_kind_then_name);
}

bool paths_check_plain(struct state *state, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        state_notify(state, STYLE_BAD, "%s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        state_notify(state, STYLE_BAD, "%s: not a plain file", path);
    else
        return true;
    return false;
}
