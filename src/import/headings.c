#include "import/headings.h"

#include <ctype.h>

#include "import/cells.h"
#include "operations/gemm/gemm.h"
#include "problem/problem.h"

enum { MAX_COLUMNS = 16384 }; /* as many as a sheet has */

/* Headings are compared in lower case, by their letters and digits. Any field of gemm is one too.
 */
static const char *const headings[][2] = {
    {"m", "rows"},
    {"n", "cols columns tokens"},
    {"ta", "at transa atrans transposea atranspose atransposed opa"},
    {"tb", "bt transb btrans transposeb btranspose btransposed opb"},
    {"types", "type dtype datatype precision"},
    {"batch", "batchcount batches"},
    {"count", "calls ncalls numcalls callcount occurrences"},
    {"name", "label layer layername"},
    {"group", "model set"},
    {"in_features", "infeatures"},
    {"out_features", "outfeatures"},
    {"transposes", "trans transpose transposes"},
    {"bias", "bias hasbias"},
    {"form", "form"},
};

struct label heading_simplify(const char *heading) {
    struct label simple = {{0}};
    const char *remark = strstr(heading, " (");
    for (size_t length = 0; *heading && heading != remark && length + 1 < sizeof simple.text;
         heading++)
        if (isalnum((unsigned char)*heading))
            simple.text[length++] = (char)tolower((unsigned char)*heading);
    return simple;
}

const char *heading_key(const char *heading) {
    struct label simple = heading_simplify(heading);
    for (const struct field *field = gemm_operation.fields; field->key; field++)
        if (*field->key == *simple.text &&
            strcmp(heading_simplify(field->key).text, simple.text) == 0)
            return field->key;
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (text_list_has(headings[i][1], simple.text))
            return headings[i][0];
    return NULL;
}

static bool has_heading(const struct strings *cells, const char *key) {
    for (size_t i = 0; i < cells->count; i++) {
        const char *found = heading_key(cells->items[i]);
        if (found && strcmp(found, key) == 0)
            return true;
    }
    return false;
}

bool headings_are_of_layers(const struct strings *cells) {
    return has_heading(cells, "in_features") && has_heading(cells, "out_features");
}

/* Whether nearly every word is a heading, which tells a header with spaces from a sentence. */
static bool is_mostly_headings(const struct strings *cells) {
    size_t known = 0;
    for (size_t i = 0; i < cells->count; i++)
        known += heading_key(cells->items[i]) && !strpbrk(cells->items[i], ",;=-");
    return 3 * known > 2 * cells->count;
}

/* The separator that makes the line a header, or 0. */
static char header_separator(const char *line) {
    if (!strpbrk(line, "kKfF"))
        return '\0';
    for (const char *separator = "\t;,| "; *separator; separator++) {
        SCOPED(strings) cells = {0};
        bool found =
            strchr(line, *separator) && cells_split(line, *separator, &cells) &&
            cells.count <= MAX_COLUMNS &&
            ((has_heading(&cells, "k") && has_heading(&cells, "m") && has_heading(&cells, "n")) ||
             headings_are_of_layers(&cells)) &&
            (*separator != ' ' || is_mostly_headings(&cells));
        if (found)
            return *separator;
    }
    return '\0';
}

/* A comment may mention m, n and k; NumPy's savetxt makes a comment of the header itself. */
char headings_separator(const char *line) {
    const char *start = line + strspn(line, " \t");
    if (*start != '#')
        return header_separator(line);
    const char *text = start + 1 + strspn(start + 1, " ");
    struct label first;
    TEXT_FORMAT(first.text, "%.*s", (int)strcspn(text, "\t;,| "), text);
    if (first.text[0] && !heading_key(first.text))
        return '\0';
    return header_separator(text);
}
