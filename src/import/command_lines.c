/* Command lines of other benchmarks, as scripts, notes and the libraries' own logs hold them. */
#include <ctype.h>

#include "formats/lines.h"
#include "import/bench_flags.h"
#include "import/compat.h"
#include "import/miopen.h"
#include "import/shell.h"

/* In cutlass_profiler's output, the flags that repeat a result follow this word. */
#define RESULT_MARK "Arguments:"

struct script {
    struct strbuf joined; /* the lines of the command so far */
    /* The latest cutlass_profiler command, until it is known whether its results follow it. They
     * say more than it does. */
    struct bench_command held;
    size_t held_line;
    struct label operation_kind; /* of the result that is being read */
};

static enum compat_tool tool_named(const char *path) {
    for (enum compat_tool tool = COMPAT_MIOPEN; tool <= COMPAT_REDUCE_TENSOR_TEST; tool++)
        if (shell_names_program(path, compat_tool_names[tool]))
            return tool;
    return COMPAT_NONE;
}

/* Which of the benchmarks whose flags are read as a table's row the words run, and where its
 * arguments start; SOURCE_ANYONE for none. */
static enum table_source find_bench(const struct strings *words, size_t *first) {
    static const struct choice benches[] = {{"cutlass_profiler", SOURCE_CUTLASS},
                                            {"hipblaslt-bench", SOURCE_HIPBLASLT},
                                            {"rocblas-bench", SOURCE_ROCBLAS},
                                            {0}};
    for (*first = 1; *first < words->count; ++*first) {
        const char *word = words->items[*first - 1], *next = words->items[*first];
        if (strcmp(word, RESULT_MARK) == 0 && text_starts_with(next, "--") && strchr(next, '='))
            return SOURCE_CUTLASS;
        for (const struct choice *bench = benches; bench->name && *next == '-'; bench++)
            if (shell_names_program(word, bench->name))
                return (enum table_source)bench->value;
    }
    return SOURCE_ANYONE;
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
        line = shell_split(line, &words);
        found = find_bench(&words, &first) ||
                (find_tool(&words, COMPAT_NONE, &first) != COMPAT_NONE && first < words.count);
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

static bool follows_result_mark(const struct strings *words, size_t first) {
    return strcmp(words->items[first - 1], RESULT_MARK) == 0;
}

static bool read_held(struct reading *reading, struct script *script, struct error *error) {
    size_t line = reading->line;
    reading->line = script->held_line;
    bool ok = !script->held.words.count || bench_command_read(reading, &script->held, error) ||
              error_prefix(error, "the command on line %zu", script->held_line);
    reading->line = line;
    strings_free(&script->held.words);
    return ok;
}

static bool read_bench(struct reading *reading, struct script *script, enum table_source source,
                       const struct strings *words, size_t first, struct error *error) {
    struct bench_command command = {source, .is_result = follows_result_mark(words, first)};
    /* A log is often put through uniq -c. */
    if (first != 2 || !size_parse(words->items[0], &command.count) || !command.count)
        command.count = 1;
    if (command.is_result)
        strings_free(&script->held.words);
    if (command.is_result && *script->operation_kind.text)
        VEC_PUSH(&command.words, xasprintf("--operation=%s", script->operation_kind.text));
    for (size_t i = first; i < words->count; i++)
        strings_add(&command.words, words->items[i]);
    if (source == SOURCE_CUTLASS && !command.is_result) {
        script->held = command;
        script->held_line = reading->line;
        return true;
    }
    bool ok = bench_command_read(reading, &command, error);
    strings_free(&command.words);
    return ok;
}

static bool read_command(struct reading *reading, struct script *script,
                         const struct strings *words, struct error *error) {
    const char *dialect = reading->importer->dialect;
    size_t first = 0;
    enum table_source bench = find_bench(words, &first);
    enum compat_tool tool =
        bench ? COMPAT_NONE : find_tool(words, tool_named(dialect ? dialect : ""), &first);
    if (words->count == 2 && strcmp(words->items[0], "OperationKind:") == 0)
        TEXT_COPY(script->operation_kind.text, words->items[1]);
    if (!bench && !tool) {
        shell_pass_over(reading);
        return true;
    }
    if (!(bench && follows_result_mark(words, first)) && !read_held(reading, script, error))
        return false;
    for (size_t i = first; i < words->count; i++)
        if (text_list_has("-h --help --version", words->items[i]))
            return true;
    if (shell_leaves_out(reading, words, first, bench ? BENCH_RUN_SETTINGS : ""))
        return true;
    if (bench)
        return read_bench(reading, script, bench, words, first, error);
    if (tool == COMPAT_MIOPEN)
        return miopen_read(reading, words->items + first, words->count - first, error);
    return read_compat(reading, tool, words->items + first, words->count - first, error);
}

static bool read_joined(struct reading *reading, struct script *script, struct error *error) {
    bool ok = true;
    for (const char *rest = strbuf_text(&script->joined); ok && *rest;) {
        SCOPED(strings) words = {0};
        rest = shell_split(rest, &words);
        ok = !words.count || read_command(reading, script, &words, error);
    }
    strbuf_clear(&script->joined);
    return ok;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct script *script = state;
    bool continues;
    return lines_join(&script->joined, line, &continues, error) &&
           (continues || read_joined(reading, script, error));
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    return read_joined(reading, state, error) && read_held(reading, state, error);
}

static void release(void *state) {
    struct script *script = state;
    strbuf_free(&script->joined);
    strings_free(&script->held.words);
}

const struct reader commands_reader = {recognises, sizeof(struct script), read_line, finish,
                                       release};
