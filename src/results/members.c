#include "results/members.h"

#include <stdio.h>

enum { REAL_DIGITS = 10 };

/* Stands for any vector, whose items it sees as bytes. */
struct __attribute__((may_alias)) any_vector VEC_OF(char);

static bool is_vector(const struct member *member) {
    return member->kind == MEMBER_REALS || member->kind == MEMBER_STRUCTS;
}

void members_blank(const struct member *table, void *owner, const char *text) {
    for (; table->key; table++) {
        void *value = (char *)owner + table->offset;
        if (table->kind == MEMBER_REAL)
            *(double *)value = (double)NAN;
        else if (table->kind == MEMBER_STRING)
            *(char **)value = xstrdup_or_null(text);
    }
}

void members_duplicate(const struct member *table, void *owner) {
    for (; table->key; table++) {
        void *value = (char *)owner + table->offset;
        struct any_vector *vector = value;
        if (table->kind == MEMBER_STRING)
            *(char **)value = xstrdup_or_null(*(char **)value);
        if (!is_vector(table))
            continue;
        vector->capacity = vector->count;
        vector->items = vector->count ? xmemdup(vector->items, vector->count * table->size) : NULL;
        for (size_t i = 0; table->items && i < vector->count; i++)
            members_duplicate(table->items, vector->items + i * table->size);
    }
}

void members_free(const struct member *table, void *owner) {
    for (; table->key; table++) {
        void *value = (char *)owner + table->offset;
        struct any_vector *vector = value;
        if (table->kind == MEMBER_STRING)
            free(*(char **)value);
        for (size_t i = 0; table->items && i < vector->count; i++)
            members_free(table->items, vector->items + i * table->size);
        if (is_vector(table))
            free(vector->items);
    }
}

json_t *json_from_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    SCOPED_PTR char *mended = xstrdup(text);
    for (char *at = mended; *at;) {
        size_t length = text_decode(at, NULL);
        if (!length)
            *at = '?';
        at += length;
    }
    return json_string(mended);
}

static int add_to_buffer(const char *bytes, size_t count, void *buffer) {
    strbuf_add_bytes(buffer, bytes, count);
    return 0;
}

void json_add_compact(const json_t *json, struct strbuf *out) {
    json_dump_callback(json, add_to_buffer, out,
                       JSON_COMPACT | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(REAL_DIGITS));
}

double json_rounded(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", REAL_DIGITS, value);
    return strtod(text, NULL);
}

json_t *json_from_texts(const struct strings *texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_from_text(texts->items[i]));
    return array;
}

json_t *json_from_triple(const int64_t *sizes) {
    return json_pack("[III]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

json_t *json_from_flags(const struct choice *choices, unsigned flags) {
    json_t *names = json_array();
    for (; choices->name; choices++)
        if (flags & (unsigned)choices->value)
            json_array_append_new(names, json_string(choices->name));
    return names;
}

static json_t *vector_to_json(const struct member *member, const struct any_vector *vector) {
    json_t *array = vector->count ? json_array() : NULL;
    for (size_t i = 0; i < vector->count; i++) {
        const void *item = vector->items + i * member->size;
        json_array_append_new(array, member->items ? members_to_json(member->items, item)
                                                   : json_real(*(const double *)item));
    }
    return array;
}

static json_t *value_to_json(const struct member *member, const void *value) {
    const int64_t *integers = value;
    switch (member->kind) {
    case MEMBER_STRING:
        return *(char *const *)value ? json_from_text(*(char *const *)value) : NULL;
    case MEMBER_TEXT:
        return *(const char *)value ? json_from_text(value) : NULL;
    case MEMBER_REAL:
        return json_real(*(const double *)value); /* NULL unless it is finite */
    case MEMBER_INTEGER:
        return *integers ? json_integer(*integers) : NULL;
    case MEMBER_TRIPLE:
        return json_from_triple(integers);
    case MEMBER_BOOL:
        return *(const bool *)value ? json_true() : NULL;
    case MEMBER_CHOICE:
        return json_string(choice_name(member->choices, *(const int *)value));
    case MEMBER_FLAGS:
        return *(const unsigned *)value ? json_from_flags(member->choices, *(const unsigned *)value)
                                        : NULL;
    case MEMBER_REALS:
    case MEMBER_STRUCTS:
        return vector_to_json(member, value);
    }
    return NULL;
}

json_t *members_to_json(const struct member *table, const void *owner) {
    json_t *object = json_object();
    for (; table->key; table++) {
        json_t *value = value_to_json(table, (const char *)owner + table->offset);
        if (value)
            json_object_set_new_nocheck(object, table->key, value);
    }
    return object;
}

static const struct choice *find_choice(const struct choice *choices, const json_t *name) {
    for (; json_is_string(name) && choices->name; choices++)
        if (strcmp(choices->name, json_string_value(name)) == 0)
            return choices;
    return NULL;
}

static bool triple_from_json(const json_t *json, int64_t *triple) {
    bool ok = json_array_size(json) == 3;
    for (size_t i = 0; ok && i < 3; i++) {
        ok = json_is_integer(json_array_get(json, i));
        triple[i] = json_integer_value(json_array_get(json, i));
    }
    return ok;
}

static bool flags_from_json(const struct choice *choices, const json_t *json, unsigned *flags) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        const struct choice *choice = find_choice(choices, json_array_get(json, i));
        if (!choice)
            return false;
        *flags |= (unsigned)choice->value;
    }
    return json_is_array(json);
}

static bool value_from_json(const struct member *member, const json_t *json, void *value) {
    const char *text = json_string_value(json);
    switch (member->kind) {
    case MEMBER_STRING:
        free(*(char **)value);
        *(char **)value = xstrdup_or_null(text);
        return text != NULL;
    case MEMBER_TEXT:
        text_copy(value, member->size, text ? text : "");
        return text != NULL;
    case MEMBER_REAL:
        *(double *)value = json_number_value(json);
        return json_is_number(json);
    case MEMBER_INTEGER:
        *(int64_t *)value = json_integer_value(json);
        return json_is_integer(json);
    case MEMBER_TRIPLE:
        return triple_from_json(json, value);
    case MEMBER_BOOL:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json);
    case MEMBER_CHOICE: {
        const struct choice *choice = find_choice(member->choices, json);
        *(int *)value = choice ? choice->value : 0;
        return choice != NULL;
    }
    case MEMBER_FLAGS:
        return flags_from_json(member->choices, json, value);
    default:
        return false;
    }
}

static bool vector_from_json(const struct member *member, const json_t *array,
                             struct any_vector *vector, struct error *error) {
    vector->capacity = json_array_size(array);
    vector->items = xcalloc(vector->capacity, member->size);
    for (size_t i = 0; i < vector->capacity; i++) {
        void *item = vector->items + vector->count++ * member->size;
        if (!member->items) {
            *(double *)item = json_number_value(json_array_get(array, i));
            continue;
        }
        members_blank(member->items, item, "");
        if (!members_from_json(member->items, json_array_get(array, i), item, error))
            return false;
    }
    return true;
}

bool members_from_json(const struct member *table, const json_t *object, void *owner,
                       struct error *error) {
    if (!json_is_object(object))
        return error_set(error, "an object is missing");
    for (; table->key; table++) {
        const json_t *json = json_object_get(object, table->key);
        void *value = (char *)owner + table->offset;
        if (!json || json_is_null(json))
            continue;
        if (is_vector(table) && !vector_from_json(table, json, value, error))
            return false;
        if (!is_vector(table) && !value_from_json(table, json, value))
            return error_set(error, "\"%s\" has a value of the wrong kind", table->key);
    }
    return true;
}
