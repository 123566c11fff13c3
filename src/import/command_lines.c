/* Command lines of MIOpenDriver, cuGemmProf and ReduceTensorTest, as scripts, notes and MIOpen's
 * own log hold them. Nothing is run, and no variable is expanded. */
#include <ctype.h>
#include <strings.h>

#include "formats/lines.h"
#include "import/compat.h"
#include "import/miopen.h"

/* Appends the words of the first command of a shell line, and returns the rest of the line. */
static const char *split_command(const char *at, struct strings *words) {
    for (bool redirected = false;;) {
        at += strspn(at, " \t`");
        if (!*at || *at == '#')
            return "";
        if (strchr(";|&", *at))
            return at + 1;
        redirected |= strspn(at + strspn(at, "12"), "<>") > 0;
        SCOPED(strbuf) word = {0};
        for (char quote = 0; *at && (quote || !strchr(" \t`;|&", *at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? '\0' : *at);
            else
                strbuf_add_char(&word, *at);
        }
        if (!redirected)
            strings_add(words, strbuf_text(&word));
    }
}

static enum compat_tool tool_named(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    for (enum compat_tool tool = COMPAT_MIOPEN; tool <= COMPAT_REDUCE_TENSOR_TEST; tool++) {
        size_t length = strlen(compat_tool_names[tool]);
        if (strncasecmp(name, compat_tool_names[tool], length) == 0 &&
            (!name[length] || strcasecmp(name + length, ".exe") == 0))
            return tool;
    }
    return COMPAT_NONE;
}

static bool is_compat_flag(const char *word, enum compat_tool tool) {
    const char *value;
    const struct compat_flag *flag = compat_find(word, &value);
    return flag && flag->key && flag->tool == tool &&
           (!flag->letter || !value || isdigit((unsigned char)*value));
}

/* Which tool the words run, and where its arguments start. `expected` is what --from said. */
static enum compat_tool find_tool(const struct strings *words, enum compat_tool expected,
                                  size_t *first) {
    for (size_t i = 0; i < words->count; i++) {
        const char *next = i + 1 < words->count ? words->items[i + 1] : "";
        enum compat_tool tool = tool_named(words->items[i]);
        *first = i + 1;
        /* In `cd cuGemmProf` it is only a name. */
        if (tool &&
            (i == 0 || (tool == COMPAT_MIOPEN ? isalpha((unsigned char)*next) : *next == '-')))
            return tool;
    }
    /* The program is left off, or goes by another name. */
    for (*first = 0; *first < words->count && *first < 2; ++*first) {
        const char *word = words->items[*first];
        if (expected == COMPAT_MIOPEN && text_starts_with(word, "reduce"))
            return expected;
        if (is_compat_flag(word, COMPAT_REDUCE_TENSOR_TEST))
            return COMPAT_REDUCE_TENSOR_TEST;
        if (is_compat_flag(word, COMPAT_CUGEMMPROF) &&
            (*first == 0 || expected == COMPAT_CUGEMMPROF))
            return COMPAT_CUGEMMPROF;
        if (*first == 0 && *word == '-' && expected > COMPAT_MIOPEN)
            return expected;
    }
    return COMPAT_NONE;
}

static bool recognises(const char *line) {
    bool found = false;
    while (*line && !found) {
        SCOPED(strings) words = {0};
        size_t first;
        line = split_command(line, &words);
        found = find_tool(&words, COMPAT_NONE, &first) != COMPAT_NONE && first < words.count;
    }
    return found;
}

static bool apply_flags(struct spec *compat, enum compat_tool tool, char *const *words,
                        size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++) {
        const char *value;
        const struct compat_flag *flag = compat_find(words[i], &value);
        if (!flag || flag->tool != tool)
            return error_set(error, "\"%.60s\" is not a flag of %s", words[i],
                             compat_tool_names[tool]);
        if (flag->argument && !value && i + 1 < count)
            value = words[++i];
        if (!compat_apply(compat, flag, value, error))
            return false;
    }
    return tool == COMPAT_CUGEMMPROF || compat->operation ||
           error_set(error, "--dimLengths is missing");
}

static bool read_compat(struct reading *reading, enum compat_tool tool, char *const *words,
                        size_t count, struct error *error) {
    SCOPED(spec) compat = {0}, spec = {0};
    return apply_flags(&compat, tool, words, count, error) &&
           compat_spec(&compat, NULL, &spec, error) &&
           reading_take_spec(reading, &spec, &(struct draft){.problem.count = 1}, error);
}

static bool read_command(struct reading *reading, const struct strings *words,
                         struct error *error) {
    const char *dialect = reading->importer->dialect;
    size_t first = 0;
    enum compat_tool tool = find_tool(words, tool_named(dialect ? dialect : ""), &first);
    if (!tool) {
        reading_note(reading, "commands of other programs, like this one, were passed over");
        return true;
    }
    for (size_t i = first; i < words->count; i++) {
        if (strcmp(words->items[i], "-h") == 0 || strcmp(words->items[i], "--help") == 0)
            return true;
        if (strchr(words->items[i], '$')) {
            reading_leave_out(reading, 1, "a command with shell variables, which are not expanded");
            return true;
        }
    }
    if (tool == COMPAT_MIOPEN)
        return miopen_read(reading, words->items + first, words->count - first, error);
    return read_compat(reading, tool, words->items + first, words->count - first, error);
}

/* Reads the commands of the lines joined so far. */
static bool finish(struct reading *reading, void *state, struct error *error) {
    bool ok = true;
    for (const char *rest = strbuf_text(state); ok && *rest;) {
        SCOPED(strings) words = {0};
        rest = split_command(rest, &words);
        ok = !words.count || read_command(reading, &words, error);
    }
    strbuf_clear(state);
    return ok;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    bool continues;
    return lines_join(state, line, &continues, error) &&
           (continues || finish(reading, state, error));
}

static void release(void *state) {
    strbuf_free(state);
}

const struct reader commands_reader = {recognises, sizeof(struct strbuf), read_line, finish,
                                       release};
