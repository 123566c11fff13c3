#include "engine/ranges/measurements.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/integer.h"
#include "engine/trials.h"
#include "results/standings.h"

enum {
    SEEDS = 8,
    KEPT_OF_A_SEARCH = 8,
    KEPT_OF_COMPILED = 3,
    FIRST_GUESSES = 16, /* about, of all kernels together */
    MOST_REMARKED_BANS = 3,
};
/* A race makes operands and a reference, and then calls and checks each candidate and two
 * baselines. The designed inputs make it longer. */
#define RACE_OVERHEAD_S 0.006
#define TURN_OVERHEAD_S 0.001
#define CALLS_IN_A_TURN 6
#define EXAMINED_FACTOR 6
#define LEAST_COMPILER_S 0.2 /* one batch may be in the cache, and the next not */

double measurements_now_s(const struct measurements *known) {
    return known->host->now_s(known->host->context);
}

bool measurements_must_end(const struct measurements *known) {
    return known->abandoned || known->host->is_wrapping_up(known->host->context);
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

static void ban(struct measurements *known, struct span_point point, const struct row *row) {
    if (strings_contain(&known->banned, row->candidate))
        return;
    strings_add(&known->banned, row->candidate);
    SCOPED_PTR char *place = span_point_text(known->span, point);
    if (known->banned.count <= MOST_REMARKED_BANS)
        measurements_remark(known, "%s is left out: %s at %s: %s", row->candidate,
                            row->status ? choice_name(status_choices, row->status) : "unsteady",
                            place, row->reason ? row->reason : "its bits differ between runs");
}

/* One whose name has no capacity, as a library's, takes any sizes if it takes some. */
static bool takes_sizes_of(const struct task *task, const struct row *row) {
    struct capacity own;
    struct error ignored;
    return row->method & METHOD_ANY_SIZE &&
           capacity_parse(row->candidate, &task->problem, &own, &ignored) &&
           (!own.count || capacity_has_sizes_of(&own, &task->capacity));
}

static char *refusal_of_fixed_sizes(const struct span *span) {
    struct capacity capacity = span_capacity(span, span->range.high);
    struct strbuf text = {0};
    strbuf_add(&text, "it does not take the span's sizes at run time; a kernel that does has a "
                      "name that ends in ");
    capacity_format(&capacity, &text);
    return strbuf_take(&text);
}

static void add_choice(struct rows *choices, const struct row *row) {
    struct row choice = row_copy(row);
    choice.baseline = false;
    VEC_FREE(&choice.samples);
    VEC_PUSH(choices, choice);
}

static void take_row(struct measurements *known, const struct task *task, const struct row *row,
                     struct measurement *measurement) {
    bool is_named = strings_contain(&task->candidates, row->candidate);
    if (row_is_alarming(row) || (is_named && row->traits & TRAIT_NONDETERMINISTIC))
        ban(known, measurement->point, row);
    bool takes_sizes = takes_sizes_of(task, row);
    if (is_named && !known->refusal && !row_is_rankable(row))
        known->refusal = xstrdup_or_null(row->reason);
    else if (is_named && !known->refusal && !takes_sizes)
        known->refusal = refusal_of_fixed_sizes(known->span);
    if (!row_is_timed(row))
        return;
    measurement->best_us = fmin(measurement->best_us, row->time_us);
    bool is_library = row->method & (METHOD_OPAQUE | METHOD_ONE_ALGORITHM);
    bool is_known = is_library || is_named || strings_contain(&task->seeds, row->candidate);
    if (is_known)
        measurement->known_us = fmin(measurement->known_us, row->time_us);
    if (row->baseline && !(measurement->default_us <= row->time_us)) {
        measurement->default_us = row->time_us;
        measurement->default_host_us = row->host_us;
    }
    known->has_library |= row->baseline && is_library && !task->problem.operation->library_caveat;
    if (!takes_sizes || !row_can_serve_a_range(row))
        return;
    if (task->only ? is_named : measurement->choices.count < KEPT_OF_A_SEARCH)
        add_choice(&measurement->choices, row);
    if (!is_known && measurement->compiled.count < KEPT_OF_COMPILED)
        add_choice(&measurement->compiled, row);
}

/* Only for the first such size. That is usually the span's top, which may not fit into memory. */
static void remark_that_nothing_ran(struct measurements *known, struct span_point point,
                                    const struct task_outcome *outcome) {
    const char *reason = outcome->rows.count ? outcome->rows.items->reason : NULL;
    SCOPED_PTR char *place = span_point_text(known->span, point);
    reason = *outcome->skip_reason.text ? outcome->skip_reason.text : reason;
    measurements_remark(known, "nothing ran at %s%s%s", place, reason ? ": " : "",
                        reason ? reason : "");
    known->remarked_that_nothing_ran = true;
}

const struct measurement *measure(struct measurements *known, struct span_point point,
                                  struct task task) {
    const double unknown = (double)NAN;
    struct measurement blank = {point,   !task.only, .default_us = unknown,
                                unknown, unknown,    unknown};
    struct measurement *measurement = xmemdup(&blank, sizeof blank);
    struct task_outcome outcome = {0};
    SCOPED_VEC(row_list) rows = {0};
    struct error ignored; /* every point of a span has a problem */
    if (span_problem(known->span, point, &task.problem, &ignored) && !known->abandoned) {
        task.problem.count = 1;
        task.capacity = span_capacity(known->span, point);
        known->abandoned = !known->host->run(known->host->context, &task, &outcome);
    }
    known->builtin_wrong |= outcome.builtin_wrong;
    for (size_t i = 0; i < outcome.rows.count; i++)
        VEC_PUSH(&rows, &outcome.rows.items[i]);
    standings_sort(&rows);
    for (size_t i = 0; i < rows.count; i++)
        take_row(known, &task, rows.items[i], measurement);
    for (size_t i = 0; i < task.candidates.count; i++)
        if (!measurement_find(measurement, task.candidates.items[i]))
            strings_add(&measurement->refused, task.candidates.items[i]);
    if (measurement->is_search && isnan(measurement->best_us) && !known->remarked_that_nothing_ran)
        remark_that_nothing_ran(known, point, &outcome);
    rows_free(&outcome.rows);
    VEC_PUSH(&known->all, measurement);
    if (task.depth == DEPTH_RANKING || task.compiles)
        VEC_PUSH(&known->compiling, measurement);
    task_free(&task);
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

void measurements_nominate(const struct measurements *known, struct span_point point,
                           struct span_point reach, size_t most, struct strings *candidates) {
    SCOPED_VEC(near_searches VEC_OF(struct near_search)) near = {0};
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        if (at->is_search)
            VEC_PUSH(&near, (struct near_search){at, points_distance(at->point, point)});
    }
    VEC_SORT(&near, by_distance);
    for (size_t i = 0; i < near.count && candidates->count < most; i++) {
        const struct rows *choices = &near.items[i].search->choices;
        size_t until = LESSER(most, candidates->count + (i == 0 ? most / 2 : i < 3 ? 2 : 1));
        for (size_t j = 0; j < choices->count && candidates->count < until; j++)
            if (measurements_can_run(known, choices->items[j].candidate, reach))
                strings_add_new(candidates, choices->items[j].candidate);
    }
}

const struct measurement *measure_search(struct measurements *known, struct span_point point,
                                         enum task_depth depth, double budget_s) {
    struct task task = {.budget_s = budget_s, .depth = depth};
    measurements_nominate(known, point, point, SEEDS, &task.seeds);
    return measure(known, point, task);
}

/* The rough time of a call, scaled by how the span's first measurement compared with its own. */
static double call_s(const struct measurements *known, struct span_point point) {
    struct problem here, there;
    struct error ignored;
    const struct measurement *seen = known->all.count ? known->all.items[0] : NULL;
    if (!span_problem(known->span, point, &here, &ignored))
        return 0;
    bool has_time =
        seen && seen->best_us > 0 && span_problem(known->span, seen->point, &there, &ignored);
    return 1e-6 * problem_rough_us(&here) *
           (has_time ? seen->best_us / problem_rough_us(&there) : 1);
}

static double modelled_s(const struct measurements *known, struct span_point point,
                         enum task_depth depth, size_t candidates) {
    double turn_s = TURN_OVERHEAD_S + CALLS_IN_A_TURN * call_s(known, point);
    return (RACE_OVERHEAD_S + (double)(candidates + 2) * turn_s) *
           (depth == DEPTH_QUICK ? 1 : EXAMINED_FACTOR);
}

double measurements_race_s(const struct measurements *known, struct span_point point,
                           enum task_depth depth, size_t candidates) {
    double model_s = modelled_s(known, point, depth, candidates);
    return model_s * (known->raced_s + model_s) / (known->modelled_s + model_s);
}

static double trying_guesses_s(const struct measurements *known, struct span_point point) {
    return measurements_race_s(known, point, DEPTH_QUICK, SEEDS + FIRST_GUESSES);
}

double measurements_compiling_s(const struct measurements *known, struct span_point point) {
    return (known->compiler_s > 0 ? known->compiler_s : USUAL_COMPILING_S) +
           trying_guesses_s(known, point);
}

/* The budget is only a bound: the task ends when its one batch has been tried. */
void measure_compiling(struct measurements *known, struct span_point point) {
    struct task task = {.budget_s = 2 * measurements_compiling_s(known, point),
                        .depth = DEPTH_QUICK,
                        .compiles = true};
    double start_s = measurements_now_s(known);
    measurements_nominate(known, point, point, SEEDS, &task.seeds);
    measure(known, point, task);
    known->compiler_s = fmax(measurements_now_s(known) - start_s - trying_guesses_s(known, point),
                             LEAST_COMPILER_S);
}

const struct measurement *measure_race(struct measurements *known, struct span_point point,
                                       enum task_depth depth, const struct strings *candidates) {
    double model_s = modelled_s(known, point, depth, candidates->count);
    double start_s = measurements_now_s(known);
    struct task task = {
        .budget_s = model_s, strings_copy(candidates), .only = true, .depth = depth};
    const struct measurement *race = measure(known, point, task);
    known->raced_s += measurements_now_s(known) - start_s;
    known->modelled_s += model_s;
    return race;
}

const struct measurement *measurements_search_at(const struct measurements *known,
                                                 struct span_point point) {
    for (size_t i = known->all.count; i-- > 0;)
        if (known->all.items[i]->is_search && points_equal(known->all.items[i]->point, point))
            return known->all.items[i];
    return NULL;
}

static int by_point(const void *left, const void *right) {
    const struct range_sample *a = left, *b = right;
    return points_order(a->point, b->point);
}

/* Of several races at one point the first counts. */
static void add_sample(struct range_entry *entry, const struct measurement *race,
                       const struct row *row) {
    for (size_t i = 0; i < entry->samples.count; i++)
        if (points_equal(entry->samples.items[i].point, race->point))
            return;
    VEC_PUSH(&entry->samples,
             (struct range_sample){race->point, row ? row->time_us : race->default_us,
                                   race->default_us});
    if (!points_equal(race->point, entry->range.high))
        return;
    entry->default_host_us = race->default_host_us;
    entry->row = row ? row_copy(row) : entry->row;
}

struct range_entry measurements_entry(const struct measurements *known, struct range range,
                                      const char *candidate) {
    struct range_entry entry = {range, .default_host_us = (double)NAN};
    struct row worst = {0};
    for (size_t i = 0; i < known->all.count; i++) {
        const struct measurement *at = known->all.items[i];
        const struct row *row = candidate ? measurement_find(at, candidate) : NULL;
        if (!range_holds(range, at->point) ||
            (candidate ? at->is_search || !row : isnan(at->default_us)))
            continue;
        add_sample(&entry, at, row);
        worst.workspace_bytes = GREATER(worst.workspace_bytes, row ? row->workspace_bytes : 0);
        worst.traits |= row ? row->traits : 0;
        worst.error = fmax(worst.error, row ? row->error : 0);
    }
    entry.row.workspace_bytes = worst.workspace_bytes;
    entry.row.traits = worst.traits;
    entry.row.error = worst.error;
    VEC_SORT(&entry.samples, by_point);
    return entry;
}

void measurements_free(struct measurements *known) {
    for (size_t i = 0; i < known->all.count; i++) {
        struct measurement *measurement = (struct measurement *)known->all.items[i];
        rows_free(&measurement->choices);
        rows_free(&measurement->compiled);
        strings_free(&measurement->refused);
        free(measurement);
    }
    VEC_FREE(&known->all);
    VEC_FREE(&known->compiling);
    strings_free(&known->banned);
    strbuf_free(&known->remark);
    free(known->refusal);
}
