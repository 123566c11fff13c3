#include "results/standings.h"

#include "base/integer.h"

int standings_order(const struct row *a, const struct row *b) {
    if (a->status != b->status)
        return ORDER_OF(a->status, b->status);
    if (row_is_timed(a) != row_is_timed(b))
        return row_is_timed(a) ? -1 : 1;
    if (row_is_timed(a) && a->time_us != b->time_us)
        return ORDER_OF(a->time_us, b->time_us);
    return strcmp(a->candidate, b->candidate);
}

static bool precedes(const struct row *a, const struct row *b) {
    return standings_order(a, b) < 0;
}

static int by_status_then_time(const void *left, const void *right) {
    return standings_order(*(struct row *const *)left, *(struct row *const *)right);
}

/* Between two calls few rows arrive or change. Those out of order are taken out, each with the
 * neighbour that it clashes with, sorted and merged back. */
void standings_sort(struct row_list *list) {
    SCOPED_VEC(row_list) strays = {0};
    struct row **rows = list->items;
    size_t count = list->count, sorted = 0;
    for (size_t i = 0; i < count; i++) {
        if (sorted && precedes(rows[i], rows[sorted - 1])) {
            sorted--;
            VEC_PUSH(&strays, rows[sorted]);
            VEC_PUSH(&strays, rows[i]);
        } else {
            rows[sorted++] = rows[i];
        }
    }
    VEC_SORT(&strays, by_status_then_time);
    while (strays.count) {
        bool stray_is_last = !sorted || precedes(rows[sorted - 1], strays.items[strays.count - 1]);
        rows[--count] = stray_is_last ? strays.items[--strays.count] : rows[--sorted];
    }
}

/* Among rows that tie, noise must not choose: the default wins, then the one that asks least. */
static int by_preference(const void *left, const void *right) {
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    if (a->baseline != b->baseline)
        return a->baseline ? -1 : 1;
    if (a->baseline) /* the one that speed-ups are measured against */
        return standings_order(a, b);
    if (a->traits != b->traits)
        return ORDER_OF(a->traits, b->traits);
    if (a->launches.count != b->launches.count)
        return ORDER_OF(a->launches.count, b->launches.count);
    if (a->workspace_bytes != b->workspace_bytes)
        return ORDER_OF(a->workspace_bytes, b->workspace_bytes);
    return strcmp(a->candidate, b->candidate);
}

/* Moves the fastest row, and those that tie with it, to the front. Once there has been a last
 * race only the finalists count: a time from the search was picked for being low. */
static size_t gather_leaders(struct row **rows, size_t ranked) {
    bool raced = false;
    for (size_t i = 0; i < ranked; i++)
        raced |= rows[i]->finalist;
    size_t leaders = 0;
    for (size_t i = 0; i < ranked; i++) {
        struct row *row = rows[i];
        if (raced && !row->finalist)
            continue;
        if (leaders && (!raced || !rows_tie(rows[0], row)))
            break;
        memmove(rows + leaders + 1, rows + leaders, (i - leaders) * sizeof *rows);
        rows[leaders++] = row;
    }
    return leaders;
}

void standings_assign(struct ranking *ranking) {
    struct row **rows = ranking->rows.items;
    size_t count = ranking->rows.count, ranked = 0;
    if (!count)
        return;
    standings_sort(&ranking->rows);
    while (ranked < count && row_is_rankable(rows[ranked]))
        ranked++;
    size_t leaders = gather_leaders(rows, ranked);
    qsort(rows, leaders, sizeof *rows, by_preference);

    const struct row *baseline = ranking_baseline(ranking);
    for (size_t i = 0; i < count; i++) {
        int64_t packed = ranking->losers.bytes && i >= leaders ? rows[i]->losers_ahead : 0;
        rows[i]->rank = i < ranked ? (int64_t)i + 1 + packed : 0;
        rows[i]->tied = i < leaders && leaders > 1;
        rows[i]->speedup =
            baseline && row_is_timed(rows[i]) ? baseline->time_us / rows[i]->time_us : (double)NAN;
    }
}
