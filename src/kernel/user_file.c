#include "kernel/user_file.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "kernel/directive_lines.h"
#include "kernel/scanner.h"
#include "problem/spec.h"

static const char *extension_of(const char *path) {
    const char *name = file_name_of(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

static bool is_binary(const char *path) {
    return !strcmp(extension_of(path), ".cubin") || !strcmp(extension_of(path), ".ptx");
}

bool user_file_has_extension(const char *path) {
    return is_binary(path) || !strcmp(extension_of(path), ".cu");
}

char *user_file_beside(const char *path, const char *extension) {
    return xasprintf("%.*s%s", (int)(extension_of(path) - path), path, extension);
}

/* The word may begin with ~ or $VARIABLE. */
static char *expand_folder(const char *word, const char *folder, struct error *error) {
    size_t length = strcspn(word, "/");
    if (*word != '$' && !(*word == '~' && length == 1))
        return *word == '/' ? xstrdup(word)
                            : xasprintf("%s%s%s", folder,
                                        folder[strlen(folder) - 1] == '/' ? "" : "/", word);
    size_t braces = length > 2 && word[1] == '{' && word[length - 1] == '}';
    SCOPED_PTR char *name =
        *word == '~' ? xstrdup("HOME") : xstrndup(word + 1 + braces, length - 1 - 2 * braces);
    const char *value = getenv(name);
    if (value && *value)
        return xasprintf("%s%s", value, word + length);
    error_set(error, "the environment variable %s is not set", name);
    return NULL;
}

bool user_file_find_folders(const char *words, const char *folder, struct strings *folders,
                            struct error *error) {
    SCOPED(strings) list = {0};
    if (!spec_split_words(words, &list, NULL, error))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        SCOPED_PTR char *path = expand_folder(list.items[i], folder, error);
        struct stat status;
        if (!path)
            return false;
        SCOPED_PTR char *real = realpath(path, NULL);
        if (!real || stat(real, &status) != 0)
            return error_from_errno(error, path);
        if (!S_ISDIR(status.st_mode))
            return error_set(error, "%s: not a folder", path);
        if (strpbrk(real, ":\r\n"))
            return error_set(
                error, "%s: an include folder's path cannot hold a colon or a line break", path);
        strings_add_new(folders, real);
    }
    return list.count || error_set(error, "expected a folder before the end of the line");
}

/* Says whether the text has any directive. Mistakes in them are left to the parser. */
static bool find_folders(struct user_file *file, const char *text, struct strings *folders) {
    bool has_directive = false;
    for (struct directive_lines lines = {text, 1}; *lines.at;) {
        SCOPED_PTR char *words = directive_lines_take(&lines);
        struct error error;
        struct scanner scanner = {words, &error};
        has_directive |= words != NULL;
        if (words && scanner_take_word(&scanner, "include") &&
            !user_file_find_folders(scanner.at, file->folder, folders, &error) &&
            !file->missing_folder)
            file->missing_folder = xstrdup(error.text);
    }
    return has_directive;
}

/* Leaves `text` NULL if there is no such file. */
static bool read_beside(struct user_file *file, const char *extension, char **text,
                        struct error *error) {
    SCOPED_PTR char *path = user_file_beside(file->path, extension);
    struct strbuf read = {0};
    if (access(path, F_OK) != 0)
        return true;
    bool ok = user_text_read(path, &read, error);
    *text = strbuf_take(&read);
    file->headers.digest = hash_text(file->headers.digest, *text);
    return ok;
}

static bool read_parts(const char *path, struct user_file *file, struct error *error) {
    SCOPED(strings) folders = {0};
    if (!(file->is_binary ? user_bytes_read : user_text_read)(path, &file->code, error))
        return false;
    const char *code = strbuf_text(&file->code);
    file->headers.digest =
        file->is_binary ? hash_bytes(0, code, file->code.length) : hash_text(0, code);
    file->has_own_directives = find_folders(file, code, &folders);
    if (!file->has_own_directives &&
        !read_beside(file, DIRECTIVES_EXTENSION, &file->directives, error))
        return false;
    if (file->is_binary)
        return read_beside(file, METADATA_EXTENSION, &file->metadata, error);
    if (file->directives)
        find_folders(file, file->directives, &folders);
    return user_headers_add(&file->headers, code, file->folder, &folders, error);
}

bool user_file_read(const char *path, struct user_file *file, struct error *error) {
    *file = (struct user_file){file_absolute(path), .is_binary = is_binary(path)};
    file->folder = file_folder_of(file->path);
    bool ok = read_parts(path, file, error);
    TEXT_FORMAT(file->digest, "%016" PRIx64, file->headers.digest);
    return ok;
}

void user_file_free(struct user_file *file) {
    free(file->path);
    free(file->folder);
    strbuf_free(&file->code);
    free(file->directives);
    free(file->metadata);
    free(file->missing_folder);
    user_headers_free(&file->headers);
    *file = (struct user_file){0};
}
