#include "kernel/directive_lines.h"

#include "base/text.h"

#define BLANKS " \t\r"

/* What follows "//kr" if the line is a directive, else NULL. */
static const char *directive_text(const char *line) {
    line += strspn(line, BLANKS);
    return text_starts_with(line, "//kr") && strchr(BLANKS "\n", line[4]) ? line + 4 : NULL;
}

static void next_line(struct directive_lines *lines) {
    lines->at = text_next_line(lines->at);
    lines->number++;
}

/* Appends the line's words with single spaces between them. Returns whether it goes on. */
static bool add_words(struct strbuf *out, const char *line) {
    for (line += strspn(line, BLANKS); *line && *line != '\n'; line += strspn(line, BLANKS)) {
        size_t length = strcspn(line, BLANKS "\n");
        if (out->length && out->data[out->length - 1] != ' ')
            strbuf_add_char(out, ' ');
        strbuf_add_bytes(out, line, length);
        line += length;
    }
    bool continues = out->length && out->data[out->length - 1] == '\\';
    if (continues)
        out->data[--out->length] = '\0';
    return continues;
}

/* A continuation may begin with "//" or "//kr". */
char *directive_lines_take(struct directive_lines *lines) {
    struct strbuf text = {0};
    if (!directive_text(lines->at)) {
        next_line(lines);
        return NULL;
    }
    for (bool continues = true; continues; next_line(lines)) {
        const char *words = directive_text(lines->at);
        if (!words) {
            words = lines->at + strspn(lines->at, BLANKS);
            words += text_starts_with(words, "//") ? 2 : 0;
        }
        continues = add_words(&text, words);
    }
    return strbuf_take(&text);
}
