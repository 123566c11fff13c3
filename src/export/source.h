/* Writes strings, numbers and names as C source. */
#ifndef KERNRANK_EXPORT_SOURCE_H
#define KERNRANK_EXPORT_SOURCE_H

#include <stdint.h>

#include "base/strbuf.h"

/* A string literal of any bytes, or NULL. */
void source_add_string(struct strbuf *out, const char *text);
/* Braces around the numbers, less the zeros at their end. */
void source_add_numbers(struct strbuf *out, const int64_t *numbers, int count);
/* Braces around at least one byte, as 64-bit words. Unlike a string, they may be of any length, and
 * give a binary its alignment. */
void source_add_words(struct strbuf *out, const void *bytes, size_t count);
/* With commas between them, and no braces. */
void source_add_reals(struct strbuf *out, const double *reals, size_t count);
/* An underscore, and the word as a part of an upper-case name. */
void source_add_name_part(struct strbuf *out, const char *word);

#endif
