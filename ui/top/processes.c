#include "ui/top/processes.h"

#include <dirent.h>
#include <signal.h>

#include "base/file.h"
#include "base/text.h"

static bool has(const struct processes *processes, pid_t pid) {
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i] == pid)
            return true;
    return false;
}

static bool belongs(const char *name, pid_t leader, const struct processes *found) {
    enum { PARENT = 2, SESSION = 4 }; /* fields of proc(5), counted from the program's name */
    SCOPED_PTR char *path = xasprintf("/proc/%s/stat", name);
    SCOPED(strbuf) line = {0};
    SCOPED(strings) fields = {0};
    struct error ignored;
    int64_t parent, session;
    if (file_read(path, 1 << 12, &line, &ignored) && strchr(strbuf_text(&line), ')'))
        text_split(strrchr(line.data, ')'), ' ', &fields);
    return fields.count > SESSION && text_to_integer(fields.items[PARENT], &parent) &&
           text_to_integer(fields.items[SESSION], &session) &&
           (session == leader || has(found, (pid_t)parent));
}

static void stop(pid_t pid, struct processes *stopped) {
    kill(pid, SIGSTOP);
    VEC_PUSH(stopped, pid);
}

/* A process may fork until it is stopped, so the search goes on until it finds no more. */
void processes_stop(pid_t leader, struct processes *stopped) {
    stop(leader, stopped);
    DIR *listing = opendir("/proc");
    for (size_t known = 0; listing && known < stopped->count; rewinddir(listing)) {
        int64_t pid;
        known = stopped->count;
        for (const struct dirent *found; (found = readdir(listing));)
            if (text_to_integer(found->d_name, &pid) && !has(stopped, (pid_t)pid) &&
                belongs(found->d_name, leader, stopped))
                stop((pid_t)pid, stopped);
    }
    if (listing)
        closedir(listing);
}

/* Children first, so that no parent finds one stopped. */
void processes_release(struct processes *stopped, int number) {
    while (stopped->count)
        kill(stopped->items[--stopped->count], number);
    VEC_FREE(stopped);
}
