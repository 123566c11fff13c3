#include "ui/model/dispatching.h"

#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "dispatch/pin.h"
#include "dispatch/wanted.h"
#include "ui/input/navigation.h"
#include "ui/jobs/jobs.h"
#include "ui/model/cursor.h"

enum { MOST_POINTS = 2048 }; /* the table is built anew whenever a point finishes */
#define MOST_TOLERANCE_PERCENT 1e4

static const double tolerances_percent[] = {0, 1, 2, 3, 5, 10, 20, 50};

/* While a saved problem is run again, its saved ranking stands in. */
static const struct ranking *finished_at(const struct state *state, size_t column) {
    const struct entry *entry = state_plotted(state, column);
    const struct ranking *ranking = entry ? entry->standing.ranking : NULL;
    if (ranking && ranking->summary.outcome != OUTCOME_FINISHED)
        ranking = ranking_store_find(&state->opened, ranking->key, &state->document.settings);
    return ranking && ranking->summary.outcome == OUTCOME_FINISHED ? ranking : NULL;
}

static bool has_key(const struct state *state) {
    const struct series *series = &state->series;
    return series->columns && !state->ranges.is_open &&
           keys_named(&document_entry(&state->document)->problem,
                      dimension_name(series->across).text)
               .count;
}

static uint64_t digest_of(const struct state *state, size_t width) {
    const struct series *series = &state->series;
    uint64_t digest = hash_text(state->epoch, width ? dimension_name(series->across).text : "");
    for (size_t i = 0; i < width; i++) {
        const struct ranking *ranking = finished_at(state, i);
        digest = (digest * 31 + (uintptr_t)ranking) * 1000003 + (ranking ? ranking->revision : 0);
    }
    return digest;
}

static void solve(struct dispatching *dispatching) {
    dispatching->trouble = (struct error){0};
    dispatch_table_solve(&dispatching->table, &dispatching->options, &dispatching->trouble);
}

void dispatching_sync(struct state *state) {
    struct dispatching *dispatching = &state->dispatching;
    state_refresh_standings(state);
    series_sync(&state->series, &state->document);
    size_t width =
        has_key(state) && state->series.columns <= MOST_POINTS ? state->series.columns : 0;
    uint64_t digest = digest_of(state, width);
    if (digest == dispatching->digest)
        return;
    dispatching->digest = digest;
    dispatching->columns.count = 0;
    dispatch_table_free(&dispatching->table);
    dispatching->table.keys = (struct keys){{state->series.across}, width > 0};
    for (size_t i = 0; i < width; i++) {
        const struct ranking *ranking = finished_at(state, i);
        if (ranking && dispatch_table_add(&dispatching->table, ranking, &dispatching->options))
            VEC_PUSH(&dispatching->columns, i);
    }
    solve(dispatching);
}

static struct tuple cursor_key(const struct state *state) {
    return keys_tuple(&state->dispatching.table.keys, &document_entry(&state->document)->problem);
}

size_t dispatching_current(const struct state *state) {
    const struct dispatch_table *table = &state->dispatching.table;
    struct tuple key = cursor_key(state);
    return (size_t)(dispatch_look_up(table, &key) - table->entries.items);
}

void dispatching_free(struct dispatching *dispatching) {
    strings_free(&dispatching->options.pins);
    dispatch_table_free(&dispatching->table);
    VEC_FREE(&dispatching->columns);
}

static bool require_table(struct state *state) {
    dispatching_sync(state);
    if (state->dispatching.table.points.count)
        return true;
    if (state->ranges.is_open)
        state_notify(state, STYLE_PLAIN,
                     "A range table stands as it was measured. To merge or pin, :set ranges no.");
    else if (!has_key(state))
        state_notify(state, STYLE_PLAIN, "A dispatch table needs a sweep of a size, as n=1..64.");
    else if (state->series.columns > MOST_POINTS)
        state_notify(state, STYLE_PLAIN, "Past %d points, save and use kernrank dispatch.",
                     MOST_POINTS);
    else
        state_notify(state, STYLE_PLAIN, "No point has a verified winner yet.");
    return false;
}

static void change_tolerance(struct state *state, double percent) {
    state->dispatching.options.tolerance_percent = percent;
    if (require_table(state))
        solve(&state->dispatching);
}

void dispatching_step_tolerance(struct state *state, int direction) {
    double now = state->dispatching.options.tolerance_percent, next = now;
    for (size_t i = 0; i < COUNT_OF(tolerances_percent); i++) {
        double step = tolerances_percent[i];
        if (direction < 0 ? step < now : step > now && next == now)
            next = step;
    }
    change_tolerance(state, next);
}

void dispatching_set_tolerance(struct state *state, const char *percent) {
    SCOPED_PTR char *number = xstrndup(percent, strlen(percent) - (strchr(percent, '%') != NULL));
    double value;
    if (text_to_real(number, &value) && value >= 0 && value <= MOST_TOLERANCE_PERCENT) {
        change_tolerance(state, value + 0.0);
        state_show(state, VIEW_PLOT);
    } else {
        state_notify(state, STYLE_BAD, "tolerance: \"%.40s\" is not a percentage from 0 to %g",
                     percent, MOST_TOLERANCE_PERCENT);
    }
}

void dispatching_move(struct state *state, int direction) {
    const struct dispatching *dispatching = &state->dispatching;
    const struct dispatch_table *table = &dispatching->table;
    if (!require_table(state))
        return;
    size_t to = cursor_moved(dispatching_current(state), direction, table->entries.count);
    size_t column =
        dispatching->columns.items[table->entries.items[to].points - table->points.items];
    navigate_to_item(state,
                     state->series.cells[state->series.row * state->series.columns + column]);
}

void dispatching_expand(struct state *state) {
    state->dispatching.expanded = require_table(state) && !state->dispatching.expanded;
    state->form.focused &= !state->dispatching.expanded;
}

void dispatching_mark(struct state *state) {
    if (!require_table(state))
        return;
    int64_t key = cursor_key(state).at[0];
    state->dispatching.mark = state->dispatching.mark == key ? 0 : key;
    if (state->dispatching.mark)
        state_notify(state, STYLE_PLAIN, "Move to the other end of the range; P pins it.");
}

void dispatching_pin(struct state *state, const char *text) {
    struct dispatching *dispatching = &state->dispatching;
    struct pin pin;
    struct error error;
    if (*text && !(pin_parse(text, &pin, &error) && pin_check_key(&pin, &error))) {
        state_notify(state, STYLE_BAD, "pin: %s", error.text);
        return;
    }
    if (!*text)
        strings_free(&dispatching->options.pins);
    if (!require_table(state))
        return;
    SCOPED_VEC(positions) range =
        *text ? pin_points(&pin, &dispatching->table) : (struct positions){0};
    if (range.count)
        strings_add(&dispatching->options.pins, text);
    else if (*text)
        state_notify(state, STYLE_BAD, "pin: this sweep has no such provider or range");
    dispatching->mark = 0;
    solve(dispatching);
    state_show(state, VIEW_PLOT);
}

void dispatching_pin_cursor(struct state *state) {
    const struct dispatching *dispatching = &state->dispatching;
    if (!require_table(state))
        return;
    const struct dispatch_entry *entry =
        &dispatching->table.entries.items[dispatching_current(state)];
    const struct row *row = state->view == VIEW_TABLE ? table_row(&state->table) : NULL;
    int64_t key = cursor_key(state).at[0], mark = dispatching->mark;
    SCOPED(strbuf) text = {0};
    if (row || mark || !(entry->pinned || *dispatching->trouble.text))
        strbuf_add(&text, row ? row->candidate : entry->candidate);
    if (mark)
        strbuf_printf(&text, "@%s=%" PRId64 "..%" PRId64, dimension_name(state->series.across).text,
                      LESSER(mark, key), GREATER(mark, key));
    dispatching_pin(state, strbuf_text(&text));
}

void dispatching_measure(struct state *state) {
    const struct dispatching *dispatching = &state->dispatching;
    if (!require_table(state))
        return;
    if (jobs_are_running(state)) {
        state_notify(state, STYLE_PLAIN, "Wait for the run to end, or stop it with z.");
        return;
    }
    SCOPED(wanted) wanted = dispatch_wanted(&dispatching->table, &dispatching->options);
    struct problems problems = {0};
    for (size_t i = 0; i < dispatching->table.points.count; i++)
        if (wanted.items[i].count)
            VEC_PUSH(&problems, state_plotted(state, dispatching->columns.items[i])->problem);
    if (problems.count)
        jobs_submit(state, PURPOSE_MEASURE, problems);
    else
        state_notify(state, STYLE_PLAIN, "The table lacks no measurement.");
}

bool dispatching_amend(struct state *state, struct job *job) {
    dispatching_sync(state);
    const struct dispatch_table *table = &state->dispatching.table;
    SCOPED(wanted) wanted = dispatch_wanted(table, &state->dispatching.options);
    SCOPED(strmap) points = {0};
    for (size_t i = 0; i < table->points.count; i++)
        strmap_put(&points, table->points.items[i].ranking->key, i);
    struct error error;
    bool ok = true;
    for (size_t i = 0, at; ok && i < job->tasks.count; i++) {
        struct task *task = &job->tasks.items[i];
        SCOPED_PTR char *key = problem_text(&task->problem, PROBLEM_CANONICAL);
        if (strmap_get(&points, key, &at))
            ok = task_amend(task, table->points.items[at].ranking, &wanted.items[at], &error);
    }
    if (!ok)
        state_notify(state, STYLE_BAD, "Not measured: %s", error.text);
    return ok;
}
