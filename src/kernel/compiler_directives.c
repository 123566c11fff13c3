#include "kernel/compiler_directives.h"

#include "kernel/user_file.h"
#include "problem/spec.h"

/* nvcc hands its options to a shell, and some of them name programs to run or files to write. So
 * only those that shape device code are taken, and only with such characters. */
#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-=,."

static const struct known_option {
    const char *name; /* after one dash or two */
    bool takes_value;
} known_options[] = {
    {"std", true},
    {"use_fast_math"},
    {"ftz", true},
    {"prec-div", true},
    {"prec-sqrt", true},
    {"fmad", true},
    {"maxrregcount", true},
    {"restrict"},
    {"extra-device-vectorization"},
    {"lineinfo"},
    {"generate-line-info"},
    {"G"},
    {"device-debug"},
    {"dopt", true},
    {"Xptxas", true},
    {"ptxas-options", true},
    {"expt-relaxed-constexpr"},
    {"expt-extended-lambda"},
    {"extended-lambda"},
    {"diag-suppress", true},
    {"w"},
};

/* Takes the rest of the line. */
static const char *take_words(struct directive_parser *r) {
    const char *words = r->scanner.at;
    r->scanner.at += strlen(words);
    r->file->head.is_standalone = true;
    return words;
}

bool compiler_directive_read_include(struct directive_parser *r) {
    return user_file_find_folders(take_words(r), r->file->folder ? r->file->folder : ".",
                                  &r->file->head.folders, r->error);
}

/* `text` is NAME or NAME=VALUE. */
static bool add_macro(struct directive_parser *r, bool defines, const char *text) {
    struct scanner scanner = {text, r->error};
    struct word name;
    if (!scanner_word(&scanner, "the name of a macro", &name))
        return false;
    bool has_value = defines && scanner_take(&scanner, "=");
    if (!has_value && *scanner.at)
        return scanner_expected(&scanner, "the end of the macro's name");
    strbuf_printf(&r->file->option_definitions, "#undef %s\n", name.text);
    if (defines)
        strbuf_printf(&r->file->option_definitions, "#define %s %s\n\n", name.text,
                      has_value ? scanner.at : "1");
    return true;
}

static bool refuse_option(struct directive_parser *r, const char *word, const char *name) {
    struct suggestion suggestion = {.typed = name, .hint = "; kernrank-kernel(7) lists those"};
    if (text_starts_with(word, "-I") || !strcmp(name, "include-path") || !strcmp(name, "isystem"))
        return error_set(r->error, "%s: name the folder in a //kr include line", word);
    if (text_list_has("arch gpu-architecture gencode generate-code code", name))
        return error_set(r->error,
                         "%s: the file is compiled for the GPU that it races on; for a target such "
                         "as sm_90a, write //kr arch sm_90a",
                         word);
    for (size_t i = 0; i < COUNT_OF(known_options); i++)
        suggestion_offer(&suggestion, known_options[i].name);
    return error_set(r->error, "%s is not among the options for device code%s", word,
                     suggestion.hint);
}

/* Takes the option at `*at`, and the next word if that is its value. */
static bool add_option(struct directive_parser *r, const struct strings *words, size_t *at) {
    const char *word = words->items[(*at)++], *next = *at < words->count ? words->items[*at] : "";
    if (text_starts_with(word, "-D") || text_starts_with(word, "-U")) {
        *at += !word[2];
        return add_macro(r, word[1] == 'D', word[2] ? word + 2 : next);
    }
    if (text_list_has("-O0 -O1 -O2 -O3", word))
        return true; /* to nvcc these are about host code */
    const char *start = word + strspn(word, "-");
    SCOPED_PTR char *name = xstrndup(start, strcspn(start, "="));
    const struct known_option *known = known_options, *end = known + COUNT_OF(known_options);
    while (known < end && strcmp(known->name, name) != 0)
        known++;
    if (known == end || start == word)
        return refuse_option(r, word, name);
    bool joins = known->takes_value && !strchr(word, '=');
    SCOPED_PTR char *option = joins ? xasprintf("%s=%s", word, next) : xstrdup(word);
    *at += joins;
    if (option[strlen(option) - 1] == '=')
        return error_set(r->error, "%s needs a value", word);
    if (text_list_has("std=c++03 std=c++11 std=c++14", option + (start - word)))
        return true; /* what kernrank adds to the source needs C++17 */
    if (option[strspn(option, PLAIN)])
        return error_set(r->error, "%s: an option may hold only letters, digits and _+-=,.",
                         option);
    strings_add(&r->file->head.options, option);
    return true;
}

bool compiler_directive_read_options(struct directive_parser *r) {
    SCOPED(strings) words = {0};
    if (!scanner_peek(&r->scanner))
        return scanner_expected(&r->scanner, "an option of nvcc");
    bool ok = spec_split_words(take_words(r), &words, NULL, r->error);
    for (size_t at = 0; ok && at < words.count;)
        ok = add_option(r, &words, &at);
    return ok;
}
