#include "problem/keys.h"

#include <inttypes.h>
#include <strings.h>

bool keys_have(const struct keys *keys, struct dimension dimension) {
    for (int i = 0; i < keys->count; i++)
        if (dimension_equals(keys->at[i], dimension))
            return true;
    return false;
}

static void add_key(struct keys *keys, struct dimension dimension) {
    if (!keys_have(keys, dimension) && keys->count < MAX_KEYS)
        keys->at[keys->count++] = dimension;
}

static bool can_be_key(const struct field *field) {
    return field->extent || (field->kind == FIELD_INTEGER && !field->label);
}

static bool goes_by(struct dimension dimension, const char *name) {
    return can_be_key(dimension.field) &&
           (dimension_is_called(dimension, name) || !strcasecmp(dimension.field->key, name));
}

struct keys keys_of_sizes(const struct problem *problem) {
    struct keys keys = {0};
    for (const struct field *field = problem->operation->fields; field->key; field++)
        for (int axis = 0; field->extent && axis < dimension_count(field, problem); axis++)
            add_key(&keys, (struct dimension){field, axis});
    return keys;
}

struct keys keys_named(const struct problem *problem, const char *list) {
    struct keys keys = {0};
    SCOPED(strings) names = {0};
    text_split(list, ',', &names);
    for (size_t i = 0; i < names.count; i++)
        for (const struct field *field = problem->operation->fields; field->key; field++)
            for (int axis = 0; axis < dimension_count(field, problem); axis++)
                if (goes_by((struct dimension){field, axis}, names.items[i]))
                    add_key(&keys, (struct dimension){field, axis});
    return keys;
}

static bool check_name(const char *name, struct error *error) {
    struct suggestion nearest = {name, .hint = "; keys are sizes, such as n or shape[0]"};
    bool is_field = false;
    for (size_t i = 0; operation_at(i); i++) {
        for (const struct field *field = operation_at(i)->fields; field->key; field++) {
            for (int axis = 0; axis < (field->kind == FIELD_SHAPE ? MAX_RANK : 1); axis++)
                if (goes_by((struct dimension){field, axis}, name))
                    return true;
            is_field |= !strcasecmp(field->key, name);
            if (can_be_key(field) && strlen(name) > 1)
                suggestion_offer(&nearest, field->key);
        }
    }
    if (is_field)
        return error_set(error, "%s is no size, so it cannot be a key", name);
    return error_set(error, "unknown key \"%.60s\"%s", name, nearest.hint);
}

bool keys_check_names(const char *list, struct error *error) {
    SCOPED(strings) names = {0};
    text_split(list, ',', &names);
    bool ok = names.count <= MAX_KEYS || error_set(error, "the limit is %d keys", MAX_KEYS);
    for (size_t i = 0; ok && i < names.count; i++) {
        ok = check_name(names.items[i], error);
        for (size_t j = 0; ok && j < i; j++)
            ok = strcasecmp(names.items[i], names.items[j]) != 0 ||
                 error_set(error, "%s is repeated", names.items[i]);
    }
    return ok;
}

int keys_find(const struct keys *keys, const char *name) {
    for (int i = 0; i < keys->count; i++)
        if (dimension_is_called(keys->at[i], name))
            return i;
    return -1;
}

struct tuple keys_tuple(const struct keys *keys, const struct problem *problem) {
    struct tuple tuple = {0};
    for (int i = 0; i < keys->count; i++)
        tuple.at[i] = (int64_t)dimension_coordinate(keys->at[i], problem);
    return tuple;
}

void keys_format(const struct keys *keys, const struct tuple *tuple, struct strbuf *out) {
    for (int i = 0; i < keys->count; i++)
        strbuf_printf(out, "%s%s=%" PRId64, i ? " " : "", dimension_name(keys->at[i]).text,
                      tuple->at[i]);
}

int tuple_compare(const struct tuple *a, const struct tuple *b) {
    for (int i = 0; i < MAX_KEYS; i++)
        if (a->at[i] != b->at[i])
            return a->at[i] < b->at[i] ? -1 : 1;
    return 0;
}
