#include "base/installed.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* `folder`/`name`, resolved, if it exists. */
static char *inside(const char *folder, const char *name) {
    SCOPED_PTR char *path = xasprintf("%s/%s", folder, name);
    return realpath(path, NULL);
}

/* The link still names the folder after an upgrade has replaced the running program. */
static char *program_folder(void) {
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    const char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    return slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(BINDIR);
}

/* Moves `path` to its next component, and returns that one's length. */
static size_t next_component(const char **path) {
    *path += strspn(*path, "/");
    return strcspn(*path, "/");
}

/* Goes from `start` the way that leads from one configured folder to another. */
static char *in_same_tree(const char *start, const char *from, const char *to, const char *name) {
    size_t length;
    while ((length = next_component(&from)) && length == next_component(&to) &&
           memcmp(from, to, length) == 0) {
        from += length;
        to += length;
    }
    SCOPED(strbuf) folder = {0};
    strbuf_add(&folder, start);
    for (; (length = next_component(&from)); from += length)
        strbuf_add(&folder, "/..");
    strbuf_printf(&folder, "/%s", to);
    return inside(strbuf_text(&folder), name);
}

/* What the program's folder has after the build folder: "" at its top, "/tests"; else NULL. */
static const char *place_in_build(const char *program) {
    SCOPED_PTR char *build = realpath(BUILD_FOLDER, NULL);
    const char *rest = build && text_starts_with(program, build) ? program + strlen(build) : NULL;
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

/* A source tree that was moved with its build, which is at its top or in a folder of it. */
static char *in_source_tree(const char *program, const char *name) {
    char *found = NULL;
    for (int up = 0; !found && up < 2; up++) {
        SCOPED_PTR char *top = xasprintf("%s%s", program, up ? "/.." : "");
        SCOPED_PTR char *mark = inside(top, "man/kernrank.1");
        found = mark ? inside(top, name) : NULL;
    }
    return found;
}

/* `original` is the folder that the file is installed from. A build prefers its own files to
 * those of an older install near it, and no other program ever falls back on a build's. */
static char *find(const char *name, const char *original, const char *configured,
                  char *(*in_moved_build)(const char *program, const char *name)) {
    SCOPED_PTR char *program = program_folder();
    const char *place = place_in_build(program);
    char *found = place && !*place ? inside(original, name) : in_moved_build(program, name);
    if (!found)
        found = in_same_tree(program, BINDIR, configured, name);
    if (!found)
        found = inside(place ? original : configured, name);
    return found;
}

char *installed_data(const char *name) {
    return find(name, SOURCE_FOLDER, PKGDATADIR, in_source_tree);
}

char *installed_library(const char *name) {
    return find(name, BUILD_FOLDER, PKGLIBDIR, inside);
}

char *installed_toolkit(const char *folder) {
    char *found = *folder == '/' ? xstrdup(folder) : installed_library(folder);
    return found ? found : xasprintf(PKGLIBDIR "/%s", folder);
}

char *installed_program(const char *library) {
    SCOPED_PTR char *folder = file_folder_of(library), *beside = xasprintf("%s/kernrank", folder);
    struct stat status;
    if (stat(beside, &status) == 0 && S_ISREG(status.st_mode)) /* else it is $(pkglibdir) */
        return xstrdup(beside);
    char *found = in_same_tree(folder, LIBDIR, BINDIR, "kernrank");
    return found ? found : inside(BINDIR, "kernrank");
}
