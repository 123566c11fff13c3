#include "ui/files/saving.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ui/files/paths.h"
#include "ui/input/prompt.h"
#include "ui/input/question.h"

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

void saving_with_consent(struct state *state, const char *typed, const char *own,
                         void (*write_file)(struct state *state, const char *path)) {
    char *path = paths_with_home(typed);
    struct stat status;
    if (stat(path, &status) != 0 || (own && strcmp(own, path) == 0 && S_ISREG(status.st_mode)))
        write_file(state, path);
    else if (paths_check_plain(state, path))
        question_ask(state, xasprintf("%s exists. Replace it?", path), path, write_file);
    free(path);
}

void saving_results(struct state *state, const char *path) {
    saving_with_consent(state, path, NULL, write_results);
}

void saving_all_results(struct state *state, const char *path) {
    saving_with_consent(state, path, NULL, write_everything);
}

void saving_profile(struct state *state, const char *path) {
    saving_with_consent(state, path, state->document.path, write_profile);
}

void saving_profile_in_place(struct state *state) {
    if (state->document.path)
        saving_profile(state, state->document.path);
    if (!state->document.path || state->notice_style == STYLE_BAD)
        prompt_open(state, PROMPT_SAVE_PROFILE);
}

char *saving_suggest(const struct state *state, bool profile) {
    const char *path = state->document.path, *known = profile ? path : state->results_path;
    if (known && access(known, W_OK) == 0)
        return xstrdup(known);
    const char *base = path ? basename(path) : document_spec(&state->document)->operation->name;
    char *stem = xstrndup(base, strcspn(base, "."));
    char *name = paths_unused(stem, "-", profile ? "profile" : "results");
    free(stem);
    return name;
}
