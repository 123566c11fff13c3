#include "dispatch/table.h"

void dispatch_table_free(struct dispatch_table *table) {
    VEC_FREE(&table->points);
    VEC_FREE(&table->entries);
    *table = (struct dispatch_table){0};
}

const struct dispatch_entry *dispatch_look_up(const struct dispatch_table *table,
                                              const struct tuple *query) {
    size_t low = 0, high = table->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tuple_compare(&table->entries.items[middle].key, query) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < table->entries.count)
        return &table->entries.items[low];
    return low && table->past_end != PAST_END_MISS ? &table->entries.items[low - 1] : NULL;
}

static bool varies(const struct dispatch_table *table, struct dimension dimension) {
    double first = dimension_coordinate(dimension, &table->points.items[0].ranking->problem);
    for (size_t i = 1; i < table->points.count; i++)
        if (dimension_coordinate(dimension, &table->points.items[i].ranking->problem) != first)
            return true;
    return keys_have(&table->keys, dimension);
}

static bool is_worth_naming(const struct dispatch_table *table, const struct field *field) {
    bool worth = field->main || keys_find(&table->keys, field->key) >= 0;
    for (size_t i = 0; !worth && i < table->points.count; i++)
        worth = !problem_implies(&table->points.items[i].ranking->problem, field);
    return worth;
}

char *dispatch_title(const struct dispatch_table *table) {
    const struct problem *problem = &table->points.items[0].ranking->problem;
    struct strbuf title = {0};
    strbuf_add(&title, problem->operation->name);
    operation_add_definition(problem->operation, false, &title);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if (field->label || !is_worth_naming(table, field))
            continue;
        strbuf_printf(&title, " %s=", field->key);
        for (int axis = 0; axis < dimension_count(field, problem); axis++) {
            struct dimension dimension = {field, axis};
            strbuf_printf(&title, "%s%s", axis ? "x" : "",
                          varies(table, dimension) ? "*"
                                                   : dimension_value(dimension, problem).text);
        }
    }
    bool one_name = *problem->name;
    for (size_t i = 1; i < table->points.count; i++)
        one_name &= !strcmp(problem->name, table->points.items[i].ranking->problem.name);
    if (one_name)
        field_add_word(&title, "name", problem->name);
    return strbuf_take(&title);
}
