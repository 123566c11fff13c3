/* Reads //kr include and //kr options. Private to this folder. */
#ifndef KERNRANK_KERNEL_COMPILER_DIRECTIVES_H
#define KERNRANK_KERNEL_COMPILER_DIRECTIVES_H

#include "kernel/directive_parser.h"

bool compiler_directive_read_include(struct directive_parser *r);
bool compiler_directive_read_options(struct directive_parser *r);

#endif
