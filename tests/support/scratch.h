/* An empty folder to work in, for tests that read and write files by name. */
#ifndef KERNRANK_TESTS_SUPPORT_SCRATCH_H
#define KERNRANK_TESTS_SUPPORT_SCRATCH_H

#include <stddef.h>

/* Makes the folder the current one; it is removed when the program exits. */
void scratch_enter(void);
/* These return the name, and end the program if the file cannot be written. */
const char *scratch_bytes(const char *name, const void *bytes, size_t count);
const char *scratch_text(const char *name, const char *text);
/* The path of a file of the source tree, to be freed. */
char *scratch_source_path(const char *relative);

#endif
