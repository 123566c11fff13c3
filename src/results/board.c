#include "results/board.h"

#include "results/precedence.h"
#include "results/standings.h"

void ranking_clear_rows(struct ranking *ranking) {
    row_list_free(&ranking->rows);
    strmap_free(&ranking->by_candidate);
    losers_free(&ranking->losers);
}

static void run_clear(struct ranking *run) {
    ranking_clear_rows(run);
    summary_free(&run->summary);
    free(run->key);
}

static void ranking_free(struct ranking *ranking) {
    if (!ranking)
        return;
    for (size_t i = 0; i < ranking->history.count; i++)
        ranking_free(ranking->history.items[i]);
    VEC_FREE(&ranking->history);
    run_clear(ranking);
    free(ranking);
}

static void touch(struct board *board, struct ranking *ranking) {
    ranking->revision = ++board->revision;
    if (!ranking->unsettled)
        VEC_PUSH(&board->unsettled, ranking);
    ranking->unsettled = true;
}

static void enrol(struct ranking *ranking, struct row *row) {
    strmap_link(&ranking->by_candidate, row->candidate, row);
    VEC_PUSH(&ranking->rows, row);
}

void ranking_put(struct ranking *ranking, struct row row) {
    struct row *slot = ranking_find(ranking, row.candidate);
    if (slot) {
        row_free(slot);
        *slot = row;
    } else {
        enrol(ranking, xmemdup(&row, sizeof row));
    }
}

/* Gives the ranking the rows and samples that are packed in `losers`. */
static bool add_losers(struct ranking *ranking, const struct losers *losers, struct error *error) {
    SCOPED(records) records = {0};
    bool ok = losers_unpack(losers, &records, error);
    for (size_t i = 0; ok && i < records.count; i++) {
        struct row *row = &records.items[i].row, *known = ranking_find(ranking, row->candidate);
        if (!known) {
            ranking_put(ranking, *row);
            *row = (struct row){0};
        } else if (!known->samples.count) {
            known->samples = row->samples;
            row->samples = (struct samples){0};
        }
    }
    return ok;
}

static char *identity_of(const char *key, const struct device_info *device, int cache,
                         bool lesser) {
    return xasprintf("%s\n%s\n%s\n%d %d", key, device->name, device->timer, cache, lesser);
}

static struct ranking *find_by_identity(const struct board *board, const char *key,
                                        const struct device_info *device, int cache, bool lesser) {
    SCOPED_PTR char *identity = identity_of(key, device, cache, lesser);
    return strmap_find(&board->by_identity, identity);
}

/* The board's ranking with the identity of `run`. One that has to be added is empty. */
static struct ranking *place_of(struct board *board, const struct ranking *run) {
    SCOPED_PTR char *identity = identity_of(run->key, &run->conditions->device,
                                            run->conditions->settings.cache, run->is_lesser);
    struct ranking *place = strmap_find(&board->by_identity, identity);
    if (!place) {
        place = xmemdup(&(struct ranking){.position = board->rankings.count}, sizeof *place);
        VEC_PUSH(&board->rankings, place);
        strmap_link(&board->by_identity, identity, place);
    }
    return place;
}

/* Gives a ranking of the board other contents, and returns the old ones. */
static struct ranking exchange(struct board *board, struct ranking *place, struct ranking run) {
    struct ranking old = *place;
    run.position = old.position;
    run.unsettled = old.unsettled;
    *place = run;
    touch(board, place);
    return old;
}

static void take_corrections(struct ranking *earlier, const struct ranking *later) {
    struct error reported_when_shown;
    bool was_packed = earlier->losers.bytes != NULL;
    for (size_t i = 0; i < later->rows.count; i++) {
        const struct row *row = later->rows.items[i];
        if (!row_is_alarming(row))
            continue;
        /* News may replace a loser, or make room for one among the leading rows. */
        const struct row *known = ranking_find(earlier, row->candidate);
        if (earlier->losers.bytes && !(known && row_is_alarming(known)) &&
            add_losers(earlier, &earlier->losers, &reported_when_shown))
            losers_free(&earlier->losers);
        if (precedence_corrects(earlier, later, row))
            ranking_put(earlier, row_copy(row));
    }
    if (was_packed)
        ranking_pack(earlier);
}

static bool holds_against_later(const struct ranking_list *runs, size_t at) {
    for (size_t i = at + 1; i < runs->count; i++)
        if (!precedence_holds(runs->items[at], runs->items[i]))
            return false;
    return true;
}

/* The oldest run that holds against all later ones, also once they have corrected it. */
static size_t find_standing(const struct ranking_list *runs) {
    for (size_t at = 0; at + 1 < runs->count; at++) {
        if (!holds_against_later(runs, at))
            continue;
        for (size_t i = at + 1; i < runs->count; i++)
            take_corrections(runs->items[at], runs->items[i]);
        if (holds_against_later(runs, at))
            return at;
    }
    return runs->count - 1;
}

/* The ranking's history with itself and the run that arrived, all of which the list takes over. */
static struct ranking_list list_runs(struct ranking *ranking, struct ranking *arrived) {
    struct ranking_list runs = ranking->history;
    ranking->history = (struct ranking_list){0};
    if (!runs.count)
        VEC_PUSH(&runs, NULL);
    for (size_t i = 0; i < runs.count; i++)
        runs.items[i] = runs.items[i] ? runs.items[i] : ranking;
    VEC_PUSH(&runs, arrived);
    for (size_t at = runs.count - 1; at && precedence_is_older(arrived, runs.items[at - 1]); at--) {
        runs.items[at] = runs.items[at - 1];
        runs.items[at - 1] = arrived;
    }
    return runs;
}

/* Leaves what can still replace or correct an older run, and no key. A run that is to be listed as
 * a lesser one moves there, and leaves only its corrections. */
static void retire(struct board *board, struct ranking *run, bool is_lesser) {
    struct ranking whole = *run;
    *run = (struct ranking){.conditions = whole.conditions,
                            .summary = is_lesser ? summary_new() : summary_copy(&whole.summary),
                            .file_number = whole.file_number};
    for (size_t i = 0; i < whole.rows.count; i++) {
        const struct row *row = whole.rows.items[i];
        if (row_is_alarming(row))
            ranking_put(run, row_copy(row));
    }
    if (is_lesser) {
        whole.is_lesser = true;
        whole = exchange(board, place_of(board, &whole), whole);
    }
    run_clear(&whole);
}

void board_interrupt(struct board *board) {
    struct ranking *place = board->current, *old = board->displaced;
    board->current = board->displaced = NULL;
    if (!old)
        return;
    struct ranking *arrived = xmemdup(place, sizeof *place);
    struct ranking_list runs = list_runs(old, arrived);
    size_t standing = find_standing(&runs);
    exchange(board, place, *runs.items[standing]);
    for (size_t i = 0; i < runs.count; i++) {
        struct ranking *run = runs.items[i];
        bool may_yet_stand = i > standing && run->summary.outcome == OUTCOME_FINISHED;
        bool is_lesser = may_yet_stand && board->keeps_lesser && run == arrived;
        if (i != standing && run->key && (!may_yet_stand || is_lesser))
            retire(board, run, is_lesser);
    }
    free(runs.items[standing]);
    runs.items[standing] = NULL;
    place->history = runs;
}

static void begin_ranking(struct board *board, const struct problem *problem) {
    board_interrupt(board);
    struct ranking run = {*problem, problem_text(problem, PROBLEM_CANONICAL),
                          board->conditions.items[board->conditions.count - 1],
                          .summary = summary_new(), .file_number = board->file_number};
    board->current = place_of(board, &run);
    const struct ranking *latest = strmap_find(&board->by_problem, run.key);
    if (!latest || !precedence_is_older(&run, latest))
        strmap_link(&board->by_problem, run.key, board->current);
    struct ranking old = exchange(board, board->current, run);
    board->displaced = old.key ? xmemdup(&old, sizeof old) : NULL;
}

static void add_to_current(struct board *board, struct record *record) {
    struct ranking *ranking = board->current;
    touch(board, ranking);
    if (record->kind == RECORD_LAUNCH) {
        record_free(record); /* it is for those who read the file */
    } else if (record->kind == RECORD_ROW) {
        ranking_put(ranking, record->row);
    } else if (record->kind == RECORD_LOSERS) {
        losers_free(&ranking->losers);
        ranking->losers = record->losers;
    } else {
        ranking->summary = record->summary;
        board_interrupt(board);
    }
}

static bool supersedes(const struct range_table *later, const struct range_table *earlier) {
    return conditions_match(later->conditions, earlier->conditions) &&
           span_covers(&later->span, &earlier->span);
}

static void drop_table(struct board *board, size_t at) {
    range_table_free(board->tables.items[at]);
    free(board->tables.items[at]);
    VEC_REMOVE(&board->tables, at);
}

static void add_table(struct board *board, struct range_table *table) {
    board_interrupt(board);
    table->conditions = board->conditions.items[board->conditions.count - 1];
    for (size_t i = board->tables.count; i-- > 0;)
        if (supersedes(table, board->tables.items[i]))
            drop_table(board, i);
    VEC_PUSH(&board->tables, table);
    board->revision++;
}

bool board_apply(struct board *board, struct record *record, struct error *error) {
    bool ok = true;
    if (record->kind == RECORD_CONDITIONS) {
        board_interrupt(board);
        VEC_PUSH(&board->conditions, record->conditions);
    } else if (record->kind == RECORD_PROBLEM) {
        ok = board->conditions.count || error_set(error, "a problem comes before any conditions");
        if (ok)
            begin_ranking(board, record->problem);
        record_free(record);
    } else if (record->kind == RECORD_RANGES) {
        ok = board->conditions.count || error_set(error, "a table comes before any conditions");
        if (ok)
            add_table(board, record->table);
        else
            record_free(record);
    } else if (board->current) {
        add_to_current(board, record);
    } else {
        ok = error_set(error, "the record belongs to no problem");
        record_free(record);
    }
    *record = (struct record){.kind = RECORD_LAUNCH};
    return ok;
}

void board_settle(struct board *board) {
    for (size_t i = 0; i < board->unsettled.count; i++) {
        standings_assign(board->unsettled.items[i]);
        board->unsettled.items[i]->unsettled = false;
    }
    board->unsettled.count = 0;
}

struct ranking *board_find(const struct board *board, const struct problem *problem) {
    SCOPED_PTR char *key = problem_text(problem, PROBLEM_CANONICAL);
    return strmap_find(&board->by_problem, key);
}

struct ranking *board_find_on(const struct board *board, const char *key,
                              const struct device_info *device, int cache) {
    return find_by_identity(board, key, device, cache, false);
}

struct ranking *board_find_lesser(const struct board *board, const struct ranking *ranking) {
    return find_by_identity(board, ranking->key, &ranking->conditions->device,
                            ranking->conditions->settings.cache, true);
}

void board_free(struct board *board) {
    ranking_free(board->displaced);
    for (size_t i = 0; i < board->rankings.count; i++)
        ranking_free(board->rankings.items[i]);
    for (size_t i = 0; i < board->conditions.count; i++)
        free(board->conditions.items[i]);
    while (board->tables.count)
        drop_table(board, board->tables.count - 1);
    VEC_FREE(&board->tables);
    VEC_FREE(&board->rankings);
    VEC_FREE(&board->conditions);
    VEC_FREE(&board->unsettled);
    strmap_free(&board->by_identity);
    strmap_free(&board->by_problem);
    *board = (struct board){0};
}

bool range_table_holds(const struct range_table *table, const struct ranking *ranking) {
    return conditions_match(table->conditions, ranking->conditions) &&
           span_holds(&table->span, &ranking->problem);
}

struct row *ranking_find(const struct ranking *ranking, const char *candidate) {
    return strmap_find(&ranking->by_candidate, candidate);
}

const struct row *ranking_winner(const struct ranking *ranking) {
    return ranking->rows.count && ranking->rows.items[0]->rank == 1 ? ranking->rows.items[0] : NULL;
}

const struct row *ranking_baseline(const struct ranking *ranking) {
    const struct row *fastest = NULL;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (row->baseline && row_is_timed(row) && (!fastest || row->time_us < fastest->time_us))
            fastest = row;
    }
    return fastest;
}

const struct ranking *ranking_whole(const struct ranking *ranking, struct whole *whole,
                                    struct error *error) {
    whole_free(whole);
    if (!ranking->losers.bytes)
        return ranking;
    whole->ranking = (struct ranking){ranking->problem,
                                      ranking->key,
                                      ranking->conditions,
                                      .summary = ranking->summary,
                                      .revision = ranking->revision,
                                      .position = ranking->position};
    for (size_t i = 0; i < ranking->rows.count; i++)
        ranking_put(&whole->ranking, row_copy(ranking->rows.items[i]));
    if (!add_losers(&whole->ranking, &ranking->losers, error)) {
        whole_free(whole);
        return NULL;
    }
    standings_assign(&whole->ranking);
    return &whole->ranking;
}

void whole_free(struct whole *whole) {
    ranking_clear_rows(&whole->ranking);
    *whole = (struct whole){0};
}

void ranking_pack(struct ranking *ranking) {
    if (ranking->losers.bytes)
        return;
    SCOPED_VEC(row_list) rows = ranking->rows;
    ranking->rows = (struct row_list){0};
    ranking_clear_rows(ranking);
    ranking->losers = losers_pack(&rows);
    for (size_t i = 0; i < rows.count; i++)
        enrol(ranking, rows.items[i]);
    standings_assign(ranking);
}
