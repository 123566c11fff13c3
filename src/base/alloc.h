/* Host allocation. Running out of memory ends the program, so callers never check. */
#ifndef KERNRANK_BASE_ALLOC_H
#define KERNRANK_BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Local variables that are freed when their block is left, after a returned value has been worked
 * out. They need an initial value, and what they own must not be handed on.
 *     SCOPED(strbuf) text = {0};           is a struct strbuf, and goes to strbuf_free
 *     SCOPED_PTR char *name = xstrdup(s);  goes to free */
#define SCOPED(tag) __attribute__((cleanup(tag##_free))) struct tag
#define SCOPED_PTR __attribute__((cleanup(free_pointer_at)))
void free_pointer_at(void *place);

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *memory, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *memory, size_t bytes) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrdup_or_null(const char *text); /* NULL stays NULL */
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;

#endif
