#include "dispatch/query.h"

struct partial_query {
    const struct dispatch_table *table;
    const struct problem *problem; /* any of the table's */
    struct tuple query;
    unsigned given; /* a bit for each key */
};

static bool take_key(struct partial_query *reading, int key, const char *text,
                     struct error *error) {
    if (key >= reading->table->keys.count)
        return error_set(error, "more values than the table has keys");
    if (reading->given >> key & 1)
        return error_set(error, "%s is given twice",
                         dimension_name(reading->table->keys.at[key]).text);
    reading->given |= 1U << key;
    return (text_to_integer(text, &reading->query.at[key]) && reading->query.at[key] >= 0) ||
           error_set(error, "\"%.40s\" is not a whole number from 0", text);
}

static bool take_size(struct partial_query *reading, struct dimension size, const char *text,
                      struct error *error) {
    struct label name = dimension_name(size), fixed = dimension_value(size, reading->problem);
    int key = keys_find(&reading->table->keys, name.text);
    if (key >= 0)
        return take_key(reading, key, text, error);
    return !strcmp(fixed.text, text) ||
           error_set(error, "the table is for %s=%s", name.text, fixed.text);
}

static bool take_sides(struct partial_query *reading, const struct field *field, const char *text,
                       struct error *error) {
    SCOPED(strings) sides = {0};
    int rank = dimension_count(field, reading->problem);
    text_split(text, 'x', &sides);
    bool ok = sides.count == (size_t)rank ||
              error_set(error, "the table's %s has %d axes", field->key, rank);
    for (int axis = 0; ok && axis < rank; axis++)
        ok = take_size(reading, (struct dimension){field, axis}, sides.items[axis], error);
    return ok;
}

static bool take_other(const struct partial_query *reading, const struct field *field,
                       const char *text, struct error *error) {
    struct problem asked = *reading->problem;
    struct field_text fixed = field_text(field, reading->problem);
    if (!field_parse(field, text, &asked, error) || !asked.operation->complete(&asked, error))
        return false;
    return !strcmp(field_text(field, &asked).text, fixed.text) ||
           error_set(error, "the table is for %s=%s", field->key, fixed.text);
}

static bool take_named(struct partial_query *reading, const char *name, const char *text,
                       struct error *error) {
    struct keys sizes = keys_named(reading->problem, name);
    if (sizes.count == 1)
        return take_size(reading, sizes.at[0], text, error);
    const struct field *field = field_find(reading->problem->operation->fields, name, error);
    return field && (field->kind == FIELD_SHAPE ? take_sides(reading, field, text, error)
                                                : take_other(reading, field, text, error));
}

bool dispatch_query_parse(const char *text, const struct dispatch_table *table, struct tuple *query,
                          struct error *error) {
    struct partial_query reading = {table, &table->points.items[0].ranking->problem};
    SCOPED(strings) words = {0};
    text_split(text, strchr(text, ',') ? ',' : ' ', &words);
    bool ok = true;
    int position = 0;
    for (size_t i = 0; ok && i < words.count; i++) {
        char *word = words.items[i] + strspn(words.items[i], " "), *equals = strchr(word, '=');
        if (equals)
            *equals = '\0';
        ok = equals ? take_named(&reading, word, equals + 1, error)
                    : take_key(&reading, position++, word, error);
    }
    for (int key = 0; ok && key < table->keys.count; key++)
        ok = reading.given >> key & 1 ||
             error_set(error, "%s needs a value", dimension_name(table->keys.at[key]).text);
    *query = reading.query;
    return ok;
}
