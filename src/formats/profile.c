#include "formats/profile.h"

#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "base/integer.h"
#include "formats/lines.h"
#include "problem/sweep.h"

static bool is_results_header(const char *text) {
    return *text == '{' && strstr(text, "\"kernrank\"") && strstr(text, "\"results\"");
}

/* Whether a line that names no operation is more like another tool's file than a slip. */
static bool looks_foreign(const char *first_word) {
    return strpbrk(first_word, ",;:[!/") || text_starts_with(first_word, "--");
}

static bool parse_words(const struct strings *words, struct spec *spec, struct error *error) {
    if (strcasecmp(words->items[0], PROFILE_KERNEL_WORD) != 0)
        return spec_from_words(words, spec, error);
    return (words->count == 2 && *words->items[1]) ||
           error_set(error, "kernel takes one path, in double quotes if it has blanks");
}

static bool parse_line(const char *text, struct spec *spec, struct error *error) {
    if (is_results_header(text))
        return error_set(error, "this is a results file, not a profile; open it with "
                                "kernrank show or kernrank replay");
    struct strings words = {0};
    bool ok = spec_split_words(text, &words, NULL, error) &&
              (!words.count || parse_words(&words, spec, error));
    if (!ok && words.count && !spec->operation && looks_foreign(words.items[0]))
        error_set(error, "%s; kernrank import makes a profile of another tool's file", error->text);
    strings_free(&words);
    return ok;
}

bool profile_add_text(struct profile *profile, const char *text, struct error *error) {
    struct profile_line line = {xstrdup(text)};
    bool ok = parse_line(text, &line.spec, error);
    VEC_PUSH(profile, line);
    return ok;
}

bool profile_load(const char *path, struct profile *profile, struct error *error) {
    struct lines lines;
    bool ok = lines_open(&lines, path, error);
    for (const char *text; ok && (text = lines_next(&lines, error));) {
        if (profile->count < MAX_PROFILE_LINES)
            ok = profile_add_text(profile, text, error);
        else
            ok = error_set(error, "more than the limit of %d lines", MAX_PROFILE_LINES);
        if (!ok)
            lines_blame(&lines, error);
    }
    lines_close(&lines);
    return ok && !lines.failed;
}

/* How many problems the spec makes, without making them. */
static int64_t count_problems(const struct spec *spec) {
    int64_t count = 1;
    for (size_t i = 0; i < MAX_FIELDS; i++) {
        struct strings values = {0};
        struct error ignored;
        if (spec->values[i] && strpbrk(spec->values[i], ",.") &&
            sweep_expand(&spec->operation->fields[i], spec->values[i], MAX_SWEEP, &values,
                         &ignored))
            count = saturating_mul(count, (int64_t)values.count);
        strings_free(&values);
    }
    return count;
}

/* A single line that passes the limit is left to spec_expand, which names the field. */
static bool check_total(const struct profile *profile, const char *path, struct error *error) {
    int64_t total = 0;
    for (size_t i = 0; i < profile->count; i++) {
        int64_t count =
            profile->items[i].spec.operation ? count_problems(&profile->items[i].spec) : 0;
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

void profile_insert(struct profile *profile, size_t at, const struct spec *spec) {
    struct profile_line line = {spec_text(spec), spec_copy(spec)};
    VEC_PUSH(profile, line);
    memmove(&profile->items[at + 1], &profile->items[at], (profile->count - 1 - at) * sizeof line);
    profile->items[at] = line;
}

static void free_line(struct profile_line *line) {
    free(line->text);
    spec_free(&line->spec);
}

/* The line's comment with the spaces before it, or "". */
static const char *trailing_comment(const char *text) {
    struct strings words = {0};
    struct error ignored;
    const char *comment = "";
    spec_split_words(text, &words, &comment, &ignored);
    strings_free(&words);
    while (*comment && comment > text && isspace((unsigned char)comment[-1]))
        comment--;
    return comment;
}

void profile_replace(struct profile *profile, size_t at, const struct spec *spec) {
    const char *comment = trailing_comment(profile->items[at].text);
    char *words = spec_text(spec);
    struct profile_line line = {xasprintf("%s%s%s", words, *comment == '#' ? " " : "", comment),
                                spec_copy(spec)};
    free(words);
    free_line(&profile->items[at]);
    profile->items[at] = line;
}

void profile_free(struct profile *profile) {
    for (size_t i = 0; i < profile->count; i++)
        free_line(&profile->items[i]);
    VEC_FREE(profile);
}
