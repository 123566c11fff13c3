#include "problem/family.h"

#include "base/integer.h"
#include "base/strmap.h"

struct family_member {
    const struct problem *problem;
    size_t position;
    size_t kind;   /* stands for all that is neither a key nor storage */
    size_t layout; /* for the storage that its sizes do not imply; 0 until it is needed */
    size_t name;
    struct tuple sizes;
    struct tuple order; /* what it was last sorted by */
};

/* Neighbours in an array of members. */
struct slice {
    struct family_member *items;
    size_t count;
};

struct pool VEC_OF(struct family_member);

struct finder {
    struct strmap texts;
    struct families families;
    struct pool lone;
};

static size_t number_for(struct finder *finder, const char *text) {
    size_t number;
    strmap_number(&finder->texts, text, &number);
    return number + 1;
}

static bool follows_sizes(const struct field *field) {
    return (field->kind == FIELD_INTEGER || field->kind == FIELD_SHAPE) && field->fallback &&
           !strcmp(field->fallback, "auto");
}

char *family_kind(const struct problem *problem, const struct keys *keys) {
    struct strbuf text = {0};
    strbuf_add(&text, problem->operation->name);
    operation_add_definition(problem->operation, true, &text);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if (field->label || (follows_sizes(field) && !field->main))
            continue;
        for (int axis = 0; axis < dimension_count(field, problem); axis++) {
            struct dimension dimension = {field, axis};
            double value = dimension_coordinate(dimension, problem);
            if (keys_have(keys, dimension))
                strbuf_add(&text, " *");
            else if (follows_sizes(field)) /* weights are the same if they share the same axes */
                strbuf_add(&text, value == 1 ? " 1" : " *");
            else
                strbuf_printf(&text, " %a", value);
        }
    }
    return strbuf_take(&text);
}

static size_t layout_of(struct finder *finder, const struct problem *problem,
                        const struct keys *keys) {
    SCOPED(strbuf) text = {0};
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if (!follows_sizes(field) || field->main || keys_have(keys, (struct dimension){field}))
            continue;
        if (!problem_implies(problem, field))
            strbuf_printf(&text, " %s=%s", field->key, field_text(field, problem).text);
    }
    return number_for(finder, strbuf_text(&text));
}

static int by_order(const void *left, const void *right) {
    const struct family_member *a = left, *b = right;
    int order = tuple_compare(&a->order, &b->order);
    return order ? order : ORDER_OF(a->position, b->position);
}

/* Moves the leading members that sort alike from `rest` to `run`. False if none are left. */
static bool take_run(struct slice *rest, struct slice *run) {
    *run = (struct slice){rest->items, 0};
    while (run->count < rest->count &&
           !tuple_compare(&run->items->order, &run->items[run->count].order))
        run->count++;
    if (run->count)
        *rest = (struct slice){rest->items + run->count, rest->count - run->count};
    return run->count > 0;
}

/* Returns the number of runs. */
static size_t sort(struct slice slice) {
    size_t runs = 0;
    VEC_SORT(&slice, by_order);
    for (struct slice run; take_run(&slice, &run);)
        runs++;
    return runs;
}

/* By the sizes that have a bit in `chosen`. */
static size_t sort_by_sizes(struct slice slice, unsigned chosen) {
    for (struct family_member *member = slice.items; member < slice.items + slice.count; member++)
        for (int i = 0; i < MAX_KEYS; i++)
            member->order.at[i] = chosen >> i & 1 ? member->sizes.at[i] : 0;
    return sort(slice);
}

static size_t sort_by_layout(struct finder *finder, struct slice slice, const struct keys *keys) {
    for (struct family_member *member = slice.items; member < slice.items + slice.count; member++) {
        member->layout = member->layout ? member->layout : layout_of(finder, member->problem, keys);
        member->order = (struct tuple){{(int64_t)member->layout}};
    }
    return sort(slice);
}

static void add_family(struct finder *finder, struct slice slice, const struct keys *keys) {
    struct family family = {*keys, .earliest = SIZE_MAX};
    sort_by_sizes(slice, ~0U);
    for (struct slice run; take_run(&slice, &run);) {
        VEC_PUSH(&family.members, run.items->position);
        family.earliest = LESSER(family.earliest, run.items->position);
    }
    VEC_PUSH(&finder->families, family);
}

/* What varies among some members of one kind. */
struct spread {
    struct keys keys;
    size_t values[MAX_KEYS]; /* how many distinct ones each size has */
    bool is_grid;
};

static struct spread spread_of(struct slice slice, const struct keys *sizes) {
    struct spread spread = {0};
    int64_t cells = 1;
    for (int i = 0; i < sizes->count; i++) {
        spread.values[i] = sort_by_sizes(slice, 1U << i);
        cells = saturating_mul(cells, (int64_t)spread.values[i]);
        if (spread.values[i] > 1)
            spread.keys.at[spread.keys.count++] = sizes->at[i];
    }
    spread.is_grid = (size_t)cells == slice.count && sort_by_sizes(slice, ~0U) == slice.count;
    return spread;
}

/* The size to split by: that with the fewest values, but never the one with the longest lines. */
static int choose_cut(struct slice slice, const struct spread *spread) {
    int along = -1, cut = -1;
    size_t fewest_lines = SIZE_MAX;
    for (int i = 0; i < MAX_KEYS; i++) {
        size_t lines = spread->values[i] > 1 ? sort_by_sizes(slice, ~(1U << i)) : SIZE_MAX;
        along = lines < fewest_lines ? i : along;
        fewest_lines = LESSER(lines, fewest_lines);
    }
    for (int i = 0; i < MAX_KEYS; i++)
        if (i != along && spread->values[i] > 1 &&
            (cut < 0 || spread->values[i] < spread->values[cut]))
            cut = i;
    return cut;
}

static void divide(struct finder *finder, struct slice slice) {
    if (slice.count == 1) {
        VEC_PUSH(&finder->lone, *slice.items);
        return;
    }
    struct keys sizes = keys_of_sizes(slice.items->problem);
    struct spread spread = spread_of(slice, &sizes);
    bool one_layout = spread.is_grid || sort_by_layout(finder, slice, &sizes) == 1;
    if (one_layout && (spread.is_grid || spread.keys.count < 2)) {
        add_family(finder, slice, &spread.keys);
        return;
    }
    if (one_layout)
        sort_by_sizes(slice, 1U << choose_cut(slice, &spread));
    for (struct slice run; take_run(&slice, &run);)
        divide(finder, run);
}

static void divide_as_told(struct finder *finder, struct slice slice, const struct keys *keys) {
    if (sort_by_sizes(slice, ~0U) == slice.count) {
        add_family(finder, slice, keys);
        return;
    }
    sort_by_layout(finder, slice, keys);
    for (struct slice run; take_run(&slice, &run);)
        add_family(finder, run, keys);
}

/* Makes families of the lone members. Returns whether it made any. */
static bool gather(struct finder *finder, const char *by, bool keep_names_apart) {
    struct slice all = {finder->lone.items, finder->lone.count};
    size_t before = finder->families.count;
    finder->lone = (struct pool){0};
    for (size_t i = 0; i < all.count; i++)
        all.items[i].order = (struct tuple){
            {(int64_t)all.items[i].kind, keep_names_apart ? (int64_t)all.items[i].name : 0}};
    sort(all);
    for (struct slice rest = all, run; take_run(&rest, &run);) {
        struct keys keys = by ? keys_named(run.items->problem, by) : (struct keys){0};
        if (keys.count)
            divide_as_told(finder, run, &keys);
        else
            divide(finder, run);
    }
    free(all.items);
    return finder->families.count > before;
}

static void enrol(struct finder *finder, const struct problem *problem, size_t position,
                  const char *by) {
    struct keys keys = by ? keys_named(problem, by) : (struct keys){0};
    size_t name = keys.count ? 0 : number_for(finder, problem->name);
    keys = keys.count ? keys : keys_of_sizes(problem);
    SCOPED_PTR char *kind = family_kind(problem, &keys);
    struct family_member member = {problem, position, number_for(finder, kind), .name = name,
                                   .sizes = keys_tuple(&keys, problem)};
    VEC_PUSH(&finder->lone, member);
}

static int by_earliest(const void *left, const void *right) {
    const struct family *a = left, *b = right;
    return ORDER_OF(a->earliest, b->earliest);
}

struct families families_find(const struct problem_list *problems, const char *by) {
    struct finder finder = {0};
    for (size_t i = 0; i < problems->count; i++)
        enrol(&finder, problems->items[i], i, by);
    gather(&finder, by, true);
    /* What a cut left alone may line up in another direction, or with other names. */
    for (int pass = 0; pass < MAX_KEYS && gather(&finder, by, false); pass++)
        continue;
    for (size_t i = 0; i < finder.lone.count; i++)
        add_family(&finder, (struct slice){&finder.lone.items[i], 1}, &(struct keys){0});
    VEC_FREE(&finder.lone);
    strmap_free(&finder.texts);
    VEC_SORT(&finder.families, by_earliest);
    return finder.families;
}

void families_free(struct families *families) {
    for (size_t i = 0; i < families->count; i++)
        VEC_FREE(&families->items[i].members);
    VEC_FREE(families);
}

struct dimension family_sole_difference(const struct problem *a, const struct problem *b) {
    struct keys sizes = keys_of_sizes(a), differing = {0};
    for (int i = 0; a->operation == b->operation && i < sizes.count; i++)
        if (dimension_coordinate(sizes.at[i], a) != dimension_coordinate(sizes.at[i], b))
            differing.at[differing.count++] = sizes.at[i];
    if (differing.count != 1)
        return (struct dimension){0};
    SCOPED_PTR char *kind_a = family_kind(a, &differing), *kind_b = family_kind(b, &differing);
    bool related = !strcmp(kind_a, kind_b);
    return related ? differing.at[0] : (struct dimension){0};
}
