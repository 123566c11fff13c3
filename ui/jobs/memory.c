#include "ui/jobs/memory.h"

enum { SPARE_CONDITIONS = 1024, MOST_WHOLE_RANKINGS = 32 };

void memory_shed(struct state *state) {
    struct jobs *jobs = &state->jobs;
    const struct board *board = &state->live.board;
    for (size_t i = MOST_WHOLE_RANKINGS;
         state->document.entries.count > MOST_WHOLE_RANKINGS && i < board->rankings.count; i++) {
        struct ranking *ranking = board->rankings.items[i];
        if (ranking->revision <= jobs->shed_revision ||
            ranking->summary.outcome != OUTCOME_FINISHED)
            continue;
        if (state->table.ranking == ranking)
            table_clear(&state->table);
        ranking_pack(ranking);
    }
    jobs->shed_revision = board->revision;
}

/* Waiting until they are a fair share of the board keeps the cost of copying the rest in
 * proportion. */
void memory_trim(struct state *state) {
    const struct board *board = &state->live.board;
    size_t listed = state->document.entries.count, count = board->rankings.count;
    if (count <= listed + listed / 4 + 2 * SPARE_RANKINGS &&
        board->conditions.count <= 2 * count + SPARE_CONDITIONS)
        return;
    SCOPED(strmap) wanted = {0};
    for (size_t i = 0; i < listed; i++)
        strmap_put(&wanted, entry_key(state->document.entries.items[i]), i);
    SCOPED_PTR char *shown = state->shown ? xstrdup(state->shown->key) : NULL;
    state_forget_rankings(state);
    ranking_store_trim(&state->live, &wanted, SPARE_RANKINGS);
    state->shown =
        shown ? ranking_store_find(&state->live, shown, &state->document.settings) : NULL;
}
