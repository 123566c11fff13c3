/* A hash map from strings to positions or to addresses. All zeros is an empty one. */
#ifndef KERNRANK_BASE_STRMAP_H
#define KERNRANK_BASE_STRMAP_H

#include <stdbool.h>
#include <stddef.h>

#include "base/alloc.h"

struct strmap {
    struct strmap_slot *slots;
    size_t count, capacity;
};

/* `value` may be NULL, to test for the key alone. */
bool strmap_get(const struct strmap *map, const char *key, size_t *value);
/* Copies the key. Returns false if it was there already; its value is replaced. */
bool strmap_put(struct strmap *map, const char *key, size_t value);
/* Gives the key's number, counting from 0 in the order of arrival, and says whether it is new. */
bool strmap_number(struct strmap *map, const char *key, size_t *number);
/* Get and put for addresses; that of a missing key is NULL. */
void *strmap_find(const struct strmap *map, const char *key);
void strmap_link(struct strmap *map, const char *key, void *address);
void strmap_free(struct strmap *map);

#endif
