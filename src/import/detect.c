#include "import/detect.h"

#include <strings.h>
#include <sys/stat.h>

#include "import/reader.h"

/* How far a log may start after text that looks like another format. */
enum { LOOKAHEAD_BYTES = 4 << 20 };

static void add_importer_names(struct error *error) {
    for (const struct importer *importer = importers; importer->name; importer++)
        error_set(error, "%s %s", error->text, importer->name);
}

const struct importer *importer_named(const char *name, struct error *error) {
    struct suggestion nearest = {.typed = name};
    for (const struct importer *importer = importers; importer->name; importer++) {
        if (strcasecmp(importer->name, name) == 0 ||
            (importer->dialect && strcasecmp(importer->dialect, name) == 0) ||
            (importer->reader == &table_reader && strcasecmp("tsv", name) == 0))
            return importer;
        suggestion_offer(&nearest, importer->name);
    }
    error_set(error, "--from: unknown format \"%.60s\"%s; choose from", name, nearest.hint);
    add_importer_names(error);
    return NULL;
}

static const struct importer *recognise(const struct lines *lines, const char *line,
                                        bool only_logs) {
    for (const struct importer *importer = importers; importer->name; importer++)
        if (!importer->dialect && (importer->reader->is_log || !only_logs) &&
            (lines->is_json || !importer->reader->is_json) && importer->reader->recognises(line))
            return importer;
    return NULL;
}

/* What a line that we do not import seems to be; NULL if there is no telling. */
static const char *describe_foreign(const char *line) {
    static const char *const tools[][2] = {
        {"cublasMatmulBench",
         "holds cublasMatmulBench command lines, which kernrank does not import"},
        {"\"model_type\"", "has other text before the { that starts its JSON"},
        {"\"traceEvents\"", "has other text before the { that starts its JSON"},
        {"{\"kernrank\":", "is a results file; open it with kernrank show"},
    };
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (strstr(line, tools[i][0]))
            return tools[i][1];
    return NULL;
}

/* Whether no later line can show the file to be of another format. A program's output may hold
 * Inductor's lines before a log of cuBLAS, which says more. */
static bool is_final(const struct reader *reader) {
    return reader->is_json || (reader->is_log && reader != &inductor_log_reader);
}

const struct importer *importer_detect(struct lines *lines, struct held_lines *held,
                                       struct error *error) {
    const struct importer *found = NULL;
    const char *foreign = NULL;
    bool blank = true;
    for (const char *line; (line = lines_next(lines, error));) {
        if (!found && held->text.length > LOOKAHEAD_BYTES) {
            strbuf_clear(&held->text);
            held->first_number = lines->number;
        }
        strbuf_add_bytes(&held->text, line, strlen(line) + 1);
        /* Past the first stretch only a log is still to be expected. */
        const struct importer *importer = recognise(lines, line, found || held->first_number > 1);
        found = importer ? importer : found;
        if (found && (is_final(found->reader) || held->text.length > LOOKAHEAD_BYTES))
            break;
        if (!found && !foreign && held->first_number == 1)
            foreign = describe_foreign(line);
        if (foreign && lines->is_json)
            break;
        blank = blank && !line[strspn(line, " \t")];
    }
    if (lines->failed)
        return NULL;
    if (!found && (foreign || blank)) {
        error_set(error, "%s: the file %s", lines->name, foreign ? foreign : "is empty");
    } else if (!found) {
        error_set(error,
                  "%s: the format was not recognised (a table needs a header with m, n and k); "
                  "name it with --from:",
                  lines->name);
        add_importer_names(error);
    }
    return found;
}

bool import_is_direct(const char *path) {
    struct stat status;
    struct lines lines;
    struct held_lines held = {.first_number = 1};
    struct error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const char *first = lines_open(&lines, path, &ignored) ? lines_next(&lines, &ignored) : NULL;
    bool is_json = first && lines.is_json;
    lines_close(&lines);
    const struct importer *importer = is_json && lines_open(&lines, path, &ignored)
                                          ? importer_detect(&lines, &held, &ignored)
                                          : NULL;
    strbuf_free(&held.text);
    lines_close(&lines);
    return importer && importer->reader->is_json;
}
