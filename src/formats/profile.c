#include "formats/profile.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "formats/lines.h"
#include "kernel/declared/operation_file.h"

#define KERNEL_WORD "kernel"

static bool is_results_header(const char *text) {
    return *text == '{' && strstr(text, "\"kernrank\"") && strstr(text, "\"results\"");
}

/* Whether a line that names no operation is more like another tool's file than a slip. */
static bool looks_foreign(const char *first_word) {
    return strpbrk(first_word, ",;:[!/") || text_starts_with(first_word, "--");
}

/* The file that the line names, as a path from the current folder, to be freed; or NULL. */
static char *kernel_of(const struct profile_line *line, const char *profile_path) {
    SCOPED(strings) words = {0};
    struct error ignored;
    struct stat status;
    if (line->spec.operation || !spec_split_words(line->text, &words, NULL, &ignored) ||
        words.count != 2)
        return NULL;
    /* A profile that comes through a pipe lies in no folder. */
    bool is_pipe = stat(profile_path, &status) == 0 && !S_ISREG(status.st_mode);
    SCOPED_PTR char *folder =
        file_folder_of(is_pipe || text_starts_with(profile_path, "/dev/std") ? "" : profile_path);
    if (*words.items[1] == '/' || strcmp(folder, ".") == 0)
        return xstrdup(words.items[1]);
    return xasprintf("%s%s", folder, words.items[1]);
}

/* Kernel files are opened only for a line that needs an operation of the user's. Those before the
 * last such line have been read. */
static bool adopt_operations(const struct profile *profile, const char *path, struct error *error) {
    SCOPED(strings) kernels = {0};
    size_t first = profile->count;
    while (first && !(profile->items[first - 1].spec.operation &&
                      profile->items[first - 1].spec.operation->declaration))
        first--;
    profile_kernels(&(struct profile){profile->items + first, profile->count - first}, path,
                    &kernels);
    for (size_t i = 0; i < kernels.count; i++)
        if (access(kernels.items[i], R_OK) != 0)
            return error_from_errno(error, kernels.items[i]);
    return operation_files_adopt(&kernels, NULL, error);
}

static bool parse_words(const struct profile *profile, const char *path,
                        const struct strings *words, struct spec *spec, struct error *error) {
    if (strcasecmp(words->items[0], KERNEL_WORD) != 0)
        return (operation_built_in(words->items[0]) || !profile->count ||
                adopt_operations(profile, path, error)) &&
               spec_from_words(words, spec, error);
    return (words->count == 2 && *words->items[1]) ||
           error_set(error, "kernel takes one path, in double quotes if it has blanks");
}

static bool parse_line(const struct profile *profile, const char *path, const char *text,
                       struct spec *spec, struct error *error) {
    if (is_results_header(text))
        return error_set(error, "this is a results file, not a profile; open it with "
                                "kernrank show or kernrank replay");
    SCOPED(strings) words = {0};
    bool ok = spec_split_words(text, &words, NULL, error) &&
              (!words.count || parse_words(profile, path, &words, spec, error));
    if (!ok && words.count && !spec->operation && looks_foreign(words.items[0]))
        error_set(error, "%s; kernrank import makes a profile of another tool's file", error->text);
    return ok;
}

static bool add_line(struct profile *profile, const char *path, const char *text,
                     struct error *error) {
    struct profile_line line = {xstrdup(text)};
    bool ok = parse_line(profile, path, text, &line.spec, error);
    VEC_PUSH(profile, line);
    return ok;
}

bool profile_add_text(struct profile *profile, const char *text, struct error *error) {
    return add_line(profile, "", text, error);
}

bool profile_load(const char *path, struct profile *profile, struct error *error) {
    return profile_load_copy(path, path, profile, error);
}

bool profile_load_copy(const char *path, const char *original, struct profile *profile,
                       struct error *error) {
    struct lines lines;
    bool ok = lines_open(&lines, path, error);
    lines.keeps_quoted = true;
    for (const char *text; ok && (text = lines_next(&lines, error));) {
        if (profile->count < MAX_PROFILE_LINES)
            ok = add_line(profile, original, text, error);
        else
            ok = error_set(error, "more than the limit of %d lines", MAX_PROFILE_LINES);
        if (!ok)
            lines_blame(&lines, error);
    }
    lines_close(&lines);
    return ok && !lines.failed;
}

/* A single line that passes the limit is left to spec_expand, which names the field. */
static bool check_total(const struct profile *profile, const char *path, struct error *error) {
    double total = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct spec *spec = &profile->items[i].spec;
        double count = spec->operation ? spec_size(spec, MAX_SWEEP) : 0;
        if (count > MAX_SWEEP)
            break;
        total += count;
        if (total > MAX_SWEEP)
            return error_set(error, "%s:%zu: the profile makes more than the limit of %d problems",
                             lines_name(path), i + 1, MAX_SWEEP);
    }
    return true;
}

bool profile_expand(const struct profile *profile, const char *path, struct problems *problems,
                    struct error *error) {
    size_t start = problems->count;
    if (!check_total(profile, path, error))
        return false;
    for (size_t i = 0; i < profile->count; i++) {
        const struct spec *spec = &profile->items[i].spec;
        if (spec->operation && !spec_expand(spec, MAX_SWEEP, problems, error)) {
            problems->count = start;
            return error_prefix(error, "%s:%zu", lines_name(path), i + 1);
        }
    }
    return true;
}

static bool has_file(const struct strings *paths, const char *path) {
    for (size_t i = 0; i < paths->count; i++)
        if (file_is_same(paths->items[i], path))
            return true;
    return false;
}

void profile_kernels(const struct profile *profile, const char *path, struct strings *kernels) {
    for (size_t i = 0; i < profile->count; i++) {
        SCOPED_PTR char *kernel = kernel_of(&profile->items[i], path);
        if (kernel && !has_file(kernels, kernel))
            strings_add(kernels, kernel);
    }
}

/* A file in or below the profile's folder is named from there, so that the two can move together.
 */
void profile_add_kernel_line(struct strbuf *text, const char *kernel, const char *profile_path) {
    SCOPED_PTR char *whole = file_absolute(kernel),
                    *folder = profile_path ? file_absolute(profile_path) : xstrdup("");
    char *slash = strrchr(folder, '/');
    if (slash)
        slash[1] = '\0';
    strbuf_add(text, KERNEL_WORD " ");
    const char *name = text_starts_with(whole, folder) ? whole + strlen(folder) : whole;
    SCOPED_PTR char *word = xasprintf("%s%s", *name == '#' ? "./" : "", name);
    field_add_value(text, word);
    strbuf_add_char(text, '\n');
}

bool profile_save(const char *path, const struct profile *profile, const struct strings *kernels,
                  struct error *error) {
    SCOPED(strings) named = {0};
    SCOPED(strbuf) text = {0};
    bool added = false;
    profile_kernels(profile, path, &named);
    for (size_t i = 0; i < profile->count; i++) {
        const struct profile_line *line = &profile->items[i];
        SCOPED_PTR char *kernel = kernel_of(line, path);
        if (!added && (kernel || line->spec.operation)) {
            added = true;
            for (size_t j = 0; j < kernels->count; j++)
                if (!has_file(&named, kernels->items[j]))
                    profile_add_kernel_line(&text, kernels->items[j], path);
        }
        if (!kernel || has_file(kernels, kernel))
            strbuf_printf(&text, "%s\n", line->text);
    }
    return file_replace(path, strbuf_text(&text), text.length, error);
}

char *profile_text(const struct strings *comments, const struct problems *problems) {
    struct strbuf text = {0};
    for (size_t i = 0; i < comments->count; i++) {
        strbuf_add(&text, "# ");
        text_add_printable(&text, comments->items[i]);
        strbuf_add_char(&text, '\n');
    }
    for (size_t i = 0; i < problems->count; i++) {
        SCOPED_PTR char *line =
            problem_text(&problems->items[i], PROBLEM_BRIEF | PROBLEM_LABELLED | PROBLEM_MEASURED);
        strbuf_printf(&text, "%s\n", line);
    }
    return strbuf_take(&text);
}

/* The line's comment with the spaces before it, or "". */
static const char *trailing_comment(const char *text) {
    SCOPED(strings) words = {0};
    struct error ignored;
    const char *comment = "";
    spec_split_words(text, &words, &comment, &ignored);
    while (*comment && comment > text && isspace((unsigned char)comment[-1]))
        comment--;
    return comment;
}

struct profile_line profile_line_new(const struct spec *spec, const char *old_text) {
    const char *comment = trailing_comment(old_text);
    SCOPED_PTR char *words = spec_text(spec);
    char *text = xasprintf("%s%s%s", words, *comment == '#' ? " " : "", comment);
    return (struct profile_line){text, spec_copy(spec)};
}

void profile_line_free(struct profile_line *line) {
    free(line->text);
    spec_free(&line->spec);
}

void profile_free(struct profile *profile) {
    VEC_FREE_WITH(profile, profile_line_free);
}
