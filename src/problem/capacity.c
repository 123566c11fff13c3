#include "problem/capacity.h"

#include <inttypes.h>

#define UP_TO "=.."

void capacity_format(const struct capacity *capacity, struct strbuf *out) {
    for (int i = 0; i < capacity->count; i++)
        strbuf_printf(out, "%c%s" UP_TO "%" PRId64, i ? ',' : ':',
                      dimension_plain_name(capacity->sizes[i]).text, capacity->most[i]);
}

size_t capacity_start(const char *config) {
    const char *colon = strrchr(config, ':');
    const char *equals = colon ? strchr(colon, '=') : NULL;
    return equals && text_starts_with(equals, UP_TO) ? (size_t)(colon - config) : strlen(config);
}

static bool comes_after(struct dimension a, struct dimension b) {
    return a.field != b.field ? a.field > b.field : a.axis > b.axis;
}

static bool add_size(char *text, const struct problem *problem, struct capacity *capacity,
                     struct error *error) {
    char *mark = strstr(text, UP_TO);
    int64_t most;
    if (!mark || !text_to_integer(mark + strlen(UP_TO), &most) || most < 1 || most > MAX_ELEMENTS)
        return error_set(error, "\"%.40s\" is not a size and its limit, such as n" UP_TO "16",
                         text);
    *mark = '\0';
    struct dimension size = dimension_size_called(problem, text);
    if (!size.field)
        return error_set(error, "the problem has no size called \"%.40s\"", text);
    if (capacity->count == MAX_RUN_TIME_SIZES ||
        (capacity->count && !comes_after(size, capacity->sizes[capacity->count - 1])))
        return error_set(error, "%s is repeated, or not in the order of the problem's fields",
                         text);
    if (dimension_size(size, problem) > most)
        return error_set(error, "it takes %s up to %" PRId64 ", not %" PRId64, text, most,
                         dimension_size(size, problem));
    capacity->sizes[capacity->count] = size;
    capacity->most[capacity->count++] = most;
    return true;
}

bool capacity_parse(const char *config, const struct problem *problem, struct capacity *capacity,
                    struct error *error) {
    SCOPED(strings) sizes = {0};
    const char *text = config + capacity_start(config);
    *capacity = (struct capacity){0};
    if (*text)
        text_split(text + 1, ',', &sizes);
    for (size_t i = 0; i < sizes.count; i++)
        if (!add_size(sizes.items[i], problem, capacity, error))
            return false;
    return true;
}

bool capacity_has_sizes_of(const struct capacity *a, const struct capacity *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = dimension_equals(a->sizes[i], b->sizes[i]);
    return same;
}

bool capacity_resize(const struct capacity *capacity, const int64_t *values,
                     const struct problem *problem, struct problem *resized, struct error *error) {
    *resized = *problem;
    for (int i = 0; i < capacity->count; i++)
        dimension_set_size(capacity->sizes[i], resized, values[i]);
    return problem->operation->complete(resized, error);
}

void capacity_values(const struct capacity *capacity, const struct problem *problem,
                     int64_t values[MAX_RUN_TIME_SIZES]) {
    for (int i = 0; i < capacity->count; i++)
        values[i] = dimension_size(capacity->sizes[i], problem);
}
