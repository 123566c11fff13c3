/* Growable arrays. Declare one as `struct sizes VEC_OF(int);`; all zeros is an empty one. */
#ifndef KERNRANK_BASE_VEC_H
#define KERNRANK_BASE_VEC_H

#include <string.h>

#include "base/alloc.h"

#define VEC_OF(type)            \
    {                           \
        type *items;            \
        size_t count, capacity; \
    }

/* Appends a value, which must not be read from the vector itself. */
#define VEC_PUSH(vec, ...)                                                                 \
    ((vec)->items =                                                                        \
         vec_grow((vec)->items, &(vec)->capacity, (vec)->count + 1, sizeof *(vec)->items), \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

/* These keep the order of the other items. They evaluate their arguments more than once. */
#define VEC_INSERT(vec, at, value)                              \
    (VEC_PUSH(vec, value),                                      \
     memmove((vec)->items + (at) + 1, (vec)->items + (at),      \
             ((vec)->count - 1 - (at)) * sizeof *(vec)->items), \
     (void)((vec)->items[at] = (value)))
#define VEC_REMOVE(vec, at)                               \
    memmove((vec)->items + (at), (vec)->items + (at) + 1, \
            (--(vec)->count - (at)) * sizeof *(vec)->items)

/* An empty vector may have no array, which qsort does not allow. */
#define VEC_SORT(vec, order) \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, order) : (void)0)

/* Sorts numbers, and keeps each value once. */
#define VEC_SORT_DISTINCT(vec, order)                                   \
    do {                                                                \
        VEC_SORT(vec, order);                                           \
        size_t kept_ = 0;                                               \
        for (size_t at_ = 0; at_ < (vec)->count; at_++)                 \
            if (!kept_ || (vec)->items[at_] != (vec)->items[kept_ - 1]) \
                (vec)->items[kept_++] = (vec)->items[at_];              \
        (vec)->count = kept_;                                           \
    } while (0)

#define VEC_FREE(vec) \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Like SCOPED, for a vector whose items own nothing. `items` is its first member. */
#define SCOPED_VEC(tag) SCOPED_PTR struct tag

/* For a vector of structs that own memory; `free_item` gets the address of each. */
#define VEC_FREE_WITH(vec, free_item)                               \
    do {                                                            \
        for (size_t item_at = 0; item_at < (vec)->count; item_at++) \
            free_item(&(vec)->items[item_at]);                      \
        VEC_FREE(vec);                                              \
    } while (0)

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size) NEVER_NULL;

/* A list that owns its strings. */
struct strings VEC_OF(char *);

void strings_add(struct strings *list, const char *text);
void strings_add_new(struct strings *list, const char *text); /* unless the list has it */
bool strings_contain(const struct strings *list, const char *text);
struct strings strings_copy(const struct strings *list);
void strings_free(struct strings *list);

#endif
