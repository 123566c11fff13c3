/* Parses the integer expressions of directives, which runtime/expression.h evaluates. */
#ifndef KERNRANK_KERNEL_EXPRESSION_H
#define KERNRANK_KERNEL_EXPRESSION_H

#include "base/vec.h"
#include "kernel/scanner.h"
#include "runtime/expression.h"

struct symbol {
    struct word name;
    int level; /* its value is known once this many tunables have theirs */
};

/* The names and the expressions of one file. All zeros is an empty set. */
struct expressions {
    struct VEC_OF(struct symbol) symbols;
    struct VEC_OF(struct runtime_node) nodes;
    struct VEC_OF(int) levels; /* of each node */
};

/* The position of a name among the symbols, or -1. */
int expressions_find(const struct expressions *set, const char *name);
void expressions_free(struct expressions *set);

/* Reads as much as makes an expression; 0 on failure. */
int expression_parse(struct expressions *set, struct scanner *scanner);
/* The highest level among its symbols. */
int expression_level(const struct expressions *set, int expression);

#endif
