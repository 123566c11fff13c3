/* Keys are the dimensions, all whole numbers, by which a dispatch table is looked up. */
#ifndef KERNRANK_PROBLEM_KEYS_H
#define KERNRANK_PROBLEM_KEYS_H

#include "problem/dimension.h"

enum { MAX_KEYS = 8 };

struct keys {
    struct dimension at[MAX_KEYS];
    int count; /* 0 for a lone problem */
};

/* A value for each key, and zeros after those. */
struct tuple {
    int64_t at[MAX_KEYS];
};

/* The problem's sizes: m, n, k and batch, or the sides of its shape. */
struct keys keys_of_sizes(const struct problem *problem);
/* Those that the problem has of a list separated by commas. A shape stands for all its sides. */
struct keys keys_named(const struct problem *problem, const char *list);
/* Whether each name in the list is that of a possible key of some operation, and none repeats. */
bool keys_check_names(const char *list, struct error *error);
bool keys_have(const struct keys *keys, struct dimension dimension);
/* The position of the key of that name, or -1. */
int keys_find(const struct keys *keys, const char *name);
struct tuple keys_tuple(const struct keys *keys, const struct problem *problem);
/* Appends "m=128 n=64". */
void keys_format(const struct keys *keys, const struct tuple *tuple, struct strbuf *out);
/* Lexicographic: negative, zero or positive. */
int tuple_compare(const struct tuple *a, const struct tuple *b);

#endif
