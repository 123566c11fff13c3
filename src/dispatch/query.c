#include "dispatch/query.h"

struct partial_query {
    struct keys keys;
    const struct problem *problem; /* any of the table's */
    bool keys_only;                /* other sizes may have any value */
    struct tuple query;
    unsigned given; /* a bit for each key */
};

static bool take_key(struct partial_query *partial, int key, const char *text,
                     struct error *error) {
    if (key >= partial->keys.count)
        return error_set(error, "more values than the table has keys");
    if (partial->given >> key & 1)
        return error_set(error, "%s is given twice", dimension_name(partial->keys.at[key]).text);
    partial->given |= 1U << key;
    return (text_to_integer(text, &partial->query.at[key]) && partial->query.at[key] >= 0) ||
           error_set(error, "\"%.40s\" is not a whole number from 0", text);
}

static bool take_size(struct partial_query *partial, struct dimension size, const char *text,
                      struct error *error) {
    struct label name = dimension_name(size), fixed = dimension_value(size, partial->problem);
    int key = keys_find(&partial->keys, name.text);
    if (key >= 0)
        return take_key(partial, key, text, error);
    return partial->keys_only || !strcmp(fixed.text, text) ||
           error_set(error, "the table is for %s=%s", name.text, fixed.text);
}

static bool take_sides(struct partial_query *partial, const struct field *field, const char *text,
                       struct error *error) {
    SCOPED(strings) sides = {0};
    int rank = dimension_count(field, partial->problem);
    text_split(text, 'x', &sides);
    bool ok = sides.count == (size_t)rank ||
              error_set(error, "the table's %s has %d axes", field->key, rank);
    for (int axis = 0; ok && axis < rank; axis++)
        ok = take_size(partial, (struct dimension){field, axis}, sides.items[axis], error);
    return ok;
}

static bool take_other(const struct partial_query *partial, const struct field *field,
                       const char *text, struct error *error) {
    struct problem asked = *partial->problem;
    struct field_text fixed = field_text(field, partial->problem);
    if (!field_parse(field, text, &asked, error) || !asked.operation->complete(&asked, error))
        return false;
    return !strcmp(field_text(field, &asked).text, fixed.text) ||
           error_set(error, "the table is for %s=%s", field->key, fixed.text);
}

static bool take_named(struct partial_query *partial, const char *name, const char *text,
                       struct error *error) {
    struct keys sizes = keys_named(partial->problem, name);
    if (sizes.count == 1)
        return take_size(partial, sizes.at[0], text, error);
    const struct field *field = field_find(partial->problem->operation->fields, name, error);
    return field && (field->kind == FIELD_SHAPE ? take_sides(partial, field, text, error)
                                                : take_other(partial, field, text, error));
}

static bool parse(const char *text, struct partial_query partial, struct tuple *query,
                  struct error *error) {
    SCOPED(strings) words = {0};
    text_split(text, strchr(text, ',') ? ',' : ' ', &words);
    bool ok = true;
    int position = 0;
    for (size_t i = 0; ok && i < words.count; i++) {
        char *word = words.items[i] + strspn(words.items[i], " "), *equals = strchr(word, '=');
        if (equals)
            *equals = '\0';
        ok = equals ? take_named(&partial, word, equals + 1, error)
                    : take_key(&partial, position++, word, error);
    }
    for (int key = 0; ok && key < partial.keys.count; key++)
        ok = partial.given >> key & 1 ||
             error_set(error, "%s needs a value", dimension_name(partial.keys.at[key]).text);
    *query = partial.query;
    return ok;
}

/* Sizes that follow the keys are compared with those of the problem that the keys give. */
static bool parse_for_span(const char *text, const struct span *span, struct tuple *query,
                           struct error *error) {
    struct problem asked;
    struct error ignored;
    if (!parse(text, (struct partial_query){ranges_keys(span), &span->top, true}, query, error))
        return false;
    bool exists = span_problem(span, ranges_point(span, query), &asked, &ignored);
    return parse(text, (struct partial_query){ranges_keys(span), exists ? &asked : &span->top},
                 query, error);
}

static bool is_in_span(const struct dispatch_fit *fit) {
    const struct span *span = &fit->ranges->table->span;
    return span_has_point(span, ranges_point(span, &fit->key));
}

/* Whether a sweep has problems that the span would hold if it went far enough. */
static bool continues(const struct dispatch_table *sweep, const struct span *span) {
    bool found = false;
    for (size_t i = 0; !found && i < sweep->points.count; i++) {
        const struct problem *problem = &sweep->points.items[i].ranking->problem;
        found = problem->operation == span->top.operation && span_leads_to(span, problem);
    }
    return found;
}

static bool yields_to(const struct dispatch_fit *fit, const struct dispatch_fit *other) {
    if (!conditions_match(fit->conditions, other->conditions))
        return false;
    if (!fit->ranges)
        return other->ranges && is_in_span(other) &&
               continues(fit->table, &other->ranges->table->span);
    const struct span *span = &fit->ranges->table->span;
    if (!other->ranges)
        return !is_in_span(fit) && continues(other->table, span);
    struct problem asked;
    struct error ignored;
    return (!is_in_span(fit) || other->ranges > fit->ranges) &&
           span_problem(span, ranges_point(span, &fit->key), &asked, &ignored) &&
           span_holds(&other->ranges->table->span, &asked);
}

struct dispatch_fits dispatch_list(const struct dispatch *dispatch) {
    struct dispatch_fits all = {0};
    for (size_t i = 0; i < dispatch->ranges.count; i++) {
        const struct dispatch_ranges *ranges = &dispatch->ranges.items[i];
        VEC_PUSH(&all, (struct dispatch_fit){ranges, NULL, ranges->table->conditions});
    }
    for (size_t i = 0; i < dispatch->tables.count; i++) {
        const struct dispatch_table *table = &dispatch->tables.items[i];
        VEC_PUSH(&all,
                 (struct dispatch_fit){NULL, table, table->points.items->ranking->conditions});
    }
    return all;
}

static bool parse_for(const char *text, struct dispatch_fit *fit, struct error *error) {
    if (!fit->table)
        return parse_for_span(text, &fit->ranges->table->span, &fit->key, error);
    struct partial_query empty = {fit->table->keys, &fit->table->points.items->ranking->problem};
    return parse(text, empty, &fit->key, error);
}

bool dispatch_query(const char *text, const struct dispatch *dispatch, struct dispatch_fits *fits,
                    struct error *error) {
    SCOPED_VEC(dispatch_fits) tables = dispatch_list(dispatch), all = {0};
    struct error later;
    for (size_t i = 0; i < tables.count; i++)
        if (parse_for(text, &tables.items[i], i ? &later : error))
            VEC_PUSH(&all, tables.items[i]);
    for (size_t i = 0; i < all.count; i++) {
        bool yields = false;
        for (size_t j = 0; !yields && j < all.count; j++)
            yields = yields_to(&all.items[i], &all.items[j]);
        if (!yields)
            VEC_PUSH(fits, all.items[i]);
    }
    return all.count ||
           error_set(error, "%s%s", tables.count > 1 ? "fits no table; as for the first, " : "",
                     error->text);
}
