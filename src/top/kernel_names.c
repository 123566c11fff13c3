#include "top/kernel_names.h"

#include <ctype.h>

#include "base/text.h"

enum { LONGEST_WITH_ARGUMENTS = 56 };

/* NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): libstdc++'s */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

char *kernel_name_demangled(const char *symbol) {
    int status;
    char *name =
        text_starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    return name ? name : xstrdup(symbol);
}

/* Past the bracket that closes the one at `text`. */
static const char *past_brackets(const char *text) {
    int depth = 0;
    do
        depth += (*text == '(' || *text == '{') - (*text == ')' || *text == '}');
    while (*++text && depth);
    return text;
}

/* A function that holds a lambda stays, since it is often all that tells PyTorch's kernels apart.
 */
static void add_without_scopes(const char *name, struct strbuf *out) {
    while (*name) {
        size_t length = text_name_length(name);
        if (*name == '(' || *name == '{') {
            name = past_brackets(name);
        } else if (text_starts_with(name, "::operator(")) {
            name += strlen("::operator");
        } else if (text_starts_with(name, "::") || text_starts_with(name + length, "::")) {
            name += length + 2;
        } else if (*name == ' ' && text_name_length(name + 1) == 5 &&
                   text_starts_with(name, " const")) {
            name += strlen(" const");
        } else if (text_starts_with(name, " >")) {
            name++;
        } else {
            strbuf_add_bytes(out, name, length + !length);
            name += length + !length;
        }
    }
}

static char *with_words_of(const char *name, const char *arguments) {
    SCOPED(strings) words = {0};
    struct strbuf out = {0};
    strbuf_add_bytes(&out, name, (size_t)(arguments - name));
    for (size_t length; *arguments; arguments += length + !length) {
        SCOPED_PTR char *word = xstrndup(arguments, length = text_name_length(arguments));
        if (length && !isdigit((unsigned char)*word) &&
            !text_list_has("true false void bool char int long unsigned signed array tuple "
                           "gpu_kernel_impl gpu_kernel_impl_nocast BinaryFunctor",
                           word))
            strings_add_new(&words, word);
    }
    for (size_t i = 0; i < words.count; i++)
        strbuf_printf(&out, "%s%s", i ? ", " : "<", words.items[i]);
    strbuf_add(&out, words.count ? ">" : "");
    return strbuf_take(&out);
}

/* The demangler refuses symbols of over a thousand bytes, such as CUTLASS's. In a symbol a word
 * follows its length, and the kernel's name is the last of the first words. A number that is a
 * value or a reference ends in E or an underscore. */
static void add_from_symbol(const char *symbol, struct strbuf *out) {
    bool has_name = false;
    while (*symbol) {
        size_t digits = strspn(symbol, "0123456789"),
               length = digits ? strtoul(symbol, NULL, 10) : 0;
        const char *word = symbol + digits;
        if (!length || strchr("E_", *word) || strnlen(word, length) < length) {
            has_name = out->length > 0;
            symbol = word + !digits;
            continue;
        }
        if (!has_name)
            strbuf_clear(out);
        strbuf_printf(out, "%s%.*s", has_name ? "<" : "", (int)length, word);
        symbol = word + length;
    }
}

char *kernel_name_shortened(const char *name) {
    SCOPED(strbuf) plain = {0};
    bool is_symbol = text_starts_with(name, "_Z");
    if (is_symbol)
        add_from_symbol(name, &plain);
    else if (strchr(name, '('))
        add_without_scopes(name, &plain);
    const char *text = strbuf_text(&plain), *start = text;
    int depth = 0;
    for (const char *c = text; *c; c++) {
        depth += (*c == '<') - (*c == '>');
        start = *c == ' ' && !depth ? c + 1 : start; /* past the result type */
    }
    const char *arguments = strchr(start, '<');
    if (arguments && (is_symbol || strlen(start) > LONGEST_WITH_ARGUMENTS))
        return with_words_of(start, arguments);
    return xstrdup(*start ? start : name);
}
