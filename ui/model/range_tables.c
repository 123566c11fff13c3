#include "ui/model/range_tables.h"

#include "ui/state.h"

static void add_live(const struct ranking_store *live, bool outdated,
                     struct range_table_list *list) {
    for (size_t i = 0; i < live->board.tables.count; i++)
        if (ranking_store_table_is_outdated(live, live->board.tables.items[i]) == outdated)
            VEC_PUSH(list, live->board.tables.items[i]);
}

struct range_table_list range_tables_all(const struct state *state) {
    struct range_table_list all = {0};
    add_live(&state->live, true, &all);
    for (size_t i = 0; i < state->opened.board.tables.count; i++)
        VEC_PUSH(&all, state->opened.board.tables.items[i]);
    add_live(&state->live, false, &all);
    return all;
}

bool range_tables_is_saved(const struct state *state, const struct range_table *table) {
    bool found = false;
    for (size_t i = 0; !found && i < state->opened.board.tables.count; i++)
        found = state->opened.board.tables.items[i] == table;
    return found;
}

/* A family has a span for each alignment, and the list need not have a size of each. */
static bool is_listed(const struct document *document, const struct span *span) {
    bool found = false;
    for (size_t i = 0; !found && i < document->entries.count; i++) {
        const struct problem *problem = &document->entries.items[i]->problem;
        found = problem->operation == span->top.operation && span_leads_to(span, problem);
    }
    return found;
}

struct range_table_list range_tables_listed(const struct state *state) {
    struct range_table_list list = range_tables_all(state);
    for (size_t i = list.count; i-- > 0;)
        if (!range_tables_is_saved(state, list.items[i]) &&
            !is_listed(&state->document, &list.items[i]->span))
            VEC_REMOVE(&list, i);
    return list;
}

bool range_tables_is_current(const struct state *state, const struct range_table *table) {
    return !ranking_store_table_is_outdated(&state->live, table) &&
           settings_equal(&table->conditions->settings, &state->document.settings);
}

/* By the span, unless that is NULL. */
static const struct range_table *find(const struct state *state, const struct span *span,
                                      const struct problem *problem) {
    const struct range_table *best = NULL;
    if (!state->document.settings.ranges)
        return NULL;
    SCOPED_VEC(range_table_list) all = range_tables_all(state);
    for (size_t i = 0; i < all.count; i++) {
        const struct range_table *table = all.items[i];
        if ((span ? span_covers(&table->span, span) : span_holds(&table->span, problem)) &&
            (!best || range_tables_is_current(state, table) ||
             !range_tables_is_current(state, best)))
            best = table;
    }
    return best;
}

const struct range_table *range_tables_holding(const struct state *state,
                                               const struct problem *problem) {
    return find(state, NULL, problem);
}

const struct range_table *range_tables_covering(const struct state *state,
                                                const struct span *span) {
    return find(state, span, NULL);
}

bool range_tables_hold(const struct range_table_list *tables, const struct ranking *ranking) {
    return ranges_serving(tables, ranking) != SIZE_MAX;
}
