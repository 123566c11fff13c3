#include "ui/jobs/spans.h"

#include "ui/jobs/jobs.h"

static bool is_done(const struct state *state, const struct span *span) {
    if (!span->key_count) {
        SCOPED_PTR char *key = problem_text(&span->top, PROBLEM_CANONICAL);
        return jobs_is_done(state, &(struct entry){.key = key});
    }
    const struct range_table *table = range_tables_covering(state, span);
    return table && range_tables_is_current(state, table) &&
           !(state->kernels.count && range_tables_is_saved(state, table));
}

static bool has_current(struct state *state, const struct span *span) {
    struct entry *current = document_entry(&state->document);
    if (span->key_count)
        return span_holds(span, &current->problem);
    SCOPED_PTR char *key = problem_text(&span->top, PROBLEM_CANONICAL);
    return !strcmp(key, entry_key(current));
}

struct span_groups spans_gather(struct state *state, size_t first, size_t count, bool done_too) {
    SCOPED_VEC(problems) problems = {0};
    for (size_t i = first; i < first + count; i++)
        VEC_PUSH(&problems, state->document.entries.items[i]->problem);
    problems_merge(&problems);
    SCOPED(span_groups) all = spans_find(&problems, (struct span_rules){0});
    struct span_groups wanted = {0};
    size_t start = 0;
    while (start < all.count && !has_current(state, &all.items[start].span))
        start++;
    for (size_t turn = 0; turn < all.count; turn++) {
        struct span_group *group = &all.items[(start + turn) % all.count];
        if (!done_too && is_done(state, &group->span))
            continue;
        VEC_PUSH(&wanted, *group);
        group->members = (struct span_members){0};
    }
    return wanted;
}

struct span_groups spans_of_view(const struct state *state) {
    struct span_group group = {state->ranges.span, .siblings = 1};
    struct span_groups one = {0};
    for (size_t i = 0; i < state->document.entries.count; i++) {
        const struct problem *problem = &state->document.entries.items[i]->problem;
        if (span_holds(&group.span, problem))
            VEC_PUSH(&group.members, (struct span_member){span_point_of(&group.span, problem),
                                                          problem_weight_us(problem)});
    }
    VEC_PUSH(&one, group);
    return one;
}

const struct span *spans_pending(const struct state *state, const struct problem *problem) {
    const struct jobs *jobs = &state->jobs;
    for (size_t i = jobs->status.task;
         jobs->groups.count && jobs->status.busy && i < jobs->problems.count; i++) {
        const struct span *span = &jobs->groups.items[i].span;
        if (span->key_count && span_holds(span, problem))
            return span;
    }
    return NULL;
}

const struct span *spans_under_way(const struct state *state) {
    const struct jobs *jobs = &state->jobs;
    size_t task = jobs->status.task;
    return jobs->status.busy && task < jobs->groups.count && jobs->groups.items[task].span.key_count
               ? &jobs->groups.items[task].span
               : NULL;
}
