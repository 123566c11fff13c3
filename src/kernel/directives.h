/* Reads the //kr lines of a kernel file. Private to this folder. */
#ifndef KERNRANK_KERNEL_DIRECTIVES_H
#define KERNRANK_KERNEL_DIRECTIVES_H

#include "kernel/declarations.h"

/* A file without source or directives. */
struct kernel_file *kernel_file_new(const char *path) NEVER_NULL;
/* Adds all the directives in a text. Errors give the file's path and the line. */
bool directives_read(struct kernel_file *file, const char *directives, struct error *error);
/* Adds one directive, given as the text after "//kr". */
bool directive_parse(struct kernel_file *file, const char *text, int line, struct error *error);
/* The name of directive number `index`, or NULL past the last. */
const char *directive_name(size_t index);

#endif
