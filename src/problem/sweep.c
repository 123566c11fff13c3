#include "problem/sweep.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/integer.h"

bool sweep_refuse(const struct field *field, size_t limit, struct error *error) {
    if (limit == 1)
        return error_in_field(error, field->key, "takes one value here, not a sweep");
    return error_in_field(error, field->key, "the sweep makes more than the limit of %zu problems",
                          limit);
}

struct progression {
    int64_t first, last, step;
    bool multiplies;
};

static bool parse_range(const struct field *field, const char *text, struct progression *range,
                        struct error *error) {
    SCOPED_PTR char *first = xstrdup(text);
    char *last = strstr(first, "..");
    *last = '\0';
    last += 2;
    char *step = strchr(last, ':');
    if (step)
        *step++ = '\0';
    *range =
        (struct progression){.step = 1, .multiplies = step && tolower((unsigned char)*step) == 'x'};
    bool ok = text_to_integer(first, &range->first) && text_to_integer(last, &range->last) &&
              (!step || text_to_integer(step + range->multiplies, &range->step));
    if (!ok)
        return error_in_field(error, field->key,
                              "\"%.60s\" is not a range such as 1..8, 128..1024:128 or 64..4096:x2",
                              text);
    if (range->first < (range->multiplies ? 1 : 0) || range->last > MAX_ELEMENTS)
        return error_in_field(error, field->key, "the range %.60s must lie between 1 and 2^46",
                              text);
    if (range->last < range->first)
        return error_in_field(error, field->key, "the range %.60s ends before it starts", text);
    if (range->step < (range->multiplies ? 2 : 1))
        return error_in_field(error, field->key, "the step of %.60s never gets to the end", text);
    return true;
}

static bool expand_range(const struct field *field, const char *text, size_t limit,
                         struct strings *values, struct error *error) {
    struct progression range;
    if (!parse_range(field, text, &range, error))
        return false;
    if (!range.multiplies && (uint64_t)((range.last - range.first) / range.step) >= limit)
        return sweep_refuse(field, limit, error);
    for (int64_t value = range.first; value <= range.last;) {
        char *number = xasprintf("%" PRId64, value);
        VEC_PUSH(values, number);
        value = range.multiplies ? saturating_mul(value, range.step)
                                 : saturating_add(value, range.step);
    }
    return true;
}

/* Nobody writes the value 96 as 096, so "4,096" is one number with a separator in it. */
static bool looks_like_thousands(const char *item) {
    return item[0] == '0' && strspn(item, "0123456789") == 3;
}

static bool expand_list(const struct field *field, const char *text, size_t limit,
                        struct strings *values, struct error *error) {
    bool sizes = field->kind == FIELD_INTEGER || field->kind == FIELD_SHAPE, ok = true;
    SCOPED(strings) items = {0};
    text_split(text, ',', &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        const char *item = items.items[i];
        if (!*item && items.count > 1)
            ok = error_in_field(error, field->key, "the list \"%.60s\" has an empty item", text);
        else if (sizes && i > 0 && looks_like_thousands(item))
            ok = error_in_field(error, field->key,
                                "commas sweep; write \"%.60s\" without thousands separators", text);
        else if (sizes && strstr(item, ".."))
            ok = expand_range(field, item, limit, values, error);
        else
            strings_add(values, item);
        if (ok && values->count > limit)
            ok = sweep_refuse(field, limit, error);
    }
    return ok;
}

/* Replaces each shape so far by one for each size of the next axis. */
static void extend_shapes(struct strings *shapes, const struct strings *sizes, bool first_axis) {
    struct strings longer = {0};
    for (size_t i = 0; i < shapes->count; i++)
        for (size_t j = 0; j < sizes->count; j++)
            VEC_PUSH(&longer,
                     xasprintf("%s%s%s", shapes->items[i], first_axis ? "" : "x", sizes->items[j]));
    strings_free(shapes);
    *shapes = longer;
}

size_t sweep_size_length(const char *text) {
    size_t length = 0;
    while (text[length] && (!strchr("xX", text[length]) || (length && text[length - 1] == ':')))
        length++;
    return length;
}

static bool expand_shape(const struct field *field, const char *text, size_t limit,
                         struct strings *values, struct error *error) {
    strings_add(values, "");
    for (int axis = 0; axis < MAX_RANK; axis++) {
        size_t length = sweep_size_length(text);
        SCOPED_PTR char *list = xstrndup(text, length);
        SCOPED(strings) sizes = {0};
        if (!expand_list(field, list, limit, &sizes, error))
            return false;
        if (values->count * sizes.count > limit)
            return sweep_refuse(field, limit, error);
        extend_shapes(values, &sizes, axis == 0);
        if (!text[length])
            return true;
        text += length + 1;
    }
    return error_in_field(error, field->key, "has more than the limit of %d axes", MAX_RANK);
}

bool sweep_expand(const struct field *field, const char *text, size_t limit, struct strings *values,
                  struct error *error) {
    if (field->kind == FIELD_TEXT) {
        strings_add(values, text);
        return true;
    }
    return (field->kind == FIELD_SHAPE ? expand_shape : expand_list)(field, text, limit, values,
                                                                     error);
}
