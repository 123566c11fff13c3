#include "base/strmap.h"

#include <string.h>

#include "base/alloc.h"
#include "base/random.h"

struct strmap_slot {
    char *key;
    size_t value;
};

static struct strmap_slot *slot_for(const struct strmap *map, const char *key) {
    size_t at = hash_text(0, key) & (map->capacity - 1);
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct strmap *map) {
    struct strmap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

bool strmap_get(const struct strmap *map, const char *key, size_t *value) {
    if (!map->count)
        return false;
    const struct strmap_slot *slot = slot_for(map, key);
    if (slot->key && value)
        *value = slot->value;
    return slot->key != NULL;
}

bool strmap_put(struct strmap *map, const char *key, size_t value) {
    if (3 * (map->count + 1) > 2 * map->capacity)
        grow(map);
    struct strmap_slot *slot = slot_for(map, key);
    slot->value = value;
    if (slot->key)
        return false;
    slot->key = xstrdup(key);
    map->count++;
    return true;
}

bool strmap_number(struct strmap *map, const char *key, size_t *number) {
    *number = map->count;
    return !strmap_get(map, key, number) && strmap_put(map, key, *number);
}

void *strmap_find(const struct strmap *map, const char *key) {
    return map->count ? (void *)(uintptr_t)slot_for(map, key)->value : NULL;
}

void strmap_link(struct strmap *map, const char *key, void *address) {
    strmap_put(map, key, (uintptr_t)address);
}

void strmap_free(struct strmap *map) {
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].key);
    free(map->slots);
    *map = (struct strmap){0};
}
