#include "import/listing.h"

#include <ctype.h>

#include "import/cells.h"
#include "import/python_json.h"

enum { NO_COLUMN = -1 };

/* The columns of the latest header. */
struct listing_header {
    char separator; /* 0 until there is one */
    int problem, name, count;
};

/* Whether the text starts `WORD KEY=`, as a problem of any operation does. */
static bool has_form_of_problem(const char *text) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_\\";
    const char *gap = text + strspn(text, letters), *key = gap + strspn(gap, " \t");
    return gap > text && key > gap && strspn(key, letters) && key[strspn(key, letters)] == '=';
}

static bool starts_problem(const char *text) {
    for (size_t i = 0; operations[i]; i++) {
        const char *rest = text;
        if (word_skip(&rest, operations[i]->name) && isblank((unsigned char)*rest))
            return has_form_of_problem(text);
    }
    return false;
}

/* Where a problem starts a line, a heading, a cell or a JSON string; or NULL. */
static const char *find_problem(const char *line) {
    const char *first = line + strspn(line, " \t");
    if (*first == '#' && !text_starts_with(first, "### "))
        return NULL;
    for (const char *at = first; *at; at++) {
        bool starts_cell =
            at == first || strchr(",;\t\"|", at[-1]) || (at[-1] == ' ' && strchr(" ,;|#", at[-2]));
        if (starts_cell && starts_problem(at))
            return at;
    }
    return NULL;
}

static bool names_kernel_file(const char *line) {
    line += strspn(line, " \t");
    return word_skip(&line, "kernel") && isblank((unsigned char)*line) &&
           (strstr(line, ".cu") || strstr(line, ".ptx"));
}

static bool recognises(const char *line) {
    return !strstr(line, "{\"kernrank\":") && (find_problem(line) || names_kernel_file(line));
}

/* A mistake in a profile's line stops the import, since a person may have written it. */
static bool take(struct reading *reading, const char *text, const struct draft *labels,
                 struct error *error) {
    SCOPED(spec) spec = {0};
    bool is_family = strstr(text, "=*") || strstr(text, "x*");
    if (spec_parse(text, &spec, error) && reading_take_spec(reading, &spec, labels, error))
        return true;
    if (is_family)
        error_set(error, "a family of problems, whose sizes (*) are open; list its results");
    else if (!spec.operation)
        error_set(error, "a problem of %.*s, which is not a built-in operation",
                  (int)strcspn(text, " "), text);
    else if (!labels->is_result)
        return false;
    reading_leave_out(reading, 1, error->text);
    return true;
}

/* `count` is the text of a cell, which is "" or "-" where there is none. */
static void take_result(struct reading *reading, const char *text, const char *name,
                        const char *count) {
    struct draft labels = {.problem.count = 1, .is_result = true};
    struct label digits;
    int64_t calls;
    struct error ignored;
    if (cells_whole_number(count, ',', &digits, &ignored) && size_parse(digits.text, &calls) &&
        calls)
        labels.problem.count = calls;
    else if (*count && strcmp(count, "-") != 0)
        draft_assume(&labels, "count=1, where the count is not a whole number from 1 up");
    draft_name(&labels, name ? name : "");
    take(reading, text, &labels, &ignored);
}

bool listing_take_problem(struct reading *reading, const char *cell) {
    const char *bracket = strrchr(cell, '['), *start = bracket ? bracket + 1 : cell;
    if (!starts_problem(start))
        return false;
    SCOPED_PTR char *text = xstrndup(start, strcspn(start, "]"));
    take_result(reading, text, NULL, "");
    return true;
}

static void read_object(struct reading *reading, char *line) {
    struct error why;
    json_auto_t *object = python_json_parse(line, &why);
    const char *text = json_string_value(json_object_get(object, "problem"));
    json_t *count = json_object_get(object, "count");
    count = count ? count : json_object_get(object, "calls");
    struct label calls = {"?"};
    if (json_is_number(count))
        TEXT_FORMAT(calls.text, "%.17g", fmin(json_number_value(count), (double)MAX_ELEMENTS));
    else if (!count || json_is_null(count))
        *calls.text = '\0';
    if (text)
        take_result(reading, text, json_string_value(json_object_get(object, "name")),
                    json_is_string(count) ? json_string_value(count) : calls.text);
    else
        reading_leave_out(reading, 1,
                          object ? "a row without a problem" : "a line of damaged JSON");
}

static int find_column(const struct strings *cells, const char *headings) {
    for (size_t i = 0; i < cells->count; i++)
        if (text_list_has(headings, cells_simplify(cells->items[i]).text))
            return (int)i;
    return NO_COLUMN;
}

static bool read_header(struct listing_header *header, const char *line) {
    static const char separators[] = {',', ';', '\t', '|', SEPARATOR_GAP};
    for (size_t i = 0; i < sizeof separators && strcasestr(line, "problem"); i++) {
        SCOPED(strings) cells = {0};
        cells_split(line, separators[i], &cells);
        int problem = find_column(&cells, "problem kernelorproblem");
        if (problem == NO_COLUMN || cells.count == 1)
            continue;
        *header = (struct listing_header){separators[i], problem, find_column(&cells, "name"),
                                          find_column(&cells, "count calls newcalls")};
        return true;
    }
    return false;
}

static const char *cell_at(const struct strings *cells, int column) {
    return cells->count && column != NO_COLUMN && (size_t)column < cells->count
               ? cells->items[column]
               : "";
}

/* The text up to the end of its cell, without Markdown's backslashes. */
static char *unescaped(const char *text) {
    struct strbuf plain = {0};
    for (; *text && *text != '|'; text++) {
        text += *text == '\\' && ispunct((unsigned char)text[1]);
        strbuf_add_char(&plain, *text);
    }
    return strbuf_take(&plain);
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct listing_header *header = state;
    const char *first = line + strspn(line, " \t"), *problem = find_problem(line);
    if (*first == '{') {
        read_object(reading, line);
        return true;
    }
    if (!problem && read_header(header, line))
        return true;
    if (names_kernel_file(line)) {
        reading_leave_out(reading, 1,
                          "a kernel file, which only the profile itself brings to a race");
        return true;
    }
    const char *title = first + (text_starts_with(first, "### ") ? strlen("### ") : 0);
    problem = !problem && has_form_of_problem(title) ? title : problem;
    bool is_csv = header->separator && strchr(",;\t", header->separator);
    if (problem == first && !is_csv && header->separator != '|')
        return take(reading, problem, &(struct draft){.problem.count = 1}, error);

    SCOPED(strings) cells = {0};
    if (header->separator)
        cells_split(line, header->separator, &cells);
    const char *count = cell_at(&cells, header->count);
    /* A spreadsheet is kept from taking a name for a formula by an apostrophe before it. */
    const char *name = cell_at(&cells, header->name);
    name += *name == '\'' && name[1] && strchr("=+-@", name[1]);
    if (is_csv && strchr(cell_at(&cells, header->problem), '=')) {
        take_result(reading, cell_at(&cells, header->problem), name, count);
    } else if (problem) {
        SCOPED_PTR char *text = strchr("|#", *first) ? unescaped(problem) : xstrdup(problem);
        take_result(reading, text, NULL, count);
    } else if (cells.count > 1 && (is_csv ? *cells.items[0] : strtoll(count, NULL, 10) > 0)) {
        reading_leave_out(reading, 1, "a row without a problem");
    }
    return true;
}

const struct reader listing_reader = {recognises, sizeof(struct listing_header), read_line};
