#include "engine/ranges/measurements.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/integer.h"
#include "results/standings.h"

enum { MOST_SEEDS = 20, NEAR_SEARCHES = 3, SEEDS_OF_A_NEAR_SEARCH = 3, MOST_REMARKED_BANS = 3 };
/* A check makes its operands and their reference in f64, and calls a few candidates a dozen times
 * each. The designed inputs make it longer. */
#define CHECK_OVERHEAD_S 0.01
#define CHECK_CALLS 80
#define EXAMINED_FACTOR 3

double measurements_now_s(const struct measurements *known) {
    return known->host->now_s(known->host->context);
}

void measurements_remark(struct measurements *known, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strbuf_printf(&known->remark, "%s%s", known->remark.length ? "; " : "", text);
}

const struct row *measurement_find(const struct measurement *measurement, const char *candidate) {
    for (size_t i = 0; i < measurement->choices.count; i++)
        if (!strcmp(measurement->choices.items[i].candidate, candidate))
            return &measurement->choices.items[i];
    return NULL;
}

static bool can_serve_a_range(const struct row *row) {
    return row->method & METHOD_ANY_SIZE &&
           !(row->traits & (TRAIT_NONDETERMINISTIC | TRAIT_ASSUMPTIONS));
}

static void ban(struct measurements *known, struct span_point point, const struct row *row) {
    if (strings_contain(&known->banned, row->candidate))
        return;
    strings_add(&known->banned, row->candidate);
    SCOPED(strbuf) place = {0};
    span_format_range(known->span, (struct range){point, point}, &place);
    if (known->banned.count <= MOST_REMARKED_BANS)
        measurements_remark(known, "%s is left out: %s at %s: %s", row->candidate,
                            choice_name(status_choices, row->status), strbuf_text(&place),
                            row->reason ? row->reason : "");
}

static void take_finalist(struct measurements *known, const struct row *row,
                          struct measurement *measurement) {
    measurement->best_us = fmin(measurement->best_us, row->time_us);
    if (row->baseline && !(measurement->fallback.time_us <= row->time_us))
        measurement->fallback = (struct row){.time_us = row->time_us,
                                             .spread_us = row->spread_us,
                                             .host_us = row->host_us,
                                             .sample_count = row->sample_count};
    known->has_library |= row->baseline && row->method & (METHOD_OPAQUE | METHOD_ONE_ALGORITHM);
    if (!can_serve_a_range(row))
        return;
    struct row choice = row_copy(row);
    choice.baseline = false;
    VEC_FREE(&choice.samples);
    VEC_PUSH(&measurement->choices, choice);
}

/* Neighbouring ranges then share a candidate where nothing is lost by it. */
static void prefer(struct measurement *measurement, const char *incumbent) {
    struct row *rows = measurement->choices.items;
    const struct row *found = measurement_find(measurement, incumbent);
    if (!found || found->traits > rows->traits || !rows_tie(found, rows))
        return;
    struct row first = *found;
    memmove(rows + 1, rows, (size_t)(found - rows) * sizeof *rows);
    *rows = first;
}

static void take_rows(struct measurements *known, const struct task *task, struct rows *rows,
                      struct measurement *measurement) {
    struct ranking ranking = {0};
    for (size_t i = 0; i < rows->count; i++)
        VEC_PUSH(&ranking.rows, &rows->items[i]);
    standings_assign(&ranking);
    for (size_t i = 0; i < ranking.rows.count; i++) {
        const struct row *row = ranking.rows.items[i];
        if (row->finalist && row_is_rankable(row))
            take_finalist(known, row, measurement);
        else if (row_is_alarming(row))
            ban(known, measurement->point, row);
        if (!known->refusal && !row_is_rankable(row) &&
            strings_contain(&task->candidates, row->candidate))
            known->refusal = xstrdup_or_null(row->reason);
    }
    VEC_FREE(&ranking.rows);
    for (size_t i = 0; i < task->candidates.count; i++)
        if (!measurement_find(measurement, task->candidates.items[i]))
            strings_add(&measurement->refused, task->candidates.items[i]);
    if (task->candidates.count)
        prefer(measurement, task->candidates.items[0]);
}

const struct measurement *measure(struct measurements *known, struct span_point point,
                                  struct task task) {
    struct measurement blank = {point,
                                task.depth,
                                !task.only,
                                .fallback.time_us = (double)NAN,
                                .fallback.host_us = (double)NAN,
                                .best_us = (double)NAN};
    struct measurement *measurement = xmemdup(&blank, sizeof blank);
    struct task_outcome outcome = {0};
    struct error ignored; /* every point of a span has a problem */
    if (span_problem(known->span, point, &task.problem, &ignored) && !known->abandoned) {
        task.problem.count = 1;
        task.capacity = span_capacity(known->span, point);
        known->abandoned = !known->host->run(known->host->context, &task, &outcome);
    }
    known->builtin_wrong |= outcome.builtin_wrong;
    take_rows(known, &task, &outcome.rows, measurement);
    rows_free(&outcome.rows);
    task_free(&task);
    VEC_PUSH(&known->all, measurement);
    return measurement;
}

bool measurements_can_run(const struct measurements *known, const char *candidate,
                          struct span_point point) {
    struct problem problem;
    struct capacity capacity;
    struct error ignored;
    return !strings_contain(&known->banned, candidate) &&
           span_problem(known->span, point, &problem, &ignored) &&
           capacity_parse(candidate, &problem, &capacity, &ignored);
}

struct near_search {
    const struct measurement *search;
    double distance;
};

static int by_distance(const void *left, const void *right) {
    const struct near_search *a = left, *b = right;
    return ORDER_OF(a->distance, b->distance);
}

/* Tiles that fit come back at other sizes, so distant winners are worth a try too. */
static struct strings seeds_for(const struct measurements *known, struct span_point point) {
    SCOPED_VEC(near_searches VEC_OF(struct near_search)) near = {0};
    struct strings seeds = {0};
    for (size_t i = 0; i < known->all.count; i++) {
        struct near_search neighbour = {known->all.items[i]};
        for (int key = 0; key < SPAN_KEYS; key++)
            neighbour.distance +=
                fabs(log((double)neighbour.search->point.at[key] / (double)point.at[key]));
        if (neighbour.search->is_search)
            VEC_PUSH(&near, neighbour);
    }
    VEC_SORT(&near, by_distance);
    for (size_t i = 0; i < near.count && seeds.count < MOST_SEEDS; i++) {
        const struct rows *choices = &near.items[i].search->choices;
        size_t wanted = i < NEAR_SEARCHES ? SEEDS_OF_A_NEAR_SEARCH : 1;
        for (size_t j = 0; j < LESSER(wanted, choices->count); j++)
            if (measurements_can_run(known, choices->items[j].candidate, point))
                strings_add_new(&seeds, choices->items[j].candidate);
    }
    return seeds;
}

const struct measurement *measure_search(struct measurements *known, struct span_point point,
                                         enum task_depth depth, double budget_s,
                                         const char *incumbent) {
    struct task task = {.budget_s = budget_s, .seeds = seeds_for(known, point), .depth = depth};
    if (incumbent)
        strings_add(&task.candidates, incumbent);
    return measure(known, point, task);
}

static double modelled_check_s(enum task_depth depth, double call_us) {
    return (CHECK_OVERHEAD_S + CHECK_CALLS * call_us * 1e-6) *
           (depth == DEPTH_QUICK ? 1 : EXAMINED_FACTOR);
}

double measurements_check_s(const struct measurements *known, enum task_depth depth,
                            double call_us) {
    const struct pace *pace = &known->paces[depth];
    double model_s = modelled_check_s(depth, call_us);
    return model_s * (pace->spent_s + model_s) / (pace->expected_s + model_s);
}

const struct measurement *measure_check(struct measurements *known, struct span_point point,
                                        enum task_depth depth, const char *candidate,
                                        double call_us) {
    /* With so little time a race takes its least number of samples. */
    struct task task = {
        .budget_s = modelled_check_s(depth, call_us) / 2, .only = true, .depth = depth};
    double start_s = measurements_now_s(known);
    if (candidate)
        strings_add(&task.candidates, candidate);
    const struct measurement *measurement = measure(known, point, task);
    known->paces[depth].spent_s += measurements_now_s(known) - start_s;
    known->paces[depth].expected_s += modelled_check_s(depth, call_us);
    return measurement;
}

const struct measurement *measurements_search_at(const struct measurements *known,
                                                 struct span_point point) {
    for (size_t i = known->all.count; i-- > 0;)
        if (known->all.items[i]->is_search && points_equal(known->all.items[i]->point, point))
            return known->all.items[i];
    return NULL;
}

void measurements_free(struct measurements *known) {
    for (size_t i = 0; i < known->all.count; i++) {
        rows_free(&known->all.items[i]->choices);
        strings_free(&known->all.items[i]->refused);
        free(known->all.items[i]);
    }
    VEC_FREE(&known->all);
    strings_free(&known->banned);
    strbuf_free(&known->remark);
    free(known->refusal);
}
