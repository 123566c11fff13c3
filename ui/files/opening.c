#include "ui/files/opening.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installed.h"
#include "formats/profile_kernels.h"
#include "ui/input/menu.h"
#include "ui/jobs/jobs.h"

#define SHIPPED_LABEL "(shipped profiles)/"

static char *with_home(const char *path) {
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void show_new_document(struct state *state) {
    state_freeze(state, false);
    state_forget_rankings(state);
    table_unpin(&state->table);
    state_show(state, state->document.entries.count > 1 ? VIEW_LIST : VIEW_TABLE);
}

/* The kernel files that the old profile named leave the race, and those of the new one join it. */
static bool adopt(struct state *state, struct profile *profile, const char *path,
                  struct error *error) {
    struct strings leaving = {0}, joining = {0};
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
        for (size_t j = state->kernels.files.count; j-- > 0;)
            if (file_is_same(leaving.items[i], state->kernels.files.items[j].path))
                jobs_remove_kernel(state, j);
    for (size_t i = 0; ok && i < joining.count; i++)
        if (!jobs_add_kernel(state, joining.items[i], error))
            state_notify(state, STYLE_BAD, "%s", error->text);
    strings_free(&leaving);
    strings_free(&joining);
    return ok;
}

bool files_load_profile(struct state *state, const char *path, struct error *error) {
    struct profile profile = {0};
    bool ok = profile_load(path, &profile, error) && adopt(state, &profile, path, error);
    profile_free(&profile);
    if (ok) {
        show_new_document(state);
        ranking_store_free(&state->opened);
    }
    return ok;
}

bool files_load_results(struct state *state, const struct strings *paths, struct error *error) {
    struct ranking_store loaded = {0};
    struct profile profile = {0};
    bool torn, ok = ranking_store_load(&loaded, paths, &torn, error);
    const struct ranking_list *rankings = &loaded.board.rankings;
    for (size_t i = 0; ok && i < rankings->count; i++) {
        char *line = problem_text(&rankings->items[i]->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
        ok = profile_add_text(&profile, line, error);
        free(line);
    }
    ok = ok && adopt(state, &profile, NULL, error);
    profile_free(&profile);
    if (!ok) {
        ranking_store_free(&loaded);
        return false;
    }
    for (size_t i = 0; i < rankings->count; i++)
        state->document.entries.items[i]->opened = rankings->items[i];
    show_new_document(state);
    jobs_cancel(state);
    ranking_store_outdate(&state->live);
    ranking_store_free(&state->reference);
    ranking_store_free(&state->opened);
    state->opened = loaded;
    if (torn)
        state_notify(state, STYLE_WARNING, "The last line is cut short and was passed over.");
    return true;
}

static void replace_document(struct state *state, const char *path) {
    struct error error;
    struct strings paths = {0};
    strings_add(&paths, path);
    bool results = journal_recognises(path);
    if (results ? !files_load_results(state, &paths, &error)
                : !files_load_profile(state, path, &error))
        state_notify(state, STYLE_BAD, "%s", error.text);
    else if (!results)
        jobs_run_all(state, false);
    strings_free(&paths);
}

static int by_kind_then_name(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = ends_with(b, "/") - ends_with(a, "/");
    return order ? order : strverscmp(a, b);
}

void files_list(const char *folder, struct strings *names) {
    char *path = with_home(folder);
    DIR *listing = opendir(*path ? path : ".");
    free(path);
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
        char *name = xasprintf("%s%s", found->d_name, is_folder ? "/" : "");
        VEC_PUSH(names, name);
    }
    closedir(listing);
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, by_kind_then_name);
}

static void accept_picked(struct state *state, const char *name) {
    char *path = strcmp(name, SHIPPED_LABEL) == 0 ? installed_data("profiles")
                 : *name == '/' || *name == '~' || !state->folder
                     ? xstrdup(name)
                     : xasprintf("%s/%s", state->folder, name);
    if (path)
        files_open(state, path);
    free(path);
}

static const char *kind_by_name(const char *name) {
    return ends_with(name, ".profile")   ? "profile"
           : ends_with(name, ".results") ? "results"
           : ends_with(name, ".cu")      ? "kernel file"
                                         : NULL;
}

void files_pick(struct state *state) {
    char *title = xasprintf("open %s", state->folder ? state->folder : "./");
    char *shipped = installed_data("profiles");
    struct strings names = {0};
    files_list(state->folder ? state->folder : ".", &names);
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
    strings_free(&names);
    free(shipped);
    free(title);
}

/* Anything but a plain file could keep the workstation waiting for ever. */
static bool check_plain(struct state *state, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        state_notify(state, STYLE_BAD, "%s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        state_notify(state, STYLE_BAD, "%s: not a plain file", path);
    else
        return true;
    return false;
}

static void open_file(struct state *state, const char *path) {
    if (ends_with(path, ".cu")) {
        files_add_kernel(state, path);
    } else if (document_has_unsaved_edits(&state->document)) {
        state_ask(state, xstrdup("The profile has unsaved edits. Open without saving them?"), path,
                  replace_document);
        state->question.offers_saving = true;
    } else {
        replace_document(state, path);
    }
}

void files_open(struct state *state, const char *typed) {
    char *path = with_home(typed);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        free(state->folder);
        state->folder = realpath(path, NULL);
        files_pick(state);
    } else if (check_plain(state, path)) {
        open_file(state, path);
    }
    free(path);
}

void files_add_kernel(struct state *state, const char *typed) {
    char *path = with_home(typed);
    struct error error;
    if (check_plain(state, path)) {
        state_notify(state, STYLE_GOOD, "%s joins the race, and again whenever it is saved.", path);
        if (jobs_add_kernel(state, path, &error))
            jobs_follow_edit(state, false);
        else
            state_notify(state, STYLE_BAD, "%s", error.text);
    }
    free(path);
}

void files_compare(struct state *state, const char *typed) {
    char *path = with_home(typed);
    struct strings paths = {&path, 1, 1};
    struct error error;
    bool torn;
    if (check_plain(state, path)) {
        if (ranking_store_load(&state->reference, &paths, &torn, &error))
            state_show(state, VIEW_COMPARE);
        else
            state_notify(state, STYLE_BAD, "%s", error.text);
    }
    state->comparisons.replaying = false;
    state->epoch++;
    free(path);
}

static void add_once(struct ranking_list *list, struct strmap *seen,
                     const struct ranking *ranking) {
    if (!ranking || (!ranking->rows.count && ranking->summary.outcome == OUTCOME_OPEN))
        return;
    char address[32];
    TEXT_FORMAT(address, "%p", (const void *)ranking);
    if (strmap_put(seen, address, 0))
        VEC_PUSH(list, (struct ranking *)ranking);
}

/* Shallow copies that carry the document's names and counts, which may have been edited since. */
static struct ranking *relabel(struct state *state, struct ranking_list *list) {
    struct problems problems = {0};
    struct strmap places = {0};
    for (size_t i = 0; i < state->document.entries.count; i++) {
        struct entry *entry = state->document.entries.items[i];
        size_t at = problems.count;
        if (!strmap_get(&places, entry_key(entry), &at)) {
            strmap_put(&places, entry_key(entry), at);
            VEC_PUSH(&problems, entry->problem);
        } else if (!entry->opened && problems.items) {
            int64_t count = problems.items[at].count + entry->problem.count;
            problems.items[at].count = count < MAX_ELEMENTS ? count : MAX_ELEMENTS;
        }
    }
    struct ranking *copies = xcalloc(list->count + 1, sizeof *copies);
    for (size_t i = 0, at; i < list->count; i++) {
        copies[i] = *list->items[i];
        list->items[i] = &copies[i];
        if (problems.items && strmap_get(&places, copies[i].key, &at))
            copies[i].problem = problems.items[at];
    }
    VEC_FREE(&problems);
    strmap_free(&places);
    return copies;
}

static void write_rankings(struct state *state, const char *path, bool everything) {
    struct ranking_list list = {0};
    struct strmap seen = {0};
    size_t others = 0, unfinished = 0;
    for (size_t i = 0; i < state->document.entries.count; i++)
        add_once(&list, &seen, state_ranking(state, state->document.entries.items[i]));
    if (!list.count)
        add_once(&list, &seen, state->shown);
    size_t listed = list.count;
    for (size_t i = 0; i < state->live.board.rankings.count; i++)
        if (state->live.board.rankings.items[i]->summary.outcome == OUTCOME_FINISHED)
            add_once(&list, &seen, state->live.board.rankings.items[i]);
    if (!everything) {
        others = list.count - listed;
        list.count = listed;
    }
    for (size_t i = 0; i < list.count; i++)
        unfinished += list.items[i]->summary.outcome == OUTCOME_OPEN;
    struct ranking *copies = relabel(state, &list);
    struct error error;
    if (!list.count) {
        state_notify(state, STYLE_PLAIN, "There are no results to save yet.");
    } else if (!journal_save(path, &list, &error)) {
        state_notify(state, STYLE_BAD, "%s", error.text);
    } else {
        state_notify(state, STYLE_GOOD, "Saved %zu ranking%s%s to %s.%s", list.count,
                     list.count == 1 ? "" : "s", unfinished ? ", not all finished," : "", path,
                     others ? " :save-all adds the earlier ones." : "");
        free(state->results_path);
        state->results_path = xstrdup(path);
    }
    free(copies);
    VEC_FREE(&list);
    strmap_free(&seen);
}

static void write_results(struct state *state, const char *path) {
    write_rankings(state, path, false);
}

static void write_everything(struct state *state, const char *path) {
    write_rankings(state, path, true);
}

static void write_profile(struct state *state, const char *path) {
    struct error error;
    struct strings kernels = kernel_watch_paths(&state->kernels);
    if (document_save(&state->document, path, &kernels, &error))
        state_notify(state, STYLE_GOOD, "Saved the profile to %s.", path);
    else
        state_notify(state, STYLE_BAD, "%s", error.text);
    strings_free(&kernels);
}

void files_save(struct state *state, const char *typed, const char *own,
                void (*write_file)(struct state *state, const char *path)) {
    char *path = with_home(typed);
    struct stat status;
    if (stat(path, &status) != 0 || (own && strcmp(own, path) == 0 && S_ISREG(status.st_mode)))
        write_file(state, path);
    else if (check_plain(state, path))
        state_ask(state, xasprintf("%s exists. Replace it?", path), path, write_file);
    free(path);
}

void files_save_results(struct state *state, const char *path) {
    files_save(state, path, NULL, write_results);
}

void files_save_everything(struct state *state, const char *path) {
    files_save(state, path, NULL, write_everything);
}

void files_save_profile(struct state *state, const char *path) {
    files_save(state, path, state->document.path, write_profile);
}

char *files_suggest(const struct state *state, bool profile) {
    const char *path = state->document.path, *known = profile ? path : state->results_path;
    if (known && access(known, W_OK) == 0)
        return xstrdup(known);
    const char *stem = path ? basename(path) : document_spec(&state->document)->operation->name;
    const char *extension = profile ? "profile" : "results";
    int length = (int)strcspn(stem, ".");
    char *name = xasprintf("%.*s.%s", length, stem, extension);
    for (int number = 2; access(name, F_OK) == 0; number++) {
        free(name);
        name = xasprintf("%.*s-%d.%s", length, stem, number, extension);
    }
    return name;
}
