#include "kernel/declared/operation_file.h"

#include "base/file.h"
#include "base/random.h"
#include "kernel/code_scan.h"
#include "kernel/declared/reader.h"
#include "kernel/directive_lines.h"

static const char *directives_of(const struct user_file *user) {
    return user->directives ? user->directives : strbuf_text(&user->code);
}

/* The line of the operation directive, or 0. */
static int find_declaration(const char *directives, bool *is_first) {
    *is_first = true;
    for (struct directive_lines lines = {directives, 1}; *lines.at;) {
        int line = lines.number;
        SCOPED_PTR char *words = directive_lines_take(&lines);
        if (words && scanner_take_word(&(struct scanner){words, NULL}, OPERATION_DIRECTIVE))
            return line;
        *is_first &= !words;
    }
    return 0;
}

/* All that decides what the reference computes, which comments do not. */
static bool digest_code(const struct user_file *user, uint64_t *digest, struct error *error) {
    *digest = code_digest(0, strbuf_text(&user->code));
    for (struct directive_lines lines = {directives_of(user), 1}; *lines.at;) {
        SCOPED_PTR char *words = directive_lines_take(&lines);
        *digest = words ? hash_text(*digest, words) : *digest;
    }
    for (size_t i = 0; i < user->headers.paths.count; i++) {
        SCOPED(strbuf) header = {0};
        if (!user_text_read(user->headers.paths.items[i], &header, error))
            return false;
        *digest = code_digest(*digest, strbuf_text(&header));
    }
    return true;
}

bool operation_file_read(const char *path, const struct user_file *user,
                         const struct operation **operation, struct error *error) {
    SCOPED_PTR char *beside = user_file_beside(path, DIRECTIVES_EXTENSION);
    SCOPED(strbuf) place = {0};
    uint64_t digest;
    bool is_first;
    int line = find_declaration(directives_of(user), &is_first);
    *operation = NULL;
    if (!line)
        return true;
    text_add_printable(&place, user->directives ? beside : path);
    if (!is_first)
        return error_set(error, "%s:%d: " OPERATION_DIRECTIVE " must be the first directive",
                         strbuf_text(&place), line);
    if (user->is_binary)
        return error_set(error, "%s: an operation's reference must be CUDA source, not a binary",
                         strbuf_text(&place));
    if (digest_code(user, &digest, error))
        *operation = declaration_read(strbuf_text(&place), directives_of(user), digest, error);
    return *operation != NULL;
}

bool operation_file_adopt(const char *path, const struct operation **operation,
                          struct error *error) {
    SCOPED(user_file) user = {0};
    struct error ignored;
    *operation = NULL;
    if (user_file_read(path, &user, &ignored) &&
        !operation_file_read(path, &user, operation, error))
        return false;
    if (*operation)
        operation_choose(*operation);
    return true;
}

bool operation_files_adopt(const struct strings *paths, const struct operation **last,
                           struct error *error) {
    SCOPED_PTR const struct operation **found = xcalloc(paths->count + 1, sizeof(void *));
    if (last)
        *last = NULL;
    for (size_t i = 0; i < paths->count; i++) {
        if (!operation_file_adopt(paths->items[i], &found[i], error))
            return false;
        for (size_t j = 0; found[i] && j < i; j++)
            if (found[j] && !strcmp(found[j]->name, found[i]->name) &&
                !file_is_same(paths->items[j], paths->items[i]))
                return error_set(error,
                                 "%s and %s both declare %s; a file that competes on it says "
                                 "//kr op %s instead",
                                 paths->items[j], paths->items[i], found[i]->name, found[i]->name);
        if (last && found[i])
            *last = found[i];
    }
    return true;
}

/* The comments before the declaration are about that, and go with it. */
static char *without_declaration(const struct user_file *user, const char *name) {
    struct strbuf text = {0};
    bool has_begun = false;
    strbuf_printf(&text, "//kr op %s\n", name);
    for (struct directive_lines lines = {directives_of(user), 1}; *lines.at;) {
        const char *start = lines.at;
        SCOPED_PTR char *words = directive_lines_take(&lines);
        has_begun |= words != NULL;
        if (words ? !declaration_has_directive(words) : has_begun || !text_starts_with(start, "//"))
            strbuf_add_bytes(&text, start, (size_t)(lines.at - start));
    }
    if (user->directives)
        strbuf_printf(&text, "\n%s", strbuf_text(&user->code));
    return strbuf_take(&text);
}

char *operation_file_as_competitor(const struct operation *operation, const struct strings *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        SCOPED(user_file) user = {0};
        const struct operation *declared;
        struct error ignored;
        if (user_file_read(paths->items[i], &user, &ignored) &&
            operation_file_read(paths->items[i], &user, &declared, &ignored) && declared &&
            declared == operation)
            return without_declaration(&user, operation->name);
    }
    return NULL;
}
