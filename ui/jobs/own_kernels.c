#include "ui/jobs/own_kernels.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/declared/operation_file.h"
#include "kernel/recipe.h"
#include "kernel/user_file.h"
#include "ui/files/paths.h"
#include "ui/jobs/jobs.h"

#define SAVE_DEBOUNCE_S 0.05

const struct row *ranking_best_of(const struct ranking *ranking, const char *provider) {
    for (size_t i = 0; ranking && i < ranking->rows.count && ranking->rows.items[i]->rank; i++)
        if (candidate_is_from(ranking->rows.items[i]->candidate, provider))
            return ranking->rows.items[i];
    return NULL;
}

const struct row *ranking_trouble_of(const struct ranking *ranking, const char *provider) {
    for (size_t i = 0; ranking && i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (candidate_is_from(row->candidate, provider))
            return row->status >= STATUS_WRONG && row->reason ? row : NULL;
    }
    return NULL;
}

/* Editors save by renaming a new file over the old, so it is the folder that is watched. */
static int watch_folder_of(const struct state *state, const char *path) {
    SCOPED_PTR char *folder = file_folder_of(path);
    return inotify_add_watch(state->kernels_fd, folder, IN_CLOSE_WRITE | IN_MOVED_TO);
}

/* Whether the file or one that belongs to it differs from what it was at the last call. Watches the
 * headers that it has now. */
static bool has_changed(const struct state *state, struct own_kernel *file) {
    SCOPED(user_file) now = {0};
    struct error ignored;
    bool changed =
        user_file_read(file->path, &now, &ignored) && strcmp(now.digest, file->digest) != 0;
    if (changed)
        TEXT_COPY(file->digest, now.digest);
    for (size_t i = 0; changed && i < now.headers.paths.count; i++)
        watch_folder_of(state, now.headers.paths.items[i]);
    return changed;
}

/* A definition that some line has, and that the file's `now` replaces. Saved rankings of other
 * definitions keep theirs. */
static const struct operation *find_replaced(const struct state *state,
                                             const struct own_kernel *file,
                                             const struct operation *now) {
    const struct board *opened = &state->opened.board;
    for (size_t i = 0; i < state->document.profile.count; i++) {
        const struct operation *old = state->document.profile.items[i].spec.operation;
        if (old && old != now && !strcmp(old->name, now->name) &&
            (old == file->declared || !(opened->rankings.count + opened->tables.count)))
            return old;
    }
    return NULL;
}

/* If the file declares an operation, the problems follow its definition. A mistake in the file is
 * the race's to report. */
static void follow_declaration(struct state *state, struct own_kernel *file) {
    const struct operation *now, *old;
    struct error error;
    if (!operation_file_adopt(file->path, &now, &error) || !now)
        return;
    while ((old = find_replaced(state, file, now))) {
        if (!document_redefine(&state->document, old, now, &error)) {
            state_notify(state, STYLE_BAD, "%s no longer takes %s", file->path, error.text);
            return;
        }
        if (state->mode == MODE_FIELD || state->mode == MODE_MENU) /* its field is gone */
            state->mode = MODE_VIEW;
        state_freeze(state, false);
        state_forget_rankings(state);
    }
    file->declared = now;
}

bool own_kernels_add(struct state *state, const char *path, struct error *error) {
    SCOPED_PTR char *real = realpath(path, NULL);
    if (!real)
        return error_from_errno(error, path);
    if (state->kernels_fd < 0)
        state->kernels_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int folder = watch_folder_of(state, real);
    bool known = false;
    for (size_t i = 0; i < state->kernels.count; i++)
        known |= state->kernels.items[i].folder == folder &&
                 strcmp(state->kernels.items[i].target, file_name_of(real)) == 0;
    if (!known) {
        struct own_kernel file = {xstrdup(path), xstrdup(file_name_of(real)), folder};
        SCOPED_PTR char *name = file_stem(path);
        TEXT_COPY(file.name, name);
        has_changed(state, &file);
        follow_declaration(state, &file);
        VEC_PUSH(&state->kernels, file);
        if (folder < 0)
            state_notify(state, STYLE_WARNING, "Cannot watch %s; press R after saving it.", path);
    }
    state_outdate(state);
    return true;
}

void own_kernels_remove(struct state *state, size_t index) {
    struct own_kernel *file = &state->kernels.items[index];
    free(file->path);
    free(file->target);
    VEC_REMOVE(&state->kernels, index);
    state_outdate(state);
}

void own_kernels_enter(struct state *state, const char *path) {
    struct error error;
    if (!paths_check_plain(state, path))
        return;
    state_notify(state, STYLE_GOOD, "%s joins the race, and again whenever it is saved.", path);
    if (own_kernels_add(state, path, &error))
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_BAD, "%s", error.text);
}

void own_kernels_drop(struct state *state, const char *name) {
    size_t before = state->kernels.count;
    for (size_t i = before; i-- > 0;) {
        const struct own_kernel *file = &state->kernels.items[i];
        if (!*name || !strcmp(name, file->path) || !strcmp(name, file->name))
            own_kernels_remove(state, i);
    }
    if (state->kernels.count < before)
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_BAD, "No such kernel file is in the race; S lists them.");
}

static bool names_file(const struct own_kernel *file, const char *events, ssize_t length) {
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events + at);
        if (event->wd == file->folder && event->len && strcmp(event->name, file->target) == 0)
            return true;
        at += (ssize_t)(sizeof *event + event->len);
    }
    return false;
}

/* Says whether the events tell of a save of any of the files. */
static bool note_saves(struct state *state, const char *events, ssize_t length) {
    bool any = false;
    for (size_t i = 0; i < state->kernels.count; i++) {
        struct own_kernel *file = &state->kernels.items[i];
        if (!has_changed(state, file) && !names_file(file, events, length))
            continue;
        any = true;
        /* A version without a time, as after a compile error, leaves the last time standing. */
        const struct row *best = ranking_best_of(state->shown, file->name);
        if (best) {
            state->jobs.previous.time_us = best->time_us;
            TEXT_COPY(state->jobs.previous.provider, file->name);
            TEXT_COPY(state->jobs.previous.key, state->shown->key);
        }
    }
    return any;
}

bool own_kernels_follow_saves(struct state *state) {
    _Alignas(struct inotify_event) char block[8192];
    ssize_t length = read(state->kernels_fd, block, sizeof block);
    bool saved = note_saves(state, block, length);
    if (saved) {
        jobs_follow_edit(state, true);
        state_outdate(state);
        *state->notice = '\0';
        for (size_t i = 0; i < state->kernels.count; i++)
            follow_declaration(state, &state->kernels.items[i]);
        state->jobs.due_s = clock_now_s() + SAVE_DEBOUNCE_S;
    }
    return saved;
}

struct strings own_kernels_paths(const struct state *state) {
    struct strings paths = {0};
    for (size_t i = 0; i < state->kernels.count; i++)
        strings_add(&paths, state->kernels.items[i].path);
    return paths;
}

void own_kernels_free(struct state *state) {
    while (state->kernels.count)
        own_kernels_remove(state, 0);
    VEC_FREE(&state->kernels);
    if (state->kernels_fd >= 0)
        close(state->kernels_fd);
}
