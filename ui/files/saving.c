#include "ui/files/saving.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "export/header.h"
#include "export/template.h"
#include "results/precedence.h"
#include "ui/files/paths.h"
#include "ui/input/prompt.h"
#include "ui/jobs/own_kernels.h"

static void add_once(struct ranking_list *list, struct strmap *seen,
                     const struct ranking *ranking) {
    if (!ranking || (!ranking->rows.count && ranking->summary.outcome == OUTCOME_OPEN))
        return;
    char address[32];
    TEXT_FORMAT(address, "%p", (const void *)ranking);
    if (strmap_put(seen, address, 0))
        VEC_PUSH(list, (struct ranking *)ranking);
}

/* What the entry shows may be a check, a replay or unfinished. A ranking that holds against it is
 * saved too, and first, so that the file does not lose it. */
static void add_entry(struct ranking_list *list, struct strmap *seen, const struct state *state,
                      struct entry *entry) {
    const struct board *board = &state->live.board;
    const struct ranking *shown = state_ranking(state, entry);
    if (!shown)
        return;
    const struct conditions *conditions = shown->conditions;
    const struct ranking *run_here =
        board_find_on(board, shown->key, &conditions->device, conditions->settings.cache);
    const struct ranking *earlier[] = {state_saved_ranking(state, entry),
                                       run_here == board->current ? board->displaced : run_here};
    for (size_t i = 0; !state_is_saved(state, shown) && i < COUNT_OF(earlier); i++)
        if (earlier[i] && precedence_holds(earlier[i], shown))
            add_once(list, seen, earlier[i]);
    add_once(list, seen, shown);
}

/* Shallow copies that carry the document's names and counts, which may have been edited since. */
static struct ranking *relabel(struct state *state, struct ranking_list *list) {
    SCOPED_VEC(problems) problems = {0};
    SCOPED(strmap) places = {0};
    for (size_t i = 0; i < state->document.entries.count; i++) {
        struct entry *entry = state->document.entries.items[i];
        size_t at;
        if (strmap_number(&places, entry_key(entry), &at)) {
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
    return copies;
}

static void add_held(struct ranking_list *list, struct strmap *seen, const struct state *state,
                     const struct board *board, const struct range_table_list *tables) {
    for (size_t i = 0; i < board->rankings.count; i++)
        if (range_tables_hold(tables, board->rankings.items[i]))
            add_entry(list, seen, state, &(struct entry){.key = board->rankings.items[i]->key});
}

/* First the rankings of the listed problems and of the tables' spans, of which `listed` receives
 * the number, then earlier ones. */
static struct ranking_list list_rankings(struct state *state, const struct range_table_list *tables,
                                         size_t *listed) {
    struct ranking_list list = {0};
    SCOPED(strmap) seen = {0};
    for (size_t i = 0; i < state->document.entries.count; i++)
        add_entry(&list, &seen, state, state->document.entries.items[i]);
    add_held(&list, &seen, state, &state->opened.board, tables);
    add_held(&list, &seen, state, &state->live.board, tables);
    if (!list.count)
        add_once(&list, &seen, state->shown);
    *listed = list.count;
    for (size_t i = 0; i < state->live.board.rankings.count; i++) {
        const struct ranking *ranking = state->live.board.rankings.items[i];
        if (ranking->summary.outcome == OUTCOME_FINISHED && !ranking->is_lesser)
            add_once(&list, &seen, ranking);
    }
    return list;
}

/* Unlike the ranking's address and revision, this outlasts trimming. To be freed. */
static char *name_of_run(const struct ranking *ranking) {
    const struct conditions *conditions = ranking->conditions;
    size_t counters = 0; /* which may be added later */
    for (size_t i = 0; i < ranking->rows.count; i++)
        counters += ranking->rows.items[i]->counters.count;
    return xasprintf("%s %" PRId64 " %d %zu %s", conditions->date, conditions->date_ns,
                     ranking->summary.outcome, counters, ranking->key);
}

static char *name_of_table(const struct range_table *table) {
    SCOPED_PTR char *title = span_title(&table->span);
    return xasprintf("%s %" PRId64 " %s", table->conditions->date, table->conditions->date_ns,
                     title);
}

static void note_saved(struct state *state, struct results_content content, const char *path) {
    struct saved_file file = {xstrdup(path), file_stamp(path)};
    for (size_t i = 0; i < content.rankings.count; i++)
        VEC_PUSH(&file.runs, name_of_run(content.rankings.items[i]));
    for (size_t i = 0; i < content.tables.count; i++)
        VEC_PUSH(&file.runs, name_of_table(content.tables.items[i]));
    VEC_PUSH(&state->saved_files, file);
}

struct results_content saving_list_unsaved(struct state *state) {
    SCOPED_VEC(range_table_list) tables = range_tables_all(state);
    SCOPED_VEC(ranking_list) list = list_rankings(state, &tables, &(size_t){0});
    SCOPED(strmap) saved = {0};
    struct results_content unsaved = {0};
    for (size_t i = 0; i < state->saved_files.count; i++) {
        const struct saved_file *file = &state->saved_files.items[i];
        bool is_unchanged = file->stamp && file->stamp == file_stamp(file->path);
        for (size_t j = 0; is_unchanged && j < file->runs.count; j++)
            strmap_put(&saved, file->runs.items[j], i);
    }
    for (size_t i = 0; i < list.count; i++) {
        SCOPED_PTR char *name = name_of_run(list.items[i]);
        if (!state_is_saved(state, list.items[i]) && !strmap_get(&saved, name, NULL))
            VEC_PUSH(&unsaved.rankings, list.items[i]);
    }
    for (size_t i = 0; i < tables.count; i++) {
        SCOPED_PTR char *name = name_of_table(tables.items[i]);
        if (!range_tables_is_saved(state, tables.items[i]) && !strmap_get(&saved, name, NULL))
            VEC_PUSH(&unsaved.tables, tables.items[i]);
    }
    return unsaved;
}

struct label saving_count_tables(size_t count) {
    struct label words = {""};
    if (count)
        TEXT_FORMAT(words.text, " and %s", text_counted(count, "range table").text);
    return words;
}

static void write_rankings(struct state *state, const char *path, bool everything) {
    size_t listed, unfinished = 0;
    SCOPED_VEC(range_table_list) tables =
        everything ? range_tables_all(state) : range_tables_listed(state);
    SCOPED_VEC(ranking_list) list = list_rankings(state, &tables, &listed);
    bool has_others =
        !everything && (list.count > listed || tables.count < state->live.board.tables.count +
                                                                  state->opened.board.tables.count);
    list.count = everything ? list.count : listed;
    for (size_t i = 0; i < list.count; i++)
        unfinished += list.items[i]->summary.outcome == OUTCOME_OPEN;
    struct ranking *copies = relabel(state, &list);
    struct results_content content = {list, tables};
    struct error error;
    if (!list.count && !tables.count) {
        state_notify(state, STYLE_PLAIN, "There are no results to save yet.");
    } else if (!results_file_save(path, content, &error)) {
        state_notify(state, STYLE_BAD, "%s", error.text);
    } else {
        state_notify(
            state, STYLE_GOOD, "Saved %s%s%s to %s.%s", text_counted(list.count, "ranking").text,
            unfinished ? ", not all finished," : "", saving_count_tables(tables.count).text, path,
            has_others ? " :save-all adds the earlier ones." : "");
        note_saved(state, content, path);
    }
    free(copies);
}

static void write_results(struct state *state, const char *path) {
    write_rankings(state, path, false);
}

static void write_everything(struct state *state, const char *path) {
    write_rankings(state, path, true);
}

static void write_profile(struct state *state, const char *path) {
    struct error error;
    SCOPED(strings) kernels = own_kernels_paths(state);
    if (document_save(&state->document, path, &kernels, &error))
        state_notify(state, STYLE_GOOD, "Saved the profile to %s.", state->document.path);
    else
        state_notify(state, STYLE_BAD, "%s", error.text);
}

/* Calls `write_file`, after a question if the file exists. */
static void with_consent(struct state *state, const char *path, text_handler *write_file) {
    if (access(path, F_OK) != 0)
        write_file(state, path);
    else if (paths_check_plain(state, path))
        question_ask(state, xasprintf("%s exists. Replace it?", path), path, write_file);
}

void saving_results(struct state *state, const char *path) {
    with_consent(state, path, write_results);
}

void saving_all_results(struct state *state, const char *path) {
    with_consent(state, path, write_everything);
}

void saving_profile(struct state *state, const char *path) {
    const struct document *document = &state->document;
    uint64_t stamp = file_stamp(path);
    if (!stamp || !document->path || !file_is_same(path, document->path))
        with_consent(state, path, write_profile);
    else if (stamp == document->file_stamp)
        write_profile(state, path);
    else
        question_ask(state,
                     xasprintf("%s has been changed by another program. Overwrite those changes? "
                               "(:write FILE saves under another name.)",
                               path),
                     path, write_profile);
}

void saving_profile_in_place(struct state *state) {
    if (state->document.path)
        saving_profile(state, state->document.path);
    if (!state->document.path || state->notice_style == STYLE_BAD)
        prompt_open(state, PROMPT_SAVE_PROFILE);
}

char *saving_suggest(const struct state *state, bool profile) {
    size_t saves = state->saved_files.count;
    const char *last = saves ? state->saved_files.items[saves - 1].path : NULL;
    const char *path = state->document.path, *known = profile ? path : last;
    if (known && access(known, W_OK) == 0)
        return xstrdup(known);
    const char *base = path ? basename(path) : document_spec(&state->document)->operation->name;
    SCOPED_PTR char *stem = xstrndup(base, strcspn(base, "."));
    return file_unused_name(stem, "-", profile ? "profile" : "results");
}

static bool make_header(const struct state *state, const char *prefix, struct strbuf *text,
                        struct error *error) {
    const struct row *row = table_row(&state->table);
    if (!row)
        return error_set(error, "There is no row to export.");
    SCOPED(strings) kernels = own_kernels_paths(state);
    return export_row(state->table.ranking, row, &(struct export_options){prefix, &kernels}, text,
                      error);
}

void saving_offer_export(struct state *state) {
    SCOPED(strbuf) text = {0};
    struct error error;
    if (make_header(state, DEFAULT_PREFIX, &text, &error)) {
        /* Else the cursor would follow the first place while the user types. */
        table_move_to(&state->table, state->table.at);
        prompt_open(state, PROMPT_EXPORT);
    } else {
        state_notify(state, STYLE_BAD, "%s", error.text);
    }
}

static void write_header(struct state *state, const char *path) {
    const char *name = file_name_of(path);
    SCOPED_PTR char *stem = xstrndup(name, strcspn(name, "."));
    SCOPED(strbuf) text = {0};
    struct error error;
    const char *prefix = template_check_prefix(stem, &error) ? stem : DEFAULT_PREFIX;
    if (make_header(state, prefix, &text, &error) &&
        file_replace(path, text.data, text.length, &error))
        state_notify(state, STYLE_GOOD, "Exported to %s, with the prefix %s: %s", path, prefix,
                     table_row(&state->table)->candidate);
    else
        state_notify(state, STYLE_BAD, "%s", error.text);
}

void saving_export(struct state *state, const char *path) {
    with_consent(state, path, write_header);
}
