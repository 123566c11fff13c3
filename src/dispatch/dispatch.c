#include "dispatch/dispatch.h"

#include "dispatch/merge.h"
#include "dispatch/pin.h"

const struct choice past_end_choices[] = {
    {"extend", PAST_END_EXTEND, NULL, "take the last entry"},
    {"miss", PAST_END_MISS, NULL, "report a miss"},
    {0},
};

static bool add_point(struct dispatch_points *points, const struct keys *keys,
                      const struct ranking *ranking, const struct dispatch_options *options) {
    SCOPED_VEC(row_list) choices = dispatch_choices(ranking, options);
    bool usable = choices.count > 0;
    if (usable)
        VEC_PUSH(points, (struct dispatch_point){keys_tuple(keys, &ranking->problem), ranking,
                                                 choices.items[0], choices.items[0]});
    return usable;
}

bool dispatch_table_add(struct dispatch_table *table, const struct ranking *ranking,
                        const struct dispatch_options *options) {
    return add_point(&table->points, &table->keys, ranking, options);
}

bool dispatch_table_solve(struct dispatch_table *table, const struct dispatch_options *options,
                          struct error *error) {
    bool ok = true;
    table->past_end = options->past_end;
    table->unraced = false;
    for (size_t i = 0; i < table->points.count; i++)
        table->points.items[i].pinned = false;
    for (size_t i = 0; i < options->pins.count; i++) {
        struct pin pin;
        ok &= pin_parse(options->pins.items[i], &pin, error) &&
              pin_apply(&pin, table, options, error);
    }
    dispatch_merge(table, options);
    return ok;
}

static void add_tables(struct dispatch *dispatch, const struct ranking_list *alike,
                       const struct dispatch_options *options) {
    SCOPED_VEC(problem_list) problems = {0};
    for (size_t i = 0; i < alike->count; i++)
        VEC_PUSH(&problems, &alike->items[i]->problem);
    SCOPED(families) families = families_find(&problems, options->by);
    for (size_t i = 0; i < families.count; i++) {
        const struct positions *members = &families.items[i].members;
        struct dispatch_table table = {families.items[i].keys};
        for (size_t j = 0; j < members->count; j++)
            if (!dispatch_table_add(&table, alike->items[members->items[j]], options))
                VEC_PUSH(&dispatch->left_out, alike->items[members->items[j]]);
        if (table.points.count)
            VEC_PUSH(&dispatch->tables, table);
    }
}

static int by_key(const void *left, const void *right) {
    const struct dispatch_point *a = left, *b = right;
    return tuple_compare(&a->key, &b->key);
}

/* Marks the rankings that the range tables hold as taken. */
static void add_ranges(const struct board *board, const struct dispatch_options *options,
                       struct dispatch *dispatch, bool *taken) {
    for (size_t i = 0; i < board->tables.count; i++)
        VEC_PUSH(&dispatch->ranges, (struct dispatch_ranges){board->tables.items[i]});
    for (size_t i = 0; i < board->rankings.count; i++) {
        const struct ranking *ranking = board->rankings.items[i];
        size_t at = ranges_serving(&board->tables, ranking);
        taken[i] = at < dispatch->ranges.count;
        struct dispatch_ranges *ranges = taken[i] ? &dispatch->ranges.items[at] : NULL;
        if (!ranges || ranges->table->pinned)
            continue;
        struct keys keys = ranges_keys(&ranges->table->span);
        add_point(&ranges->exact, &keys, ranking, options);
    }
    for (size_t i = 0; i < dispatch->ranges.count; i++)
        VEC_SORT(&dispatch->ranges.items[i].exact, by_key);
}

static void group(const struct board *board, const struct dispatch_options *options,
                  struct dispatch *dispatch) {
    SCOPED_PTR bool *taken = xcalloc(board->rankings.count, sizeof *taken);
    add_ranges(board, options, dispatch, taken);
    for (size_t first = 0; first < board->rankings.count; first++) {
        if (taken[first])
            continue;
        SCOPED_VEC(ranking_list) alike = {0};
        VEC_PUSH(&alike, board->rankings.items[first]);
        for (size_t i = first + 1; i < board->rankings.count; i++) {
            struct ranking *ranking = board->rankings.items[i];
            if (taken[i] ||
                !conditions_match(ranking->conditions, board->rankings.items[first]->conditions))
                continue;
            VEC_PUSH(&alike, ranking);
            taken[i] = true;
        }
        add_tables(dispatch, &alike, options);
    }
}

static bool check_by(const struct board *board, const char *by, struct error *error) {
    SCOPED(strings) names = {0};
    text_split(by, ',', &names);
    for (size_t i = 0; i < names.count; i++) {
        size_t at = 0;
        while (at < board->rankings.count &&
               !keys_named(&board->rankings.items[at]->problem, names.items[i]).count)
            at++;
        if (at == board->rankings.count)
            return error_set(error, "--by: no problem in the results has %.60s", names.items[i]);
    }
    return true;
}

static bool check_pin(const struct dispatch *dispatch, const char *text, struct error *error) {
    struct pin pin;
    bool applies = false;
    if (!pin_parse(text, &pin, error))
        return error_prefix(error, "--pin");
    for (size_t i = 0; !applies && i < dispatch->tables.count; i++) {
        SCOPED_VEC(positions) range = pin_points(&pin, &dispatch->tables.items[i]);
        applies = range.count > 0;
    }
    for (size_t i = 0; !applies && i < dispatch->ranges.count; i++) {
        struct span span = dispatch->ranges.items[i].table->span;
        applies = pin_narrow(&pin, &span);
    }
    return applies || error_set(error, "--pin %s: no table has %s%s%s", text,
                                *pin.candidate ? "that provider" : "",
                                *pin.candidate && *pin.key ? " and " : "",
                                *pin.key || !*pin.candidate ? "a key in that range" : "");
}

static bool is_met(const struct dispatch *dispatch, size_t first, const struct span *span,
                   const struct pin *pin) {
    const struct conditions *conditions = dispatch->ranges.items[first].table->conditions;
    for (size_t i = first; i < dispatch->ranges.count; i++) {
        const struct range_table *table = dispatch->ranges.items[i].table;
        if (conditions_match(table->conditions, conditions) &&
            range_table_answers(table, span, pin_candidate(pin)))
            return true;
    }
    return false;
}

/* Among several pins, a pinned table is taken to be the work of one of them. */
struct unmet_pins dispatch_unmet_pins(const struct dispatch *dispatch,
                                      const struct dispatch_options *options) {
    struct unmet_pins unmet = {0};
    for (size_t i = 0; i < options->pins.count; i++) {
        for (size_t j = 0; j < dispatch->ranges.count; j++) {
            const struct range_table *table = dispatch->ranges.items[j].table;
            struct unmet_pin part = {table, table->span, options->pins.items[i]};
            struct pin pin;
            struct error reported_with_the_flag;
            if ((!table->pinned || options->pins.count == 1) &&
                pin_parse(part.text, &pin, &reported_with_the_flag) &&
                pin_narrow(&pin, &part.span) && !is_met(dispatch, j, &part.span, &pin))
                VEC_PUSH(&unmet, part);
        }
    }
    return unmet;
}

static bool check_range_pins(struct dispatch *dispatch, const struct dispatch_options *options,
                             struct error *error) {
    SCOPED_VEC(unmet_pins) unmet = dispatch_unmet_pins(dispatch, options);
    if (!unmet.count)
        return true;
    SCOPED_PTR char *title = span_title(&unmet.items[0].span);
    dispatch->pin_unmet = true;
    return error_set(error,
                     "--pin %s: %s has no range table with that pin; dispatch --measure makes one",
                     unmet.items[0].text, title);
}

bool dispatch_suits_ranges(const struct dispatch_options *options, struct error *error) {
    if (options->by)
        return error_set(error, "--by does not change a range table, whose keys are its span's");
    if (options->tolerance_percent > 0)
        return error_set(error, "--tolerance does not merge a range table, whose candidates were "
                                "verified only within their own ranges");
    return options->past_end != PAST_END_EXTEND ||
           error_set(error, "--past-end does not extend a range table, whose candidates were "
                            "verified only within its span");
}

bool dispatch_check_keys(const struct dispatch_options *options, struct error *error) {
    struct pin pin;
    for (size_t i = 0; i < options->pins.count; i++)
        if (!pin_parse(options->pins.items[i], &pin, error) || !pin_check_key(&pin, error))
            return error_prefix(error, "--pin");
    return !options->by || keys_check_names(options->by, error) || error_prefix(error, "--by");
}

bool dispatch_build(const struct board *board, const struct dispatch_options *options,
                    struct dispatch *dispatch, struct error *error) {
    *dispatch = (struct dispatch){0};
    if (!dispatch_check_keys(options, error))
        return false;
    group(board, options, dispatch);
    if (dispatch->ranges.count && !dispatch->tables.count && !dispatch_suits_ranges(options, error))
        return false;
    bool ok = !options->by || check_by(board, options->by, error);
    for (size_t i = 0; ok && i < options->pins.count; i++)
        ok = check_pin(dispatch, options->pins.items[i], error);
    for (size_t i = 0; i < dispatch->tables.count; i++) {
        struct error refusal;
        if (dispatch_table_solve(&dispatch->tables.items[i], options, &refusal) || !ok)
            continue;
        SCOPED_PTR char *title = dispatch_title(&dispatch->tables.items[i]);
        ok = error_set(error, "--pin: %s: %s%s", title, refusal.text,
                       dispatch->tables.items[i].unraced ? "; dispatch --measure races it" : "");
        dispatch->pin_unmet = true;
    }
    return ok && check_range_pins(dispatch, options, error);
}

void dispatch_free(struct dispatch *dispatch) {
    for (size_t i = 0; i < dispatch->ranges.count; i++)
        VEC_FREE(&dispatch->ranges.items[i].exact);
    VEC_FREE(&dispatch->ranges);
    VEC_FREE_WITH(&dispatch->tables, dispatch_table_free);
    VEC_FREE(&dispatch->left_out);
}
