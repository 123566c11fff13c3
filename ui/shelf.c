#include "ui/shelf.h"

#include "results/journal.h"

bool shelf_load(struct shelf *shelf, const struct strings *paths, bool *torn, struct error *error) {
    struct shelf loaded = {.paths = strings_copy(paths)};
    bool ok = true;
    *torn = false;
    for (size_t i = 0; ok && i < paths->count; i++) {
        bool this_torn = false;
        ok = journal_load(paths->items[i], &loaded.board, &this_torn, error);
        *torn |= this_torn;
    }
    if (ok && paths->count && !loaded.board.rankings.count)
        ok = error_set(error, "%s: holds no rankings yet", paths->items[0]);
    shelf_index(&loaded);
    shelf_free(ok ? shelf : &loaded);
    if (ok)
        *shelf = loaded;
    return ok;
}

void shelf_index(struct shelf *shelf) {
    for (size_t i = shelf->notes.count; i < shelf->board.rankings.count; i++) {
        const char *key = shelf->board.rankings.items[i]->key;
        struct shelf_note note = {SIZE_MAX};
        strmap_get(&shelf->by_key, key, &note.earlier);
        strmap_put(&shelf->by_key, key, i);
        VEC_PUSH(&shelf->notes, note);
    }
}

bool settings_equal(const struct settings *a, const struct settings *b) {
    if (a->cache != b->cache) /* the usual difference, and quick to see */
        return false;
    struct strbuf left = {0}, right = {0};
    settings_add_flags(a, &left);
    settings_add_flags(b, &right);
    bool equal = strcmp(strbuf_text(&left), strbuf_text(&right)) == 0;
    strbuf_free(&left);
    strbuf_free(&right);
    return equal;
}

static bool suits_better(const struct ranking *a, const struct ranking *b,
                         const struct settings *settings) {
    bool a_fits = settings_equal(&a->conditions->settings, settings);
    bool b_fits = settings_equal(&b->conditions->settings, settings);
    return a_fits != b_fits ? a_fits : a->revision > b->revision;
}

const struct ranking *shelf_find(const struct shelf *shelf, const char *key,
                                 const struct settings *settings) {
    const struct ranking *best = NULL;
    size_t at = SIZE_MAX;
    for (strmap_get(&shelf->by_key, key, &at); at != SIZE_MAX;
         at = shelf->notes.items[at].earlier) {
        const struct ranking *ranking = shelf->board.rankings.items[at];
        if (!best || suits_better(ranking, best, settings))
            best = ranking;
    }
    return best;
}

void shelf_outdate(struct shelf *shelf) {
    for (size_t i = 0; i < shelf->notes.count; i++)
        shelf->notes.items[i].outdated = shelf->board.rankings.items[i]->conditions;
}

bool shelf_is_outdated(const struct shelf *shelf, const struct ranking *ranking) {
    return ranking->position < shelf->notes.count &&
           shelf->notes.items[ranking->position].outdated == ranking->conditions;
}

bool row_is_from(const struct row *row, const char *provider) {
    return text_starts_with(row->candidate, provider) && row->candidate[strlen(provider)] == ':';
}

static void apply(struct board *board, struct record record) {
    struct error ignored; /* the records come in their proper order */
    board_apply(board, &record, &ignored);
}

const struct ranking *board_add_copy(struct board *board, const struct ranking *ranking) {
    struct conditions *conditions = xmemdup(ranking->conditions, sizeof *conditions);
    struct problem *problem = xmemdup(&ranking->problem, sizeof *problem);
    apply(board, (struct record){RECORD_CONDITIONS, .conditions = conditions});
    apply(board, (struct record){RECORD_PROBLEM, .problem = problem});
    const struct ranking *copy = board->current;
    board->current->remainder = remainder_copy(&ranking->remainder);
    for (size_t i = 0; i < ranking->rows.count; i++)
        apply(board, (struct record){RECORD_ROW, .row = row_copy(ranking->rows.items[i])});
    apply(board, (struct record){RECORD_SUMMARY, .summary = summary_copy(&ranking->summary)});
    board_settle(board);
    return copy;
}

static int by_revision(const void *left, const void *right) {
    const struct ranking *a = *(struct ranking *const *)left, *b = *(struct ranking *const *)right;
    return (a->revision > b->revision) - (a->revision < b->revision);
}

void shelf_trim(struct shelf *shelf, const struct strmap *wanted, size_t spare) {
    size_t count = shelf->board.rankings.count, others = 0;
    if (!count)
        return;
    struct ranking **by_age = xmemdup(shelf->board.rankings.items, count * sizeof *by_age);
    qsort(by_age, count, sizeof *by_age, by_revision);
    for (size_t i = 0; i < count; i++)
        others += !strmap_get(wanted, by_age[i]->key, NULL);
    struct shelf kept = {.board.revision = shelf->board.revision};
    for (size_t i = 0; i < count; i++) {
        if (!strmap_get(wanted, by_age[i]->key, NULL) && others-- > spare)
            continue;
        const struct ranking *copy = board_add_copy(&kept.board, by_age[i]);
        shelf_index(&kept);
        if (shelf_is_outdated(shelf, by_age[i]))
            kept.notes.items[copy->position].outdated = copy->conditions;
    }
    free(by_age);
    shelf_free(shelf);
    *shelf = kept;
}

void shelf_free(struct shelf *shelf) {
    board_free(&shelf->board);
    strings_free(&shelf->paths);
    strmap_free(&shelf->by_key);
    VEC_FREE(&shelf->notes);
}
