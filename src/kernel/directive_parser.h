/* What the readers of directives share. Private to this folder. */
#ifndef KERNRANK_KERNEL_DIRECTIVE_PARSER_H
#define KERNRANK_KERNEL_DIRECTIVE_PARSER_H

#include "kernel/declarations.h"

struct directive_parser {
    struct kernel_file *file;
    struct scanner scanner;
    struct statement statement; /* its kind and line are filled in */
    struct error *error;
    bool takes_sizes; /* whether the next expression may use them */
};

/* A word with up to `most` expressions in brackets after it. */
struct clause {
    const char *name;
    int *expressions, most;
    bool takes_sizes;
};

bool directive_read_expression(struct directive_parser *r, int *expression);
/* Reads "(E)", or up to `most` expressions with commas between them. */
bool directive_read_arguments(struct directive_parser *r, int *expressions, int most);
/* Reads whichever of the clauses comes next. `expected` lists them for the error. */
bool directive_read_clause(struct directive_parser *r, const struct clause *clauses, size_t count,
                           const char *expected);
/* Fails unless the name is in upper case and is not reserved. */
bool directive_check_name(struct directive_parser *r, const char *name);
/* The name in lower case, for a member of `structure`. Fails if that is a keyword of C++. */
bool directive_name_member(struct directive_parser *r, const char *structure, struct word name,
                           struct word *member);
/* The operands of the file's operations, and the workspace. */
struct strings directive_operand_names(const struct directive_parser *r);

#endif
