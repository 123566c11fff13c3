#include "ui/model/ranking_store.h"

#include "base/integer.h"
#include "results/results_file.h"
#include "ui/model/range_tables.h"

bool ranking_store_load(struct ranking_store *store, const struct strings *paths,
                        struct error *warning, struct error *error) {
    struct ranking_store loaded = {.paths = strings_copy(paths)};
    bool ok = true;
    *warning = (struct error){0};
    for (size_t i = 0; ok && i < paths->count; i++) {
        size_t torn = 0;
        ok = results_file_load(paths->items[i], &loaded.board, &torn, error);
        if (torn)
            error_set(warning, RESULTS_TORN_NOTICE, paths->items[i], torn);
    }
    if (ok && paths->count && !loaded.board.rankings.count && !loaded.board.tables.count)
        ok = error_set(error, "%s: holds no rankings yet", paths->items[0]);
    ranking_store_index(&loaded);
    ranking_store_free(ok ? store : &loaded);
    if (ok)
        *store = loaded;
    return ok;
}

void ranking_store_index(struct ranking_store *store) {
    for (size_t i = store->notes.count; i < store->board.rankings.count; i++) {
        const char *key = store->board.rankings.items[i]->key;
        struct ranking_store_note note = {SIZE_MAX};
        strmap_get(&store->by_key, key, &note.earlier);
        strmap_put(&store->by_key, key, i);
        VEC_PUSH(&store->notes, note);
    }
}

bool settings_equal(const struct settings *a, const struct settings *b) {
    if (a->cache != b->cache) /* the usual difference, and quick to see */
        return false;
    SCOPED(strbuf) left = {0}, right = {0};
    settings_add_flags(a, &left);
    settings_add_flags(b, &right);
    return strcmp(strbuf_text(&left), strbuf_text(&right)) == 0;
}

/* A lesser run under the same settings, such as a replay, shows only until the full ranking is up
 * to date. */
static bool suits_better(const struct ranking_store *store, const struct ranking *a,
                         const struct ranking *b, const struct settings *settings) {
    bool a_fits = settings_equal(&a->conditions->settings, settings);
    bool b_fits = settings_equal(&b->conditions->settings, settings);
    if (a_fits != b_fits)
        return a_fits;
    if (a->is_lesser == b->is_lesser)
        return a->revision > b->revision;
    bool lesser_shows = ranking_store_is_outdated(store, a->is_lesser ? b : a) &&
                        !ranking_store_is_outdated(store, a->is_lesser ? a : b);
    return a->is_lesser == lesser_shows;
}

const struct ranking *ranking_store_find(const struct ranking_store *store, const char *key,
                                         const struct settings *settings) {
    const struct ranking *best = NULL;
    size_t at = SIZE_MAX;
    for (strmap_get(&store->by_key, key, &at); at != SIZE_MAX;
         at = store->notes.items[at].earlier) {
        const struct ranking *ranking = store->board.rankings.items[at];
        if (!best || suits_better(store, ranking, best, settings))
            best = ranking;
    }
    return best;
}

void ranking_store_outdate(struct ranking_store *store) {
    for (size_t i = 0; i < store->notes.count; i++)
        store->notes.items[i].outdated = store->board.rankings.items[i]->conditions;
    store->outdated_conditions = store->board.conditions.count;
}

bool ranking_store_table_is_outdated(const struct ranking_store *store,
                                     const struct range_table *table) {
    bool found = false;
    for (size_t i = 0; !found && i < store->outdated_conditions; i++)
        found = store->board.conditions.items[i] == table->conditions;
    return found;
}

bool ranking_store_is_outdated(const struct ranking_store *store, const struct ranking *ranking) {
    return ranking->position < store->notes.count &&
           store->notes.items[ranking->position].outdated == ranking->conditions;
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
    board->current->losers = losers_copy(&ranking->losers);
    for (size_t i = 0; i < ranking->rows.count; i++)
        apply(board, (struct record){RECORD_ROW, .row = row_copy(ranking->rows.items[i])});
    apply(board, (struct record){RECORD_SUMMARY, .summary = summary_copy(&ranking->summary)});
    board_settle(board);
    return copy->conditions == conditions ? copy : board_find_lesser(board, copy);
}

static int by_revision(const void *left, const void *right) {
    const struct ranking *a = *(struct ranking *const *)left, *b = *(struct ranking *const *)right;
    return ORDER_OF(a->revision, b->revision);
}

/* Those that are out of date are the oldest. */
static void move_tables(struct ranking_store *from, struct ranking_store *to) {
    for (size_t i = 0; i < from->board.tables.count; i++) {
        struct range_table *table = from->board.tables.items[i];
        struct conditions *conditions = xmemdup(table->conditions, sizeof *conditions);
        apply(&to->board, (struct record){RECORD_CONDITIONS, .conditions = conditions});
        if (ranking_store_table_is_outdated(from, table))
            to->outdated_conditions = to->board.conditions.count;
        apply(&to->board, (struct record){RECORD_RANGES, .table = table});
    }
    from->board.tables.count = 0;
}

static bool is_wanted(const struct ranking *ranking, const struct strmap *wanted,
                      const struct board *board) {
    return strmap_get(wanted, ranking->key, NULL) || range_tables_hold(&board->tables, ranking);
}

void ranking_store_trim(struct ranking_store *store, const struct strmap *wanted, size_t spare) {
    size_t count = store->board.rankings.count, others = 0;
    if (!count)
        return;
    SCOPED_PTR struct ranking **by_age =
        xmemdup(store->board.rankings.items, count * sizeof *by_age);
    qsort(by_age, count, sizeof *by_age, by_revision);
    for (size_t i = 0; i < count; i++)
        others += !is_wanted(by_age[i], wanted, &store->board);
    struct ranking_store kept = {
        .board = {.keeps_lesser = store->board.keeps_lesser, .revision = store->board.revision}};
    move_tables(store, &kept);
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(by_age[i], wanted, &kept.board) && others-- > spare)
            continue;
        const struct ranking *copy = board_add_copy(&kept.board, by_age[i]);
        ranking_store_index(&kept);
        if (ranking_store_is_outdated(store, by_age[i]))
            kept.notes.items[copy->position].outdated = copy->conditions;
    }
    ranking_store_free(store);
    *store = kept;
}

void ranking_store_free(struct ranking_store *store) {
    board_free(&store->board);
    strings_free(&store->paths);
    strmap_free(&store->by_key);
    VEC_FREE(&store->notes);
}
