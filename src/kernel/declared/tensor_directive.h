/* Reads the directives input and output. Private to this folder. */
#ifndef KERNRANK_KERNEL_DECLARED_TENSOR_DIRECTIVE_H
#define KERNRANK_KERNEL_DECLARED_TENSOR_DIRECTIVE_H

#include "kernel/declared/parser.h"

bool tensor_directive_read_input(struct declaration_parser *p);
bool tensor_directive_read_output(struct declaration_parser *p);
/* How many of that role have been read. */
int tensor_directive_count(const struct declaration *declaration, enum tensor_role role);

#endif
