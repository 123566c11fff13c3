/* Finds out how code that was not written for kernrank uses the names of its directives. Private to
 * this folder. */
#ifndef KERNRANK_KERNEL_CODE_SCAN_H
#define KERNRANK_KERNEL_CODE_SCAN_H

#include "kernel/declarations.h"

/* After the directives are read. Decides whether the file is standalone and, if so, whether it
 * needs the prelude, which symbols are hidden, and where its settings are. Fails if a tunable
 * cannot reach the code. */
bool code_scan(struct kernel_file *file, const struct strings *header_paths, struct error *error);
/* A checksum of source, which ignores comments and the width of blanks. */
uint64_t code_digest(uint64_t seed, const char *text);

#endif
