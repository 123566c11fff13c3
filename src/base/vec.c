#include "base/vec.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    size_t grown = *capacity + *capacity / 2 + 4;
    *capacity = grown > needed ? grown : needed;
    return xrealloc(items, *capacity, size);
}

void strings_add(struct strings *list, const char *text) {
    char *copy = xstrdup(text);
    VEC_PUSH(list, copy);
}

bool strings_contain(const struct strings *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void strings_add_new(struct strings *list, const char *text) {
    if (!strings_contain(list, text))
        strings_add(list, text);
}

struct strings strings_copy(const struct strings *list) {
    struct strings copy = {0};
    for (size_t i = 0; i < list->count; i++)
        strings_add(&copy, list->items[i]);
    return copy;
}

void strings_free(struct strings *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    VEC_FREE(list);
}
