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
        bool may_vary;            /* some declaration or template argument takes its value */
        const char *fixed_header; /* that declares it as a constant, out of a directive's reach */
    } * uses;                     /* by symbol */
    bool uses_prelude, has_kernel, has_c_linkage;
};

/* The name, number, literal or single character that follows `last`, past blanks and comments. */
static struct token next_token(struct token last) {
    const char *at = last.at + last.length;
    for (at += strspn(at, " \t\r\n"); at[0] == '/' && (at[1] == '/' || at[1] == '*');
         at += strspn(at, " \t\r\n")) {
        const char *closing = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, closing);
        at = end ? end + strlen(closing) : at + strlen(at);
    }
    return (struct token){at, text_token_length(at)};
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

/* The whole numbers and operators after `before`, if they are all of a macro's or a constant's
 * value. Otherwise its length is 0. */
static struct token fixed_value(struct token before, bool is_macro) {
    struct token token = next_token(before), value = {token.at, 0};
    bool has_number = false, is_whole = false;
    for (int depth = 0; depth >= 0; before = token, token = next_token(token)) {
        bool ends = is_macro ? memchr(before.at, '\n', (size_t)(token.at - before.at)) != NULL
                             : strchr(";,}", *token.at) != NULL;
        is_whole = (ends || !token.length) && has_number && !depth;
        if (ends || !token.length || !strchr("0123456789()+-*/%<>&|^~", *token.at))
            break;
        has_number |= isdigit((unsigned char)*token.at) != 0;
        depth += is(token, "(") - is(token, ")");
        value.length = (size_t)(token.at - value.at) + token.length;
    }
    return (struct token){value.at, is_whole ? value.length : 0};
}

/* What the tokens so far say of the statement that they are in. */
struct scan_context {
    struct token last; /* other than const and constexpr */
    bool declares_integers, is_constant, is_enum;
};

/* Takes the token in, and says whether it is the name in a declaration of an integer. */
static bool declares(struct scan_context *c, struct token token) {
    if (strchr(";(){}<>", *token.at))
        c->declares_integers = c->is_constant = false;
    c->is_enum = is(token, "enum") || (c->is_enum && !is(token, ";"));
    if (is(token, "const") || is(token, "constexpr")) {
        c->is_constant = true;
        return false;
    }
    struct token last = c->last;
    c->last = token;
    bool is_typed = is_integer_type(last) || (c->declares_integers && is(last, ","));
    if (!text_is_name_char(*token.at) || !(is_typed || c->is_enum))
        return false;
    struct token next = next_token(token);
    bool has_value = is(next, "=") && next.at[1] != '=';
    c->declares_integers |= is_typed && has_value;
    return is_typed || has_value;
}

/* `header` is the path of the text, or NULL if it has none of its own. */
static void scan_text(struct scan *scan, const char *text, const char *header) {
    struct scan_context context = {{text, 0}};
    for (struct token token = context.last; (token = next_token(token)).length;) {
        scan->uses_prelude |= is_ours(token);
        scan->has_kernel |= is(token, "__global__");
        scan->has_c_linkage |= is(context.last, "extern") && is(token, "\"C\"");
        bool is_macro = is(context.last, "define"), is_declared = declares(&context, token);
        int symbol = symbol_of(scan->file, token);
        if (symbol < 0)
            continue;
        struct token next = next_token(token), value = {0};
        if (is_macro)
            value = fixed_value(token, true);
        else if (is_declared && (context.is_constant || context.is_enum) &&
                 (is(next, "=") || is(next, "{")))
            value = fixed_value(next, false);
        bool is_set = value.length && text == scan->file->source;
        if (is_set)
            VEC_PUSH(&scan->file->settings,
                     (struct code_setting){(size_t)(value.at - text), value.length, symbol});
        struct name_use *use = &scan->uses[symbol];
        use->is_used = true;
        use->is_declared |= is_declared;
        use->may_vary |= is_set || (is_declared && !value.length);
        if (is_declared && value.length)
            use->fixed_header = header;
    }
}

static void scan_launch(struct scan *scan, const char *name) {
    scan->uses_prelude |= strstr(name, "kr_") != NULL;
    for (struct token token = {name, 0}; (token = next_token(token)).length;)
        if (symbol_of(scan->file, token) >= 0)
            scan->uses[symbol_of(scan->file, token)].may_vary = true;
}

/* Every value of such a tunable would race the same code, each under another name. */
static bool check_tunables(const struct scan *scan, struct error *error) {
    const struct kernel_file *file = scan->file;
    for (int i = 0; i < file->tunable_count; i++) {
        const struct symbol *symbol = &file->expressions.symbols.items[file->tunables[i].symbol];
        const struct name_use *use = &scan->uses[file->tunables[i].symbol];
        if (use->fixed_header && !use->may_vary)
            return error_set(error,
                             "%s:%d: %s is a constant of %s, and a tunable cannot change a header; "
                             "make it a macro under #ifndef there, or rename the tunable",
                             file->path, symbol->line, symbol->name.text, use->fixed_header);
    }
    return true;
}

bool code_scan(struct kernel_file *file, const struct strings *header_paths, struct error *error) {
    struct expressions *set = &file->expressions;
    SCOPED_PTR struct name_use *uses = xcalloc(set->symbols.count, sizeof *uses);
    struct scan scan = {file, uses};
    scan_text(&scan, file->source, NULL);
    for (size_t i = 0; i < header_paths->count; i++) {
        SCOPED(strbuf) header = {0};
        if (!user_text_read(header_paths->items[i], &header, error))
            return false;
        scan_text(&scan, strbuf_text(&header), header_paths->items[i]);
    }
    file->head.is_standalone |= scan.has_kernel && !scan.has_c_linkage;
    if (!file->head.is_standalone) {
        VEC_FREE(&file->settings);
        return true;
    }
    scan_text(&scan, strbuf_text(&file->option_definitions), NULL);
    for (size_t i = 0; i < file->launches.count; i++)
        scan_launch(&scan, file->launches.items[i].name);
    file->needs_no_prelude = !scan.uses_prelude;
    for (size_t i = file->constant_count; i < set->symbols.count; i++)
        set->symbols.items[i].is_hidden =
            symbol_is_macro(&set->symbols.items[i]) &&
            (uses[i].is_declared || (!uses[i].is_used && file->needs_no_prelude));
    return check_tunables(&scan, error);
}
