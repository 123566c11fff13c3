/* The "ranges" record of kernrank-results(5). */
#include "problem/spec.h"
#include "results/range_table.h"
#include "results/record_json.h"

static const struct member table_members[] = {
    MEMBER(MEMBER_BOOL, struct range_table, pinned),
    MEMBER(MEMBER_BOOL, struct range_table, same_bits),
    MEMBER(MEMBER_BOOL, struct range_table, builtin_wrong),
    MEMBER(MEMBER_STRING, struct range_table, remark),
    MEMBER(MEMBER_REAL, struct range_table, wall_s),
    {0},
};

static const struct member entry_members[] = {
    MEMBER(MEMBER_REAL, struct range_entry, default_host_us),
    {0},
};

static const struct member sample_members[] = {
    MEMBER(MEMBER_REAL, struct range_sample, time_us),
    MEMBER(MEMBER_REAL, struct range_sample, default_us),
    {0},
};

static void put_values(json_t *object, const char *key, const struct span *span,
                       const int64_t *values) {
    json_t *array = json_array();
    for (int i = 0; i < SPAN_KEYS && i < span->key_count; i++)
        json_array_append_new(array, json_integer(values[i]));
    json_object_set_new(object, key, array);
}

static json_t *entry_to_json(const struct span *span, const struct range_entry *entry) {
    json_t *object = members_to_json(entry_members, entry), *samples = json_array();
    put_values(object, "low", span, entry->range.low.at);
    put_values(object, "high", span, entry->range.high.at);
    if (entry->row.candidate)
        json_object_set_new(object, "row", members_to_json(row_members, &entry->row));
    for (size_t i = 0; i < entry->samples.count; i++) {
        json_t *sample = members_to_json(sample_members, &entry->samples.items[i]);
        put_values(sample, "at", span, entry->samples.items[i].point.at);
        json_array_append_new(samples, sample);
    }
    json_object_set_new(object, "samples", samples);
    return object;
}

json_t *range_table_to_json(const struct range_table *table) {
    const struct span *span = &table->span;
    json_t *object = problem_to_json(&span->top), *keys = json_array(), *sizes = json_array();
    json_t *entries = json_array();
    for (int i = 0; i < span->key_count; i++)
        json_array_append_new(keys, json_string(dimension_name(span->keys[i]).text));
    json_object_set_new(object, "keys", keys);
    put_values(object, "low", span, span->range.low.at);
    put_values(object, "steps", span, span->steps);
    for (const struct span_size *at = span->sizes; at < span->sizes + span->size_count; at++) {
        json_t *size = json_pack("{ss}", "size", dimension_name(at->dimension).text);
        put_values(size, "powers", span, (const int64_t[]){at->powers[0], at->powers[1]});
        json_array_append_new(sizes, size);
    }
    json_object_set_new(object, "sizes", sizes);
    json_object_update_new(object, members_to_json(table_members, table));
    for (size_t i = 0; i < table->entries.count; i++)
        json_array_append_new(entries, entry_to_json(span, &table->entries.items[i]));
    json_object_set_new(object, "entries", entries);
    return object;
}

/* A value for each key, from `least` to `most`. Keys that are not used get `least`. */
static bool get_values(const json_t *object, const char *key, const struct span *span,
                       int64_t least, int64_t most, int64_t *values, struct error *error) {
    const json_t *array = json_object_get(object, key);
    bool ok = json_array_size(array) == (size_t)span->key_count;
    for (int i = 0; i < SPAN_KEYS; i++) {
        const json_t *value = json_array_get(array, (size_t)i);
        values[i] = value ? json_integer_value(value) : least;
        ok &= (!value || json_is_integer(value)) && values[i] >= least && values[i] <= most;
    }
    return ok || error_set(error, "\"%s\" needs a whole number in range for each key", key);
}

static bool get_point(const json_t *object, const char *key, const struct span *span,
                      struct span_point *point, struct error *error) {
    return get_values(object, key, span, 1, MAX_ELEMENTS, point->at, error) &&
           (span_has_point(span, *point) || error_set(error, "\"%s\" lies outside the span", key));
}

static bool get_size(const json_t *name, const struct span *span, struct dimension *size,
                     struct error *error) {
    const char *text = json_is_string(name) ? json_string_value(name) : "";
    *size = dimension_size_called(&span->top, text);
    return size->field || error_set(error, "the problem has no size called \"%.40s\"", text);
}

static bool span_from_json(const json_t *object, struct span *span, struct error *error) {
    const json_t *keys = json_object_get(object, "keys"), *sizes = json_object_get(object, "sizes");
    if (!problem_from_json(object, &span->top, error))
        return false;
    if (!json_array_size(keys) || json_array_size(keys) > SPAN_KEYS ||
        json_array_size(sizes) > MAX_RUN_TIME_SIZES)
        return error_set(error, "\"keys\" or \"sizes\" has the wrong length");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (!get_size(json_array_get(keys, i), span, &span->keys[span->key_count++], error))
            return false;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *item = json_array_get(sizes, i);
        struct span_size *size = &span->sizes[span->size_count++];
        int64_t powers[SPAN_KEYS];
        if (!get_size(json_object_get(item, "size"), span, &size->dimension, error) ||
            !get_values(item, "powers", span, 0, MAX_POWER, powers, error))
            return false;
        *size = (struct span_size){size->dimension, {(int)powers[0], (int)powers[1]}};
    }
    if (span->key_count > 1 && dimension_equals(span->keys[0], span->keys[1]))
        return error_set(error, "a key is repeated");
    span->range.high = span_point_of(span, &span->top);
    return get_values(object, "low", span, 1, MAX_ELEMENTS, span->range.low.at, error) &&
           get_values(object, "steps", span, 1, MAX_ELEMENTS, span->steps, error) &&
           span_check(span, error);
}

static bool entry_from_json(const json_t *object, const struct span *span,
                            struct range_entry *entry, struct error *error) {
    const json_t *row = json_object_get(object, "row");
    const json_t *samples = json_object_get(object, "samples");
    members_blank(entry_members, entry, NULL);
    if (!members_from_json(entry_members, object, entry, error) ||
        !get_point(object, "low", span, &entry->range.low, error) ||
        !get_point(object, "high", span, &entry->range.high, error) ||
        (row && !row_from_json(row, &entry->row, error)))
        return false;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        struct range_sample sample = {.time_us = (double)NAN, .default_us = (double)NAN};
        if (!members_from_json(sample_members, json_array_get(samples, i), &sample, error) ||
            !get_point(json_array_get(samples, i), "at", span, &sample.point, error))
            return false;
        VEC_PUSH(&entry->samples, sample);
    }
    if (!range_holds(entry->range, entry->range.low))
        return error_set(error, "its range is empty");
    for (size_t i = 0; i < entry->samples.count; i++)
        if (!range_holds(entry->range, entry->samples.items[i].point))
            return error_set(error, "a sample lies outside its range");
    return !row || (row_can_serve_a_range(&entry->row) && entry->samples.count) ||
           error_set(error, "its candidate was not verified for a range");
}

static double count_points(const struct span *span, struct range range) {
    return (double)span_count_values(span, range, 0) * (double)span_count_values(span, range, 1);
}

static int by_low_end(const void *left, const void *right) {
    const struct range_entry *a = left, *b = right;
    return points_order(a->range.low, b->range.low);
}

/* Sorts them too. Ranges that do not overlap fill the span if they have as many points. */
static bool check_entries(struct range_table *table, struct error *error) {
    const struct range_entry *first = table->entries.items, *end = first + table->entries.count;
    double points = 0;
    VEC_SORT(&table->entries, by_low_end);
    for (const struct range_entry *a = first; a < end; a++) {
        points += count_points(&table->span, a->range);
        for (const struct range_entry *b = a + 1;
             b < end && b->range.low.at[0] <= a->range.high.at[0]; b++)
            if (b->range.low.at[1] <= a->range.high.at[1] &&
                a->range.low.at[1] <= b->range.high.at[1])
                return error_set(error, "two entries overlap");
    }
    if (points != count_points(&table->span, table->span.range))
        return error_set(error, "the entries do not fill the span");
    return !table->pinned || (table->entries.count == 1 && first->row.candidate) ||
           error_set(error, "a pinned table needs a single entry, with a row");
}

bool range_table_from_json(const json_t *object, struct range_table *table, struct error *error) {
    const json_t *entries = json_object_get(object, "entries");
    *table = (struct range_table){.wall_s = (double)NAN};
    if (!span_from_json(object, &table->span, error) ||
        !members_from_json(table_members, object, table, error))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        VEC_PUSH(&table->entries, (struct range_entry){0});
        if (!entry_from_json(json_array_get(entries, i), &table->span, &table->entries.items[i],
                             error))
            return error_prefix(error, "entry %zu", i + 1);
    }
    return table->entries.count ? check_entries(table, error)
                                : error_set(error, "\"entries\" is missing");
}
