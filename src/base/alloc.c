#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("kernrank: out of host memory\n", stderr);
        abort();
    }
    return memory;
}

void free_pointer_at(void *place) {
    free(*(void **)place);
}

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *memory, size_t bytes) {
    void *copy = xcalloc(bytes, 1);
    return bytes ? memcpy(copy, memory, bytes) : copy;
}

char *xstrdup(const char *text) {
    return checked(strdup(text));
}

char *xstrdup_or_null(const char *text) {
    return text ? xstrdup(text) : NULL;
}

char *xstrndup(const char *text, size_t length) {
    return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments) {
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
