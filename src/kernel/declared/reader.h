/* Reads the directives that declare an operation; see kernrank-operation(7). It runs no code. */
#ifndef KERNRANK_KERNEL_DECLARED_READER_H
#define KERNRANK_KERNEL_DECLARED_READER_H

#include "problem/operation.h"

#define OPERATION_DIRECTIVE "operation"

/* The name of such a directive, or NULL past the last. */
const char *declaration_directive_name(size_t index);
/* Whether the text after "//kr" is one of them. */
bool declaration_has_directive(const char *words);

/* Registers the operation that these directives declare, and passes over any others. `code_digest`
 * stands for the rest of its file. Errors give `path` and the line. */
const struct operation *declaration_read(const char *path, const char *directives,
                                         uint64_t code_digest, struct error *error);
/* The same from an operation's `declaration`. */
const struct operation *declaration_restore(const char *text, struct error *error);
/* Whether a declared operation's tensor in that slot is an output. */
bool declaration_writes(const struct operation *operation, int slot);

#endif
