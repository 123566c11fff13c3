/* What the readers of a declaration's directives share. Private to this folder. */
#ifndef KERNRANK_KERNEL_DECLARED_PARSER_H
#define KERNRANK_KERNEL_DECLARED_PARSER_H

#include "kernel/declared/declaration.h"

struct declaration_parser {
    struct declaration *declaration;
    struct scanner scanner;
    struct error *error;
    bool is_saved; /* the text comes from results, not from its file */
};

/* A word in lower case, which the declaration then owns. */
bool declaration_read_name(struct declaration_parser *p, const char *what, const char **name);
/* Fails if a field, a value, a type or a tensor has the name. */
bool declaration_check_new_name(struct declaration_parser *p, const char *name);
/* That of a field or a tensor, which generated code uses too. */
bool declaration_read_new_name(struct declaration_parser *p, const char **name);
bool declaration_read_expression(struct declaration_parser *p, int *expression);

#endif
