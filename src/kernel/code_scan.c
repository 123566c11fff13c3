#include "kernel/code_scan.h"

#include <ctype.h>

#include "base/random.h"
#include "kernel/user_headers.h"

struct token {
    const char *at;
    size_t length; /* 0 at the end */
};

struct scan {
    struct kernel_file *file;
    struct name_use {
        bool is_used, is_declared;
    } * uses; /* by symbol */
    bool uses_prelude, has_kernel, has_c_linkage;
};

static bool is_name_char(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* The name, number, literal or single character that follows `last`, past blanks and comments. */
static struct token next_token(struct token last) {
    const char *at = last.at + last.length;
    for (at += strspn(at, " \t\r\n"); at[0] == '/' && (at[1] == '/' || at[1] == '*');
         at += strspn(at, " \t\r\n")) {
        const char *closing = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, closing);
        at = end ? end + strlen(closing) : at + strlen(at);
    }
    size_t length = *at != 0;
    if (*at == '"' || *at == '\'') {
        for (; at[length] && at[length] != *at && at[length] != '\n'; length++)
            length += at[length] == '\\' && at[length + 1];
        return (struct token){at, length + (at[length] == *at)};
    }
    while (is_name_char(*at) &&
           (is_name_char(at[length]) || (isdigit((unsigned char)*at) && at[length] == '\'')))
        length++;
    return (struct token){at, length};
}

uint64_t code_digest(uint64_t seed, const char *text) {
    for (struct token token, last = {text, 0}; (token = next_token(last)).length; last = token) {
        bool is_apart = last.length && token.at != last.at + last.length;
        seed = hash_bytes(seed + is_apart, token.at, token.length);
    }
    return seed;
}

static bool is(struct token token, const char *text) {
    return *token.at == *text && token.length == strlen(text) && text_starts_with(token.at, text);
}

static bool is_integer_type(struct token token) {
    static const char *const types[] = {"int",  "unsigned", "long", "short",
                                        "char", "bool",     "auto", "uint"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is(token, types[i]))
            return true;
    return token.length > 2 && text_starts_with(token.at + token.length - 2, "_t");
}

/* A reserved name, or the folder of kernrank's headers. */
static bool is_ours(struct token token) {
    const char *at = token.at + (*token.at == '"');
    return (*at == 'k' || *at == 'K') &&
           (text_starts_with(at, "kr_") || text_starts_with(at, "KR_") ||
            text_starts_with(at, "kernrank/"));
}

/* The number of the tunable or let of that name, or -1. */
static int symbol_of(const struct kernel_file *file, struct token token) {
    const struct expressions *set = &file->expressions;
    for (size_t i = file->constant_count;
         isupper((unsigned char)*token.at) && i < set->symbols.count; i++)
        if (is(token, set->symbols.items[i].name.text))
            return (int)i;
    return -1;
}

/* The number after `before`, if that is the whole value of a macro or of a constant. */
static void add_setting(struct kernel_file *file, int symbol, struct token before, bool is_macro) {
    struct token first = next_token(before), number = is(first, "(") ? next_token(first) : first;
    struct token last = is(first, "(") ? next_token(number) : number, after = next_token(last);
    const char *end = last.at + last.length;
    if (is(first, "(") && !is(last, ")"))
        return;
    bool is_whole = is_macro ? !after.length || memchr(end, '\n', (size_t)(after.at - end))
                             : is(after, ";") || is(after, ",");
    if (isdigit((unsigned char)*number.at) && is_whole)
        VEC_PUSH(&file->settings,
                 (struct code_setting){(size_t)(number.at - file->source), number.length, symbol});
}

static void scan_text(struct scan *scan, const char *text) {
    bool is_own = text == scan->file->source;
    bool declares = false, is_constant = false; /* in a declaration of integers */
    struct token last = {text, 0};
    for (struct token token; (token = next_token(last)).length; last = token) {
        scan->uses_prelude |= is_ours(token);
        scan->has_kernel |= is(token, "__global__");
        scan->has_c_linkage |= is(last, "extern") && is(token, "\"C\"");
        if (strchr(";(){}<>", *token.at))
            declares = is_constant = false;
        is_constant |= is(token, "const") || is(token, "constexpr");
        int symbol = symbol_of(scan->file, token);
        bool is_declared = is_integer_type(last) || (declares && is(last, ","));
        declares |= is_declared && is_name_char(*token.at) && is(next_token(token), "=");
        if (symbol < 0)
            continue;
        scan->uses[symbol].is_used = true;
        scan->uses[symbol].is_declared |= is_declared;
        if (is_own && is(last, "define"))
            add_setting(scan->file, symbol, token, true);
        else if (is_own && is_declared && is_constant && is(next_token(token), "="))
            add_setting(scan->file, symbol, next_token(token), false);
    }
}

bool code_scan(struct kernel_file *file, const struct strings *header_paths, struct error *error) {
    struct expressions *set = &file->expressions;
    SCOPED_PTR struct name_use *uses = xcalloc(set->symbols.count, sizeof *uses);
    struct scan scan = {file, uses};
    scan_text(&scan, file->source);
    for (size_t i = 0; i < header_paths->count; i++) {
        SCOPED(strbuf) header = {0};
        if (!user_text_read(header_paths->items[i], &header, error))
            return false;
        scan_text(&scan, strbuf_text(&header));
    }
    file->head.is_standalone |= scan.has_kernel && !scan.has_c_linkage;
    if (!file->head.is_standalone) {
        VEC_FREE(&file->settings);
        return true;
    }
    const char *options = strbuf_text(&file->option_definitions);
    scan_text(&scan, options);
    for (size_t i = 0; i < file->launches.count; i++)
        scan.uses_prelude |= strstr(file->launches.items[i].name, "kr_") != NULL;
    file->needs_no_prelude = !scan.uses_prelude;
    for (size_t i = file->constant_count; i < set->symbols.count; i++)
        set->symbols.items[i].is_hidden =
            symbol_is_macro(&set->symbols.items[i]) &&
            (uses[i].is_declared || (!uses[i].is_used && file->needs_no_prelude));
    return true;
}
