/* Growable arrays. Declare one as `struct sizes VEC_OF(int);`; all zeros is an empty one. */
#ifndef KERNRANK_BASE_VEC_H
#define KERNRANK_BASE_VEC_H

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

#define VEC_FREE(vec) \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size) NEVER_NULL;

/* A list that owns its strings. */
struct strings VEC_OF(char *);

void strings_add(struct strings *list, const char *text);
bool strings_contain(const struct strings *list, const char *text);
struct strings strings_copy(const struct strings *list);
void strings_free(struct strings *list);

#endif
