#include "export/unit.h"

#include <ctype.h>
#include <string.h>

#include "base/strmap.h"
#include "base/text.h"
#include "export/source.h"
#include "kernel/user_headers.h"

enum { LONGEST_UNIT = 16 << 20 };

#define BLANKS " \t\r"

struct unit {
    const char *folder; /* of the user's headers, or NULL */
    struct strbuf text;
    struct strings macros, *includes;
    struct strings open;  /* the headers that are being put in place */
    struct strmap guards; /* numbers for those that say #pragma once */
    struct error *error;
};

/* Takes the word, and the blanks after it, if it comes next. */
static bool take_word(const char **at, const char *word) {
    if (!text_starts_with(*at, word) || text_is_name_char((*at)[strlen(word)]))
        return false;
    *at += strlen(word);
    *at += strspn(*at, BLANKS);
    return true;
}

/* Up to the newline that no backslash escapes. */
static size_t line_length(const char *at) {
    size_t length = 0;
    for (; at[length] && at[length] != '\n'; length++)
        if (at[length] == '\\')
            length += text_starts_with(at + length + 1, "\r\n") ? 2 : at[length + 1] == '\n';
    return length;
}

static size_t length_through(const char *at, size_t skipped, const char *end) {
    const char *found = strstr(at + skipped, end);
    return found ? (size_t)(found - at) + strlen(end) : strlen(at);
}

static size_t raw_string_length(const char *at) {
    char end[24];
    int delimiter = (int)strcspn(at + 2, "(\n");
    TEXT_FORMAT(end, ")%.*s\"", delimiter, at + 2);
    return length_through(at, 2, end);
}

/* Of a comment, a literal, a name or number, or else one character. */
static size_t token_length(const char *at) {
    if (text_starts_with(at, "/*"))
        return length_through(at, 2, "*/");
    if (text_starts_with(at, "R\""))
        return raw_string_length(at);
    return text_token_length(at);
}

/* A C compiler reads the unit too, in skipping it, and knows no raw strings or digit separators. */
static void add_token(struct strbuf *out, const char *at, size_t length) {
    size_t opening = text_starts_with(at, "R\"") ? strcspn(at, "(") + 1 : 0;
    if (opening && 2 * opening - 1 <= length) {
        SCOPED_PTR char *text = xstrndup(at + opening, length - (2 * opening - 1));
        source_add_string(out, text);
    } else if (isdigit((unsigned char)*at)) {
        for (size_t i = 0; i < length; i++)
            strbuf_add_bytes(out, at + i, at[i] != '\'');
    } else {
        strbuf_add_bytes(out, at, length);
    }
}

/* The length of an `extern "C"` that would make a name clash with its twin in another unit, or 0.
 * The declaration of a function of CUDA's own keeps its linkage. */
static size_t c_linkage_length(const char *start) {
    const char *at = start;
    if (!take_word(&at, "extern"))
        return 0;
    at += strspn(at, BLANKS "\n");
    if (!text_starts_with(at, "\"C\""))
        return 0;
    at += strlen("\"C\"");
    size_t length = strcspn(at, "{;");
    SCOPED_PTR char *head = xstrndup(at, length);
    bool is_foreign = at[length] == ';' && strstr(head, "__device__") && strchr(head, '(');
    return is_foreign ? 0 : (size_t)(at - start);
}

static void note_macro(struct unit *unit, const char *name, size_t length) {
    SCOPED_PTR char *macro = xstrndup(name, length);
    if (length)
        strings_add_new(&unit->macros, macro);
}

static bool add_text(struct unit *unit, const char *text, const char *path);

static bool says_once(const char *text) {
    for (const char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, BLANKS);
        if (take_word(&at, "pragma") && take_word(&at, "once"))
            return true;
    }
    return false;
}

/* A header stands wherever it is included, since any of those places may be under a false #if. */
static bool add_header(struct unit *unit, const char *text, const char *key, const char *path) {
    if (strings_contain(&unit->open, key))
        return true;
    bool once = says_once(text);
    if (once) {
        size_t number = unit->guards.count;
        char guard[32];
        if (!strmap_get(&unit->guards, key, &number))
            strmap_put(&unit->guards, key, number);
        TEXT_FORMAT(guard, "KR_ONCE_%zu", number);
        note_macro(unit, guard, strlen(guard));
        strbuf_printf(&unit->text, "#ifndef %s\n#define %s\n", guard, guard);
    }
    strings_add(&unit->open, key);
    bool ok = add_text(unit, text, path);
    free(unit->open.items[--unit->open.count]);
    strbuf_add(&unit->text, once ? "\n#endif" : "");
    return ok && (unit->text.length <= LONGEST_UNIT ||
                  error_set(unit->error, "with its headers in place, the kernel is larger than %s",
                            text_bytes(LONGEST_UNIT).text));
}

static bool add_include(struct unit *unit, const char *line, const char *includer) {
    bool quoted;
    SCOPED_PTR char *name = include_name(line, &quoted);
    if (!name)
        return error_set(unit->error, "%.*s: only a header that is named outright can be exported",
                         (int)strcspn(line, "\r\n"), line);
    const char *embedded = builtin_kernel_text(name);
    SCOPED_PTR char *path =
        unit->folder ? user_header_find(unit->folder, includer, name, quoted) : NULL;
    SCOPED(strbuf) text = {0};
    if (embedded)
        return add_header(unit, embedded, name, NULL);
    if (path)
        return user_text_read(path, &text, unit->error) &&
               add_header(unit, strbuf_text(&text), path, path);
    strings_add_new(unit->includes, name);
    return true;
}

/* At a # that begins a line. Moves past a directive that has no place in the unit. */
static bool take_directive(struct unit *unit, const char **at, const char *path) {
    const char *line = *at, *rest = line + 1 + strspn(line + 1, BLANKS);
    if (take_word(&rest, "define") || take_word(&rest, "undef")) {
        note_macro(unit, rest, text_name_length(rest));
        return true;
    }
    bool includes = take_word(&rest, "include");
    if (!includes && !take_word(&rest, "line") &&
        !(take_word(&rest, "pragma") && take_word(&rest, "once")))
        return true;
    while (*rest && *rest != '\n')
        rest += text_starts_with(rest, "//") ? line_length(rest) : token_length(rest);
    *at = rest;
    return !includes || add_include(unit, line, path);
}

/* `path` is that of a user's header, else NULL. */
static bool add_text(struct unit *unit, const char *text, const char *path) {
    bool begins_line = true;
    for (const char *at = text; *at;) {
        if (begins_line && *at == '#' && !take_directive(unit, &at, path))
            return false;
        if (!*at)
            break;
        size_t length = c_linkage_length(at);
        if (length) {
            strbuf_add(&unit->text, "extern \"C++\"");
        } else if (text_starts_with(at, "//")) {
            /* Directives mean nothing here, and one that is continued would draw a warning. */
            length = line_length(at);
            if (text_starts_with(at, "//kr") || memchr(at, '\n', length))
                length += begins_line && at[length] == '\n';
            else
                strbuf_add_bytes(&unit->text, at, length);
        } else {
            length = token_length(at);
            add_token(&unit->text, at, length);
        }
        begins_line = at[length - 1] == '\n' ||
                      (begins_line && (strchr(BLANKS, *at) || text_starts_with(at, "/*")));
        at += length;
    }
    return true;
}

/* The program around the unit may have macros of the same names, except for the reserved ones. */
static bool is_reserved(const char *macro) {
    return text_starts_with(macro, "KR_") || text_starts_with(macro, "KERNRANK_");
}

bool unit_add(const struct recipe *recipe, const char *name, struct strbuf *out,
              struct strings *includes, struct error *error) {
    struct unit unit = {recipe->folder, .includes = includes, .error = error};
    bool ok = add_text(&unit, recipe->source, NULL);
    for (size_t i = 0; i < unit.macros.count; i++)
        if (!is_reserved(unit.macros.items[i]))
            strbuf_printf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", unit.macros.items[i],
                          unit.macros.items[i]);
    strbuf_printf(out, "namespace %s {\n%s\n}\n", name, strbuf_text(&unit.text));
    for (size_t i = 0; i < unit.macros.count; i++) {
        strbuf_printf(out, "#undef %s\n", unit.macros.items[i]);
        if (!is_reserved(unit.macros.items[i]))
            strbuf_printf(out, "#pragma pop_macro(\"%s\")\n", unit.macros.items[i]);
    }
    strbuf_free(&unit.text);
    strings_free(&unit.macros);
    strings_free(&unit.open);
    strmap_free(&unit.guards);
    return ok;
}
