#include "base/strbuf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/vec.h"

static char *extend(struct strbuf *buffer, size_t count) {
    enum { LEAST_BYTES = 64 }; /* most texts then need one allocation */
    size_t needed = buffer->length + count + 1;
    buffer->data =
        vec_grow(buffer->data, &buffer->capacity, needed > LEAST_BYTES ? needed : LEAST_BYTES, 1);
    char *start = buffer->data + buffer->length;
    buffer->length += count;
    start[count] = '\0';
    return start;
}

void strbuf_add_bytes(struct strbuf *buffer, const void *bytes, size_t count) {
    char *start = extend(buffer, count);
    if (count)
        memcpy(start, bytes, count);
}

void strbuf_add(struct strbuf *buffer, const char *text) {
    strbuf_add_bytes(buffer, text, strlen(text));
}

void strbuf_add_char(struct strbuf *buffer, char c) {
    *extend(buffer, 1) = c;
}

void strbuf_printf(struct strbuf *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    va_start(arguments, format);
    vsnprintf(extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void strbuf_add_shell_word(struct strbuf *buffer, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=:,./@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        strbuf_add(buffer, word);
        return;
    }
    strbuf_add_char(buffer, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            strbuf_add(buffer, "'\\''");
        else
            strbuf_add_char(buffer, *word);
    }
    strbuf_add_char(buffer, '\'');
}

const char *strbuf_text(const struct strbuf *buffer) {
    return buffer->data ? buffer->data : "";
}

void strbuf_clear(struct strbuf *buffer) {
    buffer->length = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

char *strbuf_take(struct strbuf *buffer) {
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (struct strbuf){0};
    return text;
}

void strbuf_free(struct strbuf *buffer) {
    free(buffer->data);
    *buffer = (struct strbuf){0};
}
