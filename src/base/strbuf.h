/* A growable string. All zeros is an empty one. */
#ifndef KERNRANK_BASE_STRBUF_H
#define KERNRANK_BASE_STRBUF_H

#include "base/alloc.h"

struct strbuf {
    char *data; /* terminated once anything has been added */
    size_t length, capacity;
};

void strbuf_add(struct strbuf *buffer, const char *text);
void strbuf_add_bytes(struct strbuf *buffer, const void *bytes, size_t count);
void strbuf_add_char(struct strbuf *buffer, char c);
void strbuf_printf(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `word` so that a POSIX shell reads it back as one literal word. */
void strbuf_add_shell_word(struct strbuf *buffer, const char *word);
const char *strbuf_text(const struct strbuf *buffer) NEVER_NULL;
void strbuf_clear(struct strbuf *buffer);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *strbuf_take(struct strbuf *buffer) NEVER_NULL;
void strbuf_free(struct strbuf *buffer);

#endif
