#include "kernel/user_headers.h"

#include "base/file.h"
#include "base/random.h"

enum { LONGEST_FILE = 64 << 20 };

#define BLANKS " \t"

/* What follows "#include" if the line is one, else NULL. */
static const char *included(const char *line) {
    line += strspn(line, BLANKS);
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, BLANKS);
    if (!text_starts_with(line, "include"))
        return NULL;
    line += strlen("include");
    return line + strspn(line, BLANKS);
}

char *include_name(const char *line, bool *quoted) {
    line = included(line);
    if (!line || (*line != '"' && *line != '<'))
        return NULL;
    *quoted = *line++ == '"';
    size_t length = strcspn(line, *quoted ? "\"\n" : ">\n");
    return line[length] && line[length] != '\n' ? xstrndup(line, length) : NULL;
}

static char *header_in(const char *folder, const char *name) {
    struct stat status;
    SCOPED_PTR char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? file_absolute(path) : NULL;
}

char *user_header_find(const char *folder, const char *includer, const char *name, bool quoted) {
    SCOPED_PTR char *beside = includer && quoted ? file_folder_of(includer) : NULL;
    char *path = beside ? header_in(beside, name) : NULL;
    return path ? path : header_in(folder, name);
}

bool user_bytes_read(const char *path, struct strbuf *bytes, struct error *error) {
    struct stat status;
    /* A pipe that a profile or results name would be waited on for ever. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s: not a plain file", path);
    return file_read(path, LONGEST_FILE, bytes, error);
}

bool user_text_read(const char *path, struct strbuf *text, struct error *error) {
    SCOPED(strbuf) raw = {0};
    bool ok = user_bytes_read(path, &raw, error);
    strbuf_add(text, text_past_mark(strbuf_text(&raw)));
    return ok;
}

/* An #include counts wherever it stands, even in a comment or under #if 0. */
static void add_paths(struct user_headers *headers, const char *text, const char *includer,
                      const char *folder, const struct strings *others) {
    for (const char *line = text; *line; line = text_next_line(line)) {
        bool quoted;
        SCOPED_PTR char *name = include_name(line, &quoted);
        SCOPED_PTR char *path = name ? user_header_find(folder, includer, name, quoted) : NULL;
        for (size_t i = 0; name && !path && i < others->count; i++)
            path = header_in(others->items[i], name);
        if (path)
            strings_add_new(&headers->paths, path);
        /* CUTLASS names the toolkit's headers by a macro with an argument. */
        headers->may_have_more |= !name && included(line) && line[strcspn(line, "(\n")] != '(';
    }
}

bool user_headers_add(struct user_headers *headers, const char *text, const char *folder,
                      const struct strings *others, struct error *error) {
    add_paths(headers, text, NULL, folder, others);
    for (size_t i = 0; i < headers->paths.count; i++) {
        SCOPED(strbuf) header = {0};
        if (!user_text_read(headers->paths.items[i], &header, error))
            return false;
        headers->digest = hash_text(headers->digest, strbuf_text(&header));
        add_paths(headers, strbuf_text(&header), headers->paths.items[i], folder, others);
    }
    return true;
}

void user_headers_free(struct user_headers *headers) {
    strings_free(&headers->paths);
}
