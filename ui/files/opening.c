#include "ui/files/opening.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installed.h"
#include "formats/profile.h"
#include "kernel/user_file.h"
#include "ui/files/paths.h"
#include "ui/files/unsaved.h"
#include "ui/input/menu.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/memory.h"
#include "ui/jobs/own_kernels.h"

#define SHIPPED_LABEL "(shipped profiles)/"

static void show_new_document(struct state *state) {
    state_freeze(state, false);
    state_forget_rankings(state);
    table_follow_first(&state->table);
    state_show(state, state->document.entries.count > 1 ? VIEW_LIST : VIEW_TABLE);
}

/* The kernel files that the old profile named leave the race, and those of the new one join it. */
static bool adopt(struct state *state, struct profile *profile, const char *path,
                  struct error *error) {
    SCOPED(strings) leaving = {0}, joining = {0};
    bool ok = true;
    if (state->document.path)
        profile_kernels(&state->document.profile, state->document.path, &leaving);
    if (path)
        profile_kernels(profile, path, &joining);
    for (size_t i = 0; ok && i < joining.count; i++)
        ok = access(joining.items[i], R_OK) == 0 ||
             error_set(error, "%s: kernel %s: %s", path, joining.items[i], strerror(errno));
    ok = ok && document_adopt(&state->document, profile, path, error);
    for (size_t i = 0; ok && i < leaving.count; i++)
        for (size_t j = state->kernels.count; j-- > 0;)
            if (file_is_same(leaving.items[i], state->kernels.items[j].path))
                own_kernels_remove(state, j);
    for (size_t i = 0; ok && i < joining.count; i++)
        if (!own_kernels_add(state, joining.items[i], error))
            state_notify(state, STYLE_BAD, "%s", error->text);
    return ok;
}

static bool load_profile(struct state *state, const char *path, struct error *error) {
    SCOPED(profile) profile = {0};
    uint64_t stamp = file_stamp(path);
    bool ok = profile_load(path, &profile, error) && adopt(state, &profile, path, error);
    if (ok) {
        state->document.file_stamp = stamp;
        show_new_document(state);
        ranking_store_free(&state->opened);
    }
    return ok;
}

static bool add_line(struct profile *profile, const struct problem *problem, struct error *error) {
    SCOPED_PTR char *line =
        problem_text(problem, PROBLEM_BRIEF | PROBLEM_LABELLED | PROBLEM_MEASURED);
    return profile_add_text(profile, line, error);
}

bool opening_load_problems(struct state *state, const struct problems *problems,
                           struct error *error) {
    SCOPED(profile) profile = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < problems->count; i++)
        ok = add_line(&profile, &problems->items[i], error);
    ok = ok && adopt(state, &profile, NULL, error);
    if (ok)
        show_new_document(state);
    return ok;
}

bool opening_load_file(struct state *state, const char *path, const struct import_options *options,
                       struct error *error) {
    if (!import_is_direct(path))
        return load_profile(state, path, error);
    SCOPED(import) import = {0};
    bool ok = import_files(&(struct strings){(char **)&path, 1}, options, &import, error) &&
              opening_load_problems(state, &import.problems, error);
    for (size_t i = 0; ok && i < import.notices.count; i++) {
        SCOPED_PTR char *line = xasprintf("%s\n", import.notices.items[i]);
        state_log(state, line);
    }
    if (ok)
        state_notify(state, STYLE_WARNING, "%s: %s. M shows what was assumed or left out.",
                     file_name_of(path), import.notices.items[import.notices.count - 1]);
    return ok;
}

/* With its two ends in the list, a span can be shown and found again. */
static bool add_ends(struct profile *profile, const struct board *board, const struct span *span,
                     struct error *error) {
    const struct span_point ends[] = {span->range.low, span->range.high};
    bool ok = true;
    for (size_t i = points_equal(ends[0], ends[1]); ok && i < COUNT_OF(ends); i++) {
        struct problem end;
        ok = span_problem(span, ends[i], &end, error);
        end.count = 1;
        ok = ok && (board_find(board, &end) || add_line(profile, &end, error));
    }
    return ok;
}

static void show_tables(struct state *state) {
    struct document *document = &state->document;
    const struct span *first = &state->opened.board.tables.items[0]->span;
    document->settings.ranges = true;
    while (document->current + 1 < document->entries.count &&
           !span_holds(first, &document_entry(document)->problem))
        document->current++;
    state_show(state, VIEW_PLOT);
}

bool opening_load_results(struct state *state, const struct strings *paths, struct error *error) {
    struct ranking_store loaded = {0};
    SCOPED(profile) profile = {0};
    struct error warning;
    bool ok = ranking_store_load(&loaded, paths, &warning, error);
    const struct ranking_list *rankings = &loaded.board.rankings;
    for (size_t i = 0; ok && i < rankings->count; i++)
        ok = add_line(&profile, &rankings->items[i]->problem, error);
    for (size_t i = 0; ok && i < loaded.board.tables.count; i++)
        ok = add_ends(&profile, &loaded.board, &loaded.board.tables.items[i]->span, error);
    ok = ok && adopt(state, &profile, NULL, error);
    if (!ok) {
        ranking_store_free(&loaded);
        return false;
    }
    for (size_t i = 0; i < rankings->count; i++)
        state->document.entries.items[i]->opened = rankings->items[i];
    show_new_document(state);
    jobs_cancel(state);
    state_outdate(state);
    ranking_store_free(&state->reference);
    ranking_store_free(&state->opened);
    state->opened = loaded;
    if (loaded.board.tables.count)
        show_tables(state);
    if (*warning.text)
        state_notify(state, STYLE_WARNING, "%s", warning.text);
    return true;
}

static void replace_document(struct state *state, const char *path) {
    struct error error;
    struct strings paths = {(char **)&path, 1};
    bool results = results_file_recognises(path);
    if (results ? !opening_load_results(state, &paths, &error)
                : !opening_load_file(state, path, &(struct import_options){0}, &error))
        state_notify(state, STYLE_BAD, "%s", error.text);
    else if (!results)
        jobs_run_all(state, false);
}

static void accept_picked(struct state *state, const char *name) {
    SCOPED_PTR char *path = strcmp(name, SHIPPED_LABEL) == 0 ? installed_data("profiles")
                            : *name == '/' || *name == '~' || !state->folder
                                ? paths_with_home(name)
                                : xasprintf("%s/%s", state->folder, name);
    if (path)
        opening_any(state, path);
}

static bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, extension) == 0;
}

static const char *kind_by_name(const char *name) {
    return has_extension(name, ".profile")    ? "profile"
           : has_extension(name, ".results")  ? "results"
           : strcmp(name, "config.json") == 0 ? "model"
           : user_file_has_extension(name)    ? "kernel file"
                                              : NULL;
}

void opening_pick(struct state *state) {
    SCOPED_PTR char *title = xasprintf("open %s", state->folder ? state->folder : "./");
    SCOPED_PTR char *shipped = installed_data("profiles");
    SCOPED(strings) names = {0};
    paths_list(state->folder ? state->folder : ".", &names);
    menu_open(state, title, accept_picked);
    state->menu.literal = true;
    for (size_t i = 0; i < names.count; i++)
        if (kind_by_name(names.items[i]))
            menu_add(state, names.items[i], kind_by_name(names.items[i]));
    if (shipped)
        menu_add(state, SHIPPED_LABEL, "examples and recorded results");
    menu_add(state, "../", NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!kind_by_name(names.items[i]))
            menu_add(state, names.items[i], NULL);
}

static void leave_rankings(struct state *state, const char *path) {
    unsaved_ask_about_rankings(state, "Open", SPARE_RANKINGS, path, replace_document);
}

void opening_any(struct state *state, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        free(state->folder);
        state->folder = realpath(path, NULL);
        opening_pick(state);
    } else if (!*path) {
        opening_pick(state);
    } else if (user_file_has_extension(path)) {
        own_kernels_enter(state, path);
    } else if (paths_check_plain(state, path)) {
        unsaved_ask_about_edits(state, "Open", path, leave_rankings);
    }
}

void opening_compare(struct state *state, const char *path) {
    struct strings paths = {(char **)&path, 1};
    struct error warning, error;
    if (paths_check_plain(state, path)) {
        if (ranking_store_load(&state->reference, &paths, &warning, &error))
            state_show(state, VIEW_COMPARE);
        else
            state_notify(state, STYLE_BAD, "%s", error.text);
    }
    state->comparisons.replaying = false;
    state->epoch++;
}
