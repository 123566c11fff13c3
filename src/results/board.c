#include "results/board.h"

#include "results/standings.h"

/* Forgets all rows, and frees those from the arrival `first_owned` on. */
static void clear_rows(struct ranking *ranking, size_t first_owned) {
    for (size_t i = first_owned; i < ranking->arrivals.count; i++) {
        row_free(ranking->arrivals.items[i]);
        free(ranking->arrivals.items[i]);
    }
    VEC_FREE(&ranking->arrivals);
    VEC_FREE(&ranking->rows);
    strmap_free(&ranking->positions);
}

static void ranking_clear(struct ranking *ranking) {
    clear_rows(ranking, 0);
    remainder_free(&ranking->remainder);
    summary_free(&ranking->summary);
    free(ranking->launching);
    free(ranking->key);
}

static void touch(struct board *board, struct ranking *ranking) {
    ranking->revision = ++board->revision;
    if (!ranking->unsettled)
        VEC_PUSH(&board->unsettled, ranking);
    ranking->unsettled = true;
}

static void drop_displaced(struct board *board) {
    if (board->displaced)
        ranking_clear(board->displaced);
    free(board->displaced);
    board->displaced = NULL;
}

static void enrol(struct ranking *ranking, struct row *row) {
    strmap_put(&ranking->positions, row->candidate, ranking->arrivals.count);
    VEC_PUSH(&ranking->arrivals, row);
    VEC_PUSH(&ranking->rows, row);
}

static void put_row(struct ranking *ranking, struct row row) {
    struct row *slot = ranking_find(ranking, row.candidate);
    if (slot) {
        row_free(slot);
        *slot = row;
    } else {
        enrol(ranking, xmemdup(&row, sizeof row));
    }
}

/* Adds the rows of a remainder. Those that the ranking has are newer, or the same. */
static bool add_remainder(struct ranking *ranking, const struct remainder *remainder,
                          struct error *error) {
    struct records records = {0};
    bool ok = remainder_read(remainder, &records, error);
    for (size_t i = records.count; ok && i-- > 0;) {
        struct row *row = &records.items[i].row;
        if (ranking_find(ranking, row->candidate))
            continue;
        enrol(ranking, xmemdup(row, sizeof *row));
        *row = (struct row){0};
    }
    records_free(&records);
    return ok;
}

/* The new row may replace one of the remainder, whose counts would then be wrong. */
static void put_row_among_all(struct ranking *ranking, struct row row) {
    struct error reported_when_shown;
    if (ranking->remainder.file &&
        add_remainder(ranking, &ranking->remainder, &reported_when_shown))
        remainder_free(&ranking->remainder);
    put_row(ranking, row);
}

void board_interrupt(struct board *board) {
    struct ranking *ranking = board->current, *old = board->displaced;
    board->current = board->displaced = NULL;
    if (!ranking || !old)
        return;
    /* A crash is the one thing learnt from the unfinished run that must not be forgotten. */
    for (size_t i = 0; i < ranking->arrivals.count; i++)
        if (ranking->arrivals.items[i]->status == STATUS_CRASHED)
            put_row_among_all(old, row_copy(ranking->arrivals.items[i]));
    old->unsettled = ranking->unsettled;
    ranking_clear(ranking);
    *ranking = *old;
    free(old);
    touch(board, ranking);
}

static char *identity_of(const char *key, const struct device_info *device, int cache) {
    return xasprintf("%s\n%s\n%s\n%d", key, device->name, device->timer, cache);
}

static void begin_ranking(struct board *board, const struct problem *problem) {
    board_interrupt(board);
    const struct conditions *conditions = board->conditions.items[board->conditions.count - 1];
    char *key = problem_text(problem, PROBLEM_CANONICAL);
    char *identity = identity_of(key, &conditions->device, conditions->settings.cache);
    size_t position = board->rankings.count;
    if (!strmap_get(&board->by_identity, identity, &position)) {
        struct ranking *fresh = xcalloc(1, sizeof *fresh);
        VEC_PUSH(&board->rankings, fresh);
        strmap_put(&board->by_identity, identity, position);
    }
    free(identity);
    strmap_put(&board->by_problem, key, position);

    struct ranking *ranking = board->current = board->rankings.items[position];
    if (ranking->summary.outcome == OUTCOME_FINISHED)
        board->displaced = xmemdup(ranking, sizeof *ranking);
    else
        ranking_clear(ranking);
    *ranking = (struct ranking){*problem,
                                key,
                                conditions,
                                .summary = summary_new(),
                                .position = position,
                                .unsettled = ranking->unsettled};
    touch(board, ranking);
}

static void add_to_current(struct board *board, struct record *record) {
    struct ranking *ranking = board->current;
    free(ranking->launching);
    ranking->launching = NULL;
    touch(board, ranking);
    if (record->kind == RECORD_LAUNCH) {
        ranking->launching = record->candidate;
    } else if (record->kind == RECORD_ROW) {
        put_row(ranking, record->row);
    } else {
        ranking->summary = record->summary;
        /* A run that could not start is no reason to lose one that finished. */
        if (ranking->summary.outcome == OUTCOME_FINISHED)
            drop_displaced(board);
        board_interrupt(board);
    }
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
    char *key = problem_text(problem, PROBLEM_CANONICAL);
    size_t position;
    bool found = strmap_get(&board->by_problem, key, &position);
    free(key);
    return found ? board->rankings.items[position] : NULL;
}

struct ranking *board_find_on(const struct board *board, const char *key,
                              const struct device_info *device, int cache) {
    char *identity = identity_of(key, device, cache);
    size_t position;
    bool found = strmap_get(&board->by_identity, identity, &position);
    free(identity);
    return found ? board->rankings.items[position] : NULL;
}

void board_free(struct board *board) {
    drop_displaced(board);
    for (size_t i = 0; i < board->rankings.count; i++) {
        ranking_clear(board->rankings.items[i]);
        free(board->rankings.items[i]);
    }
    for (size_t i = 0; i < board->conditions.count; i++)
        free(board->conditions.items[i]);
    VEC_FREE(&board->rankings);
    VEC_FREE(&board->conditions);
    VEC_FREE(&board->unsettled);
    strmap_free(&board->by_identity);
    strmap_free(&board->by_problem);
    *board = (struct board){0};
}

struct row *ranking_find(const struct ranking *ranking, const char *candidate) {
    size_t position;
    return strmap_get(&ranking->positions, candidate, &position) ? ranking->arrivals.items[position]
                                                                 : NULL;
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
    if (!ranking->remainder.file)
        return ranking;
    *whole = (struct whole){{ranking->problem, ranking->key, ranking->conditions,
                             .summary = ranking->summary, .revision = ranking->revision,
                             .position = ranking->position},
                            ranking->rows.count};
    for (size_t i = 0; i < ranking->rows.count; i++)
        enrol(&whole->ranking, ranking->rows.items[i]);
    if (!add_remainder(&whole->ranking, &ranking->remainder, error)) {
        whole_free(whole);
        return NULL;
    }
    standings_assign(&whole->ranking);
    return &whole->ranking;
}

void whole_free(struct whole *whole) {
    clear_rows(&whole->ranking, whole->borrowed);
    *whole = (struct whole){0};
}

void ranking_shed(struct ranking *ranking, struct row_file *file) {
    size_t count = ranking->rows.count;
    if (ranking->remainder.file || count <= REMAINDER_KEPT_LEADERS)
        return;
    struct remainder remainder = {0};
    struct row **rows = xmemdup(ranking->arrivals.items, count * sizeof *rows);
    size_t kept = remainder_choose(rows, count, &remainder);
    if (kept < count && remainder_write(&remainder, file, rows + kept, count - kept)) {
        memcpy(ranking->arrivals.items, rows, count * sizeof *rows);
        clear_rows(ranking, kept);
        for (size_t i = 0; i < kept; i++)
            enrol(ranking, rows[i]);
        ranking->remainder = remainder;
        standings_assign(ranking);
    }
    free(rows);
}
