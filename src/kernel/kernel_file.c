/* Parses a kernel file's text into its declarations. */
#include "base/file.h"
#include "base/text.h"
#include "kernel/declared/reader.h"
#include "kernel/directive_lines.h"
#include "kernel/directives.h"
#include "kernel/launch_directive.h"

enum { MAX_DIRECTIVES = 1024 };

/* A formatter likes to make this of a directive, which must not pass for a comment. */
static bool is_spaced_directive(const char *line) {
    struct scanner scanner = {line, NULL};
    if (!scanner_take(&scanner, "//") || !scanner_take_word(&scanner, "kr"))
        return false;
    for (size_t i = 0; directive_name(i); i++)
        if (scanner_take_word(&scanner, directive_name(i)))
            return true;
    return declaration_has_directive(scanner.at);
}

bool directives_read(struct kernel_file *file, const char *directives, struct error *error) {
    struct directive_lines lines = {directives, 1};
    for (int count = 0; *lines.at;) {
        int line = lines.number;
        const char *start = lines.at;
        SCOPED_PTR char *text = directive_lines_take(&lines);
        if (!text && is_spaced_directive(start))
            return error_set(error,
                             "%s:%d: write //kr without a space; clang-format keeps it so "
                             "with ReflowComments: false",
                             file->path, line);
        if (!text)
            continue;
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

struct kernel_file *kernel_file_new(const char *path) {
    struct kernel_file *file = xcalloc(1, sizeof *file);
    struct strbuf printable = {0};
    text_add_printable(&printable, path);
    file->code_path = strbuf_take(&printable);
    file->path = xstrdup(file->code_path);
    file->name = file_stem(file->path);
    return file;
}

struct kernel_file *kernel_file_parse_for(const struct operation *meant, const char *path,
                                          const char *source, struct error *error) {
    struct kernel_file *file = kernel_file_new(path);
    file->meant = meant;
    file->source = xstrdup(text_past_mark(source));
    if (directives_read(file, file->source, error))
        return file;
    kernel_file_free(file);
    return NULL;
}

struct kernel_file *kernel_file_parse(const char *path, const char *source, struct error *error) {
    return kernel_file_parse_for(NULL, path, source, error);
}

void kernel_file_free(struct kernel_file *file) {
    if (!file)
        return;
    for (int i = 0; i < file->tunable_count; i++)
        VEC_FREE(&file->tunables[i].values);
    for (size_t i = 0; i < file->statements.count; i++)
        free(file->statements.items[i].text);
    VEC_FREE(&file->statements);
    VEC_FREE_WITH(&file->launches, launch_rule_free);
    VEC_FREE(&file->settings);
    source_head_free(&file->head);
    ready_binary_free(&file->binary);
    strbuf_free(&file->option_definitions);
    free(file->code_path);
    free(file->folder);
    expressions_free(&file->expressions);
    VEC_FREE(&file->operations);
    strings_free(&file->size_groups);
    strings_free(&file->varying);
    strings_free(&file->taken);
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
    for (size_t i = 0; i < file->operations.count; i++)
        if (file->operations.items[i] == operation)
            return true;
    return false;
}

const struct operation *kernel_file_declared(const struct kernel_file *file) {
    return file->declares ? file->meant : NULL;
}

enum kernel_role kernel_file_role(const struct kernel_file *file) {
    return file->role;
}

bool kernel_file_takes_optional_operands(const struct kernel_file *file) {
    return file->taken.count > 0;
}
