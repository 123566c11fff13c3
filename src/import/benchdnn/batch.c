/* benchdnn's batch files: words that set options, include other files or name a problem. */
#include <ctype.h>
#include <sys/stat.h>

#include "formats/lines.h"
#include "import/benchdnn/cases.h"
#include "import/shell.h"

/* In a result, the arguments that repeat its case follow this word. */
#define RESULT_MARK "__REPRO:"

enum { MAX_NESTING = 32, MAX_INCLUDES = 10000 };

static const char driver_names[] = "matmul reduction prelu binary bnorm brgemm concat conv deconv "
                                   "eltwise gnorm graph ip lnorm lrn pool reorder resampling rnn "
                                   "shuffle softmax sum zeropad";

struct batch {
    struct benchdnn_options options;
    struct label driver;      /* if a word such as --matmul has named one */
    struct strbuf joined;     /* the line so far of the outermost file */
    struct strings including; /* the real paths of the files being read, outermost first */
    size_t includes, cases;
    bool has_begun, has_commands, skips_results;
    bool blamed; /* whether an error names its included file already */
};

/* Cuts the next word out of the text; NULL at its end or at a comment. */
static char *next_word(char **text) {
    char *word = *text + strspn(*text, " \t\f\v"), *at = word;
    for (bool quoted = false; *at && (quoted || (!isspace((unsigned char)*at) && *at != '#')); at++)
        quoted ^= *at == '"';
    *text = at + (*at && *at != '#');
    *at = '\0';
    return *word ? word : NULL;
}

static bool is_program(const char *word) {
    return shell_names_program(word, "benchdnn");
}

/* Finds the line's next command of benchdnn, after any prompt, variable or wrapper, and returns
 * where its arguments start among the words; 0 if there is none. */
static size_t next_command(const char **line, struct strings *words) {
    if (!strcasestr(*line, "benchdnn") && !strstr(*line, RESULT_MARK))
        return 0;
    while (**line) {
        strings_free(words);
        *line = shell_split(*line, words);
        for (size_t i = 1; i < words->count; i++)
            if (*words->items[i] == '-' &&
                (is_program(words->items[i - 1]) || strcmp(words->items[i - 1], RESULT_MARK) == 0))
                return i;
    }
    return 0;
}

static bool is_own_option(const char *word) {
    struct label name = benchdnn_piece(word, '=', 0);
    return text_starts_with(word, "--") &&
           (text_list_has("reset batch matmul reduction prelu", name.text + 2) ||
            (strchr(word, '=') &&
             text_list_has("dt sdt ddt stag wtag dtag dir alg", name.text + 2)));
}

static bool recognises(const char *line) {
    SCOPED(strings) words = {0};
    for (const char *rest = line; next_command(&rest, &words);)
        for (size_t i = 0; i < words.count; i++)
            if (is_own_option(words.items[i]) || benchdnn_is_problem(words.items[i]))
                return true;
    SCOPED_PTR char *copy = xstrdup(line);
    char *rest = copy;
    const char *word = next_word(&rest);
    /* A time of day is no problem. */
    bool found = word && benchdnn_is_problem(word) && (strpbrk(word, "xX\"") || !next_word(&rest));
    while (word && !found && (*word == '-' || is_program(word))) {
        found = is_own_option(word);
        word = next_word(&rest);
        found = found || (word && benchdnn_is_problem(word) && strpbrk(word, "xX"));
    }
    return found;
}

static bool read_joined(struct reading *reading, struct batch *batch, struct strbuf *joined,
                        struct error *error);

/* A list goes on over a backslash, whatever blanks stand around that. */
static bool add_line(struct reading *reading, struct batch *batch, struct strbuf *joined,
                     const char *line, struct error *error) {
    const char *start = line + strspn(line, " \t");
    bool continues, in_list = joined->length && !text_starts_with(start, "--") &&
                              strchr(",+=", joined->data[joined->length - 1]);
    if (*start == '#')
        return true;
    if (!lines_join(joined, in_list || *start == ',' ? start : line, &continues, error))
        return false;
    size_t length = joined->length;
    while (length && isspace((unsigned char)joined->data[length - 1]))
        length--;
    if (length && joined->data[length - 1] == ',')
        joined->data[joined->length = length] = '\0';
    return continues || read_joined(reading, batch, joined, error);
}

static bool read_included(struct reading *reading, struct batch *batch, const char *path,
                          struct error *error) {
    const char *outer_file = reading->file;
    size_t outer_line = reading->line;
    struct lines lines;
    SCOPED(strbuf) joined = {0};
    bool ok = lines_open(&lines, path, error);
    reading->file = path;
    for (const char *line; ok && (line = lines_next(&lines, error));) {
        reading->line = lines.number;
        ok = add_line(reading, batch, &joined, line, error);
    }
    ok = ok && !lines.failed && read_joined(reading, batch, &joined, error);
    /* A chain of every place on the way would crowd out the cause. */
    if (!ok && !lines.failed && !batch->blamed)
        lines_blame(&lines, error);
    batch->blamed = !ok;
    lines_close(&lines);
    reading->file = outer_file;
    reading->line = outer_line;
    return ok;
}

static char *file_beside(const char *other, const char *name) {
    const char *slash = *name == '/' ? NULL : strrchr(other, '/');
    SCOPED_PTR char *path =
        xasprintf("%.*s/%s", slash ? (int)(slash - other) : 1, slash ? other : ".", name);
    struct stat status;
    const char *wanted = *name == '/' ? name : path;
    return stat(wanted, &status) == 0 && S_ISREG(status.st_mode) ? xstrdup(wanted) : NULL;
}

/* Beside the including file, then beside those that include it, then in the current folder. */
static char *find_included(const struct reading *reading, const struct batch *batch,
                           const char *name) {
    char *path = file_beside(reading->file, name);
    for (size_t i = batch->including.count; !path && i-- > 0;)
        path = file_beside(batch->including.items[i], name);
    return path ? path : file_beside("", name);
}

static char *real_path(const char *path) {
    char *real = realpath(path, NULL);
    return real ? real : xstrdup(path);
}

static bool include(struct reading *reading, struct batch *batch, const char *name,
                    struct error *error) {
    if (batch->including.count == MAX_NESTING)
        return error_set(error, "--batch: nested deeper than the limit of %d files", MAX_NESTING);
    if (++batch->includes > MAX_INCLUDES)
        return error_set(error, "--batch: more than the limit of %d includes", MAX_INCLUDES);
    SCOPED_PTR char *path = find_included(reading, batch, name);
    if (!path)
        return error_set(error, "--batch: there is no file \"%.200s\" beside this one", name);
    char *outer = real_path(reading->file);
    SCOPED_PTR char *inner = real_path(path);
    VEC_PUSH(&batch->including, outer);
    bool ok = strings_contain(&batch->including, inner)
                  ? error_set(error, "--batch: %.200s includes itself, in a cycle", name)
                  : read_included(reading, batch, path, error);
    free(batch->including.items[--batch->including.count]);
    return ok;
}

static bool read_option(struct reading *reading, struct batch *batch, char *name,
                        struct error *error) {
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    if (value && strcmp(name, "batch") == 0)
        return include(reading, batch, value, error);
    if (value)
        return benchdnn_set_option(&batch->options, name, value, error);
    if (text_list_has(driver_names, name))
        TEXT_COPY(batch->driver.text, name);
    else if (strcmp(name, "reset") == 0)
        benchdnn_reset(&batch->options);
    else
        return error_set(error, "--%.60s needs a value, after = and without spaces", name);
    return true;
}

/* A script or a transcript has other lines around the commands. `word` is a line's first. */
static bool is_other_text(const struct batch *batch, const char *word) {
    return !batch->including.count && *word != '-' && !is_program(word) &&
           !benchdnn_is_problem(word) &&
           (batch->has_commands || (!batch->has_begun && !isdigit((unsigned char)*word)));
}

static bool read_word(struct reading *reading, struct batch *batch, char *word,
                      struct error *error) {
    const char *driver = *batch->driver.text ? batch->driver.text : reading->importer->dialect;
    batch->has_begun = true;
    if (text_starts_with(word, "--"))
        return read_option(reading, batch, word + 2, error);
    if (is_program(word)) /* each command line starts afresh */
        benchdnn_reset(&batch->options);
    return is_program(word) || text_starts_with(word, "-v") ||
           benchdnn_read_problem(reading, &batch->options, driver, word, &batch->cases, error);
}

/* Results count only in a file without the commands that they came from. */
static bool read_command(struct reading *reading, struct batch *batch, const struct strings *words,
                         size_t first, struct error *error) {
    bool is_result = !is_program(words->items[first - 1]), ok = true;
    batch->has_commands = true;
    batch->skips_results |= !is_result;
    if (is_result && batch->skips_results) {
        shell_pass_over(reading);
    } else if (!shell_leaves_out(reading, words, first,
                                 "engine mode maxmsperprb fixtimesperprb repeatsperprb")) {
        benchdnn_reset(&batch->options);
        for (size_t i = first; ok && i < words->count; i++)
            ok = read_word(reading, batch, words->items[i], error);
    }
    return ok;
}

static bool read_joined(struct reading *reading, struct batch *batch, struct strbuf *joined,
                        struct error *error) {
    SCOPED_PTR char *text = strbuf_take(joined);
    SCOPED(strings) words = {0};
    const char *commands = text;
    size_t first = next_command(&commands, &words);
    char *rest = text, *word = first ? NULL : next_word(&rest);
    bool ok = true;
    for (; ok && first; first = next_command(&commands, &words))
        ok = read_command(reading, batch, &words, first, error);
    if (word && is_other_text(batch, word))
        shell_pass_over(reading);
    else
        for (; ok && word; word = next_word(&rest))
            ok = read_word(reading, batch, word, error);
    return ok;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct batch *batch = state;
    return add_line(reading, batch, &batch->joined, line, error);
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    struct batch *batch = state;
    return read_joined(reading, batch, &batch->joined, error);
}

static void release(void *state) {
    struct batch *batch = state;
    benchdnn_reset(&batch->options);
    strbuf_free(&batch->joined);
    strings_free(&batch->including);
}

const struct reader benchdnn_reader = {recognises, sizeof(struct batch), read_line, finish,
                                       release};
