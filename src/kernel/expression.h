/* Parses the integer expressions of directives, which runtime/expression.h evaluates. */
#ifndef KERNRANK_KERNEL_EXPRESSION_H
#define KERNRANK_KERNEL_EXPRESSION_H

#include "base/vec.h"
#include "kernel/scanner.h"
#include "runtime/expression.h"

/* A symbol's name is a macro's, or is written "sizes.n" or "varies(n)". */
#define SIZES_PREFIX "sizes."
#define VARIES_PREFIX "varies("

struct symbol {
    struct word name;
    int level;      /* its value is known once this many tunables have theirs */
    int line;       /* of its directive */
    bool is_hidden; /* from the code, which has no use for its macro or declares the name itself */
};

/* The names and the expressions of one file. All zeros is an empty set. */
struct expressions {
    struct VEC_OF(struct symbol) symbols;
    struct VEC_OF(struct runtime_node) nodes;
    struct VEC_OF(int) levels; /* of each node */
};

/* The position of a name among the symbols, or -1. */
int expressions_find(const struct expressions *set, const char *name);
/* The same for "sizes.NAME" and "varies(NAME)". */
int expressions_find_size(const struct expressions *set, const char *name);
int expressions_find_varies(const struct expressions *set, const char *name);
bool symbol_is_macro(const struct symbol *symbol);
void expressions_free(struct expressions *set);

/* Reads as much as makes an expression; 0 on failure. */
int expression_parse(struct expressions *set, struct scanner *scanner);
/* The same, up to the first binary operator outside brackets. */
int expression_parse_operand(struct expressions *set, struct scanner *scanner);
/* Whether any node from number `first` on, counting from 0, is a member of sizes. */
bool expressions_use_sizes(const struct expressions *set, size_t first);
/* The highest level among its symbols. */
int expression_level(const struct expressions *set, int expression);

#endif
