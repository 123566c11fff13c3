#include "ui/model/range_view.h"

#include "ui/jobs/spans.h"
#include "ui/model/cursor.h"

void range_view_free(struct range_view *view) {
    VEC_FREE(&view->ranked);
    for (int key = 0; key < SPAN_KEYS; key++)
        VEC_FREE(&view->stops[key]);
    free(view->at.key);
    *view = (struct range_view){0};
}

static void put_cursor(struct range_view *view, const struct problem *problem) {
    free(view->at.key);
    view->at = (struct entry){*problem};
    entry_key(&view->at);
    view->stamp = 0;
}

static bool is_same_span(const struct span *a, const struct span *b) {
    return !memcmp(&a->range, &b->range, sizeof a->range) && span_covers(a, b);
}

static void add_ranked(struct state *state, const struct board *board) {
    struct range_view *view = &state->ranges;
    for (size_t i = 0; i < board->rankings.count; i++) {
        struct ranking *ranking = board->rankings.items[i];
        if (span_holds(&view->span, &ranking->problem) &&
            state_ranking(state, &(struct entry){.key = ranking->key}) == ranking)
            VEC_PUSH(&view->ranked, ranking);
    }
}

static int by_value(const void *left, const void *right) {
    return ORDER_OF(*(const int64_t *)left, *(const int64_t *)right);
}

/* With two keys, a stop at every sample would make a grid of mostly estimates. */
static void list_stops(struct range_view *view, int key) {
    struct key_values *stops = &view->stops[key];
    stops->count = 0;
    VEC_PUSH(stops, view->span.range.low.at[key]);
    VEC_PUSH(stops, view->span.range.high.at[key]);
    VEC_PUSH(stops, view->cursor.at[key]);
    for (size_t i = 0; i < view->ranked.count; i++)
        VEC_PUSH(stops, span_point_of(&view->span, &view->ranked.items[i]->problem).at[key]);
    for (size_t i = 0; view->table && i < view->table->entries.count; i++) {
        const struct range_entry *entry = &view->table->entries.items[i];
        VEC_PUSH(stops, entry->range.high.at[key]);
        for (size_t j = 0; view->span.key_count == 1 && j < entry->samples.count; j++)
            VEC_PUSH(stops, entry->samples.items[j].point.at[key]);
    }
    VEC_SORT_DISTINCT(stops, by_value);
}

/* The span that is being ranked comes first, and the one that is shown stays while it can. */
static void choose_span(struct state *state) {
    struct range_view *view = &state->ranges;
    const struct problem *problem = &view->at.problem;
    const struct span *pending = spans_pending(state, problem);
    bool stays = view->is_open && span_holds(&view->span, problem);
    view->table =
        pending || stays ? range_tables_covering(state, pending ? pending : &view->span) : NULL;
    if (!pending && !view->table)
        view->table = range_tables_holding(state, problem);
    view->is_pending = pending;
    view->is_open = pending || view->table;
    if (view->is_open)
        view->span = view->table ? view->table->span : *pending;
}

void range_view_sync(struct state *state) {
    struct range_view *view = &state->ranges;
    const struct document *document = &state->document;
    if (!document->settings.ranges) {
        range_view_free(view);
        return;
    }
    if (!view->is_open || view->revision != document->revision ||
        view->current != document->current)
        put_cursor(view, &document_entry(document)->problem);
    view->is_open &= view->revision == document->revision;
    view->revision = document->revision;
    view->current = document->current;
    struct span before = view->span;
    choose_span(state);
    if (!view->is_open && strcmp(view->at.key, entry_key(document_entry(document))) != 0)
        range_view_sync(state); /* from the current problem, since the cursor's span is gone */
    if (!view->is_open || (view->stamp == state_stamp(state) && is_same_span(&before, &view->span)))
        return;
    view->stamp = state_stamp(state);
    view->cursor = span_point_of(&view->span, &view->at.problem);
    view->across = LESSER(view->across, view->span.key_count - 1);
    view->ranked.count = 0;
    add_ranked(state, &state->opened.board);
    add_ranked(state, &state->live.board);
    for (int key = 0; key < SPAN_KEYS; key++)
        list_stops(view, key);
}

const struct ranking *range_view_stand_in(const struct state *state) {
    const struct range_view *view = &state->ranges;
    const struct ranking *nearest = NULL;
    double least = HUGE_VAL;
    for (size_t i = 0; i < view->ranked.count; i++) {
        const struct ranking *ranking = view->ranked.items[i];
        double distance =
            points_distance(span_point_of(&view->span, &ranking->problem), view->cursor);
        if (view->is_pending && ranking == state->live.board.current)
            distance = -1;
        if (ranking->rows.count && distance < least) {
            least = distance;
            nearest = ranking;
        }
    }
    return nearest;
}

static size_t place_of(const struct key_values *stops, int64_t value) {
    size_t place = 0;
    while (place + 1 < stops->count && stops->items[place] < value)
        place++;
    return place;
}

size_t range_view_stop_at(const struct range_view *view, struct span_point point) {
    return place_of(&view->stops[1], point.at[1]) * view->stops[0].count +
           place_of(&view->stops[0], point.at[0]);
}

/* The form and the list follow, if they have the problem. */
static void go_to(struct state *state, struct span_point point) {
    struct range_view *view = &state->ranges;
    struct problem problem;
    struct error ignored; /* every point of a span has a problem */
    if (!span_problem(&view->span, point, &problem, &ignored))
        return;
    put_cursor(view, &problem);
    size_t listed = 0, count = state->document.entries.count;
    while (listed < count &&
           strcmp(entry_key(state->document.entries.items[listed]), view->at.key) != 0)
        listed++;
    state_select(state, listed);
    view->current = state->document.current;
    state->form.focused = false;
    state->shown = NULL;
    state_freeze(state, false);
}

void range_view_select(struct state *state, size_t stop) {
    const struct key_values *stops = state->ranges.stops;
    if (stop / stops[0].count < stops[1].count)
        go_to(state, (struct span_point){{stops[0].items[stop % stops[0].count],
                                          stops[1].items[stop / stops[0].count]}});
}

void range_view_move(struct state *state, int across, int down) {
    const struct range_view *view = &state->ranges;
    struct span_point point;
    for (int key = 0; key < SPAN_KEYS; key++) {
        const struct key_values *stops = &view->stops[key];
        point.at[key] =
            stops->items[cursor_moved(place_of(stops, view->cursor.at[key]),
                                      key == view->across ? across : down, stops->count)];
    }
    go_to(state, point);
}

size_t range_view_entry_at_cursor(const struct range_view *view) {
    const struct range_entry *entry = range_table_look_up(view->table, view->cursor);
    return entry ? (size_t)(entry - view->table->entries.items) : 0;
}

static bool require_table(struct state *state) {
    if (!state->ranges.table)
        state_notify(state, STYLE_PLAIN, "The table comes when the span has been ranked.");
    return state->ranges.table;
}

void range_view_step_entry(struct state *state, int direction) {
    if (!require_table(state))
        return;
    const struct range_entries *entries = &state->ranges.table->entries;
    size_t to = cursor_moved(range_view_entry_at_cursor(&state->ranges), direction, entries->count);
    go_to(state, entries->items[to].range.high);
}

void range_view_step_table(struct state *state, int direction) {
    struct range_view *view = &state->ranges;
    SCOPED_VEC(range_table_list) tables = range_tables_listed(state);
    size_t at = 0, count = tables.count;
    while (at < count && tables.items[at] != view->table)
        at++;
    if (at == count && direction > 0) /* none is shown, so the first is next */
        at = count - 1;
    for (size_t turn = 1; turn <= count; turn++) {
        const struct range_table *table =
            tables.items[(direction < 0 ? at + count - turn : at + turn) % count];
        if (table != view->table && range_tables_covering(state, &table->span) == table) {
            view->span = table->span;
            go_to(state, table->span.range.high);
            return;
        }
    }
    state_notify(state, STYLE_PLAIN, "There is no other range table.");
}

void range_view_turn(struct state *state) {
    state->ranges.across = (state->ranges.across + 1) % state->ranges.span.key_count;
}

void range_view_expand(struct state *state) {
    state->dispatching.expanded = require_table(state) && !state->dispatching.expanded;
    state->form.focused &= !state->dispatching.expanded;
}
