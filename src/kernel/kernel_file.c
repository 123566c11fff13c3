/* Finds the directives in a kernel file's text. */
#include "base/file.h"
#include "base/text.h"
#include "kernel/directives.h"

enum { MAX_DIRECTIVES = 1024 };

#define BLANKS " \t\r"

struct source_cursor {
    const char *at;
    int number;
};

/* What follows "//kr" if the line is a directive, else NULL. */
static const char *directive_text(const char *line) {
    line += strspn(line, BLANKS);
    return text_starts_with(line, "//kr") && strchr(BLANKS "\n", line[4]) ? line + 4 : NULL;
}

/* A formatter likes to make this of a directive, which must not pass for a comment. */
static bool is_spaced_directive(const char *line) {
    struct scanner scanner = {line, NULL};
    if (!scanner_take(&scanner, "//") || !scanner_take_word(&scanner, "kr"))
        return false;
    for (size_t i = 0; directive_name(i); i++)
        if (scanner_take_word(&scanner, directive_name(i)))
            return true;
    return false;
}

static void next_line(struct source_cursor *lines) {
    lines->at += strcspn(lines->at, "\n");
    lines->at += *lines->at == '\n';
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

/* Takes a directive's line and its continuations, which may begin with "//" or "//kr". */
static char *take_directive(struct source_cursor *lines) {
    struct strbuf text = {0};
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

static bool read_directives(struct kernel_file *file, struct error *error) {
    struct source_cursor lines = {file->source, 1};
    for (int count = 0; *lines.at;) {
        if (!directive_text(lines.at)) {
            if (is_spaced_directive(lines.at))
                return error_set(error,
                                 "%s:%d: write //kr without a space; clang-format keeps it so "
                                 "with ReflowComments: false",
                                 file->path, lines.number);
            next_line(&lines);
            continue;
        }
        int line = lines.number;
        SCOPED_PTR char *text = take_directive(&lines);
        bool read = ++count > MAX_DIRECTIVES
                        ? error_set(error, "a file may have at most %d directives", MAX_DIRECTIVES)
                    : !text_is_printable(text)
                        ? error_set(error, "a directive must be printable UTF-8 text")
                        : directive_parse(file, text, line, error);
        if (!read)
            return error_prefix(error, "%s:%d", file->path, line);
    }
    return file->launches.count ||
           error_set(error, "%s:1: has no //kr %s line; see kernrank-kernel(7)", file->path,
                     file->operations.count ? "launch" : "op");
}

struct kernel_file *kernel_file_parse(const char *path, const char *source, struct error *error) {
    struct kernel_file *file = xcalloc(1, sizeof *file);
    struct strbuf printable = {0};
    text_add_printable(&printable, path);
    file->path = strbuf_take(&printable);
    file->name = file_stem(file->path);
    file->source = xstrdup(text_past_mark(source));
    if (read_directives(file, error))
        return file;
    kernel_file_free(file);
    return NULL;
}

void kernel_file_free(struct kernel_file *file) {
    if (!file)
        return;
    for (int i = 0; i < file->tunable_count; i++)
        VEC_FREE(&file->tunables[i].values);
    for (size_t i = 0; i < file->statements.count; i++)
        free(file->statements.items[i].text);
    VEC_FREE(&file->statements);
    VEC_FREE(&file->launches);
    expressions_free(&file->expressions);
    strings_free(&file->operations);
    strings_free(&file->size_groups);
    strings_free(&file->varying);
    strings_free(&file->const_names);
    strbuf_free(&file->const_definitions);
    free(file->path);
    free(file->name);
    free(file->source);
    free(file);
}

const char *kernel_file_name(const struct kernel_file *file) {
    return file->name;
}

bool kernel_file_serves(const struct kernel_file *file, const struct operation *operation) {
    return strings_contain(&file->operations, operation->name);
}

enum kernel_role kernel_file_role(const struct kernel_file *file) {
    return file->role;
}
