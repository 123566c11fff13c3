/* Tables with a header: of GEMM sizes, of a model's linear layers, or of a benchmark's results. */
#include <ctype.h>

#include "import/cells.h"
#include "import/gemm_row.h"
#include "import/listing.h"
#include "import/packed_sizes.h"
#include "import/table_header.h"

enum { MAX_CELL_LINES = 100 };

struct shape_table {
    struct table_header header;
    struct strbuf row; /* while a quoted cell runs over lines */
    size_t row_line;
    bool has_index; /* the rows start with a number that has no heading, as pandas prints them */
    bool is_interrupted;  /* by a blank line or a title, since the latest row */
    bool is_closed;       /* by the header of a benchmark's results that are no GEMM */
    size_t row_columns;   /* of the latest row */
    size_t other_columns; /* of a later header that has no sizes of a GEMM; otherwise 0 */
};

static bool recognises(const char *line) {
    SCOPED_PTR char *copy = xstrdup(line);
    cells_undraw(copy);
    return headings_separator(copy) != '\0';
}

static bool read_header(struct reading *reading, struct shape_table *table, const char *line,
                        char separator, struct error *error) {
    bool ok = table_header_read(reading, &table->header, line, separator, error);
    table->has_index = table->is_interrupted = table->is_closed = false;
    table->row_columns = table->header.headings.count;
    table->other_columns = 0;
    return ok;
}

static bool read_sizes(struct gemm_row *row, const char *heading, const char *cell,
                       struct error *error) {
    SCOPED(strings) sizes = {0};
    struct label letters = packed_sizes_read(heading, cell, &sizes);
    if (sizes.count != strlen(letters.text)) {
        error_set(&row->left_out, "\"%.60s\" is not the %zu sizes %s", cell, strlen(letters.text),
                  letters.text);
        return true;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < sizes.count; i++)
        ok = gemm_row_set(row, letters.text[i] == 'b' ? "batch" : (char[]){letters.text[i], '\0'},
                          heading, sizes.items[i], error);
    return ok;
}

/* A title or footnote may hold digits, but not under two of m, n and k, nor digits alone. What a
 * benchmark prints between its rows may hold any text. */
static bool has_sizes(const struct shape_table *table, const struct strings *cells) {
    size_t numbers = 0;
    for (size_t i = 0; i < cells->count && i < table->header.keys.count; i++) {
        const char *key = table->header.keys.items[i], *cell = cells->items[i];
        SCOPED(strings) sizes = {0};
        int64_t size;
        if (key && strcmp(key, "sizes") == 0)
            packed_sizes_read(table->header.headings.items[i], cell, &sizes);
        numbers += sizes.count;
        /* Polars puts a row of types below the header. */
        if (key && text_list_has("m n k", key) && !text_list_has("i32 i64 u32 u64 f64", cell))
            numbers += size_parse(cell, &size) ? 2U
                       : table->header.source  ? isdigit((unsigned char)*cell) != 0
                                               : strpbrk(cell, DIGITS) != NULL;
    }
    return numbers >= 2;
}

static bool is_total(const struct strings *cells) {
    for (size_t i = 0; i < cells->count; i++)
        if (*cells->items[i])
            return text_list_has("total totals sum grandtotal subtotal",
                                 cells_simplify(cells->items[i]).text);
    return false;
}

static bool read_row(struct reading *reading, const struct shape_table *table,
                     const struct strings *cells, struct error *error) {
    SCOPED(gemm_row) row = gemm_row_new(table->header.source, table->header.separator);
    row.labels.is_result = table->header.source != SOURCE_ANYONE;
    bool ok = true;
    for (size_t i = 0; ok && i < table->header.keys.count; i++) {
        const char *key = table->header.keys.items[i], *heading = table->header.headings.items[i];
        if (key && i >= cells->count && table->header.source)
            error_set(&row.left_out, "a row that is cut short");
        else if (key && i < cells->count)
            ok = strcmp(key, "sizes") == 0
                     ? read_sizes(&row, heading, cells->items[i], error)
                     : gemm_row_set(&row, key, heading, cells->items[i], error);
    }
    for (size_t i = table->header.keys.count; ok && !table->header.source && i < cells->count; i++)
        if (*cells->items[i])
            return error_set(error,
                             "the row has more cells than the header's %zu; quote any cell that "
                             "holds the separator",
                             table->header.keys.count);
    if (table->header.of_layers && !spec_get(&row.spec, "n"))
        gemm_row_default(&row, "n", reading_tokens(reading, &row.labels));
    if (table->header.of_layers) {
        gemm_row_default(&row, "ta", "t");
        gemm_row_default(&row, "order", "col");
    }
    return ok && gemm_row_take(reading, &row, error);
}

static bool is_parted_by_blanks(const struct shape_table *table) {
    return table->header.separator == SEPARATOR_BLANKS || table->header.separator == SEPARATOR_GAP;
}

static struct strings plain_cells(const struct shape_table *table, const char *text) {
    struct strings cells = {0};
    cells_split(text, (char)(is_parted_by_blanks(table) ? SEPARATOR_GAP : table->header.separator),
                &cells);
    return cells;
}

static size_t count_cells(const struct shape_table *table, const char *text) {
    SCOPED(strings) cells = plain_cells(table, text);
    return cells.count;
}

/* Whether the line has several cells, of which none is a number, and none is empty but at an edge.
 */
static bool is_like_header(const struct shape_table *table, const char *text) {
    SCOPED(strings) cells = plain_cells(table, text);
    size_t words = 0;
    for (size_t i = 0; i < cells.count; i++) {
        double number;
        bool is_edge = i == 0 || (table->header.separator == '|' && i + 1 == cells.count);
        if (*cells.items[i] ? text_to_real(cells.items[i], &number) : !is_edge)
            return false;
        words += *cells.items[i] != '\0';
    }
    return words > 1;
}

/* A sentence with a comma is like a header too, but the rows after it keep their number of cells.
 */
static bool is_of_other_table(const struct shape_table *table, const char *text) {
    size_t count = table->other_columns ? count_cells(table, text) : 0;
    return count && (count == table->other_columns || count != table->row_columns);
}

static void read_other_line(struct reading *reading, struct shape_table *table, const char *text) {
    if (table->header.source && strstr(text, "-Gflops")) {
        table->is_closed = true;
        reading_leave_out(reading, 1, "results of a function that is not a GEMM");
    } else if (!table->header.source && text[strspn(text, " \t,;|\"-+:=\x1a")]) {
        if (table->is_interrupted && is_like_header(table, text))
            table->other_columns = count_cells(table, text);
        table->is_interrupted = true;
        reading_leave_out(reading, 1, "a row that is a total or has no sizes");
    }
    table->is_interrupted |= !text[strspn(text, " \t,;")];
}

static bool read_record(struct reading *reading, struct shape_table *table, const char *text,
                        const struct strings *cells, struct error *error) {
    /* Our own cuGemmProf columns spell a problem out where they cannot say all of it. */
    for (size_t i = 0; table->header.source == SOURCE_CUGEMMPROF && i < cells->count && i < 2; i++)
        if (listing_take_problem(reading, cells->items[i]))
            return true;
    bool comment = text[strspn(text, " \t")] == '#' && (text[1] == ' ' || !has_sizes(table, cells));
    bool is_row = !comment && has_sizes(table, cells) && !is_total(cells);
    if (is_row && !table->is_closed && !is_of_other_table(table, text)) {
        table->row_columns = count_cells(table, text);
        table->is_interrupted = false;
        table->other_columns = 0;
        return read_row(reading, table, cells, error);
    }
    char separator = headings_separator(text);
    if (separator)
        return read_header(reading, table, text, separator, error);
    if (is_row && !table->header.source)
        reading_leave_out(reading, 1, "a row of another table, whose header lacks m, n or k");
    else if (comment)
        table->is_interrupted = true;
    else
        read_other_line(reading, table, text);
    return true;
}

/* Cells may hold blanks or be empty where the columns are lined up. Otherwise they are counted. */
static bool split_at_blanks(struct shape_table *table, const char *row, struct strings *cells) {
    if (cells_line_up(table->header.line, &table->header.headings, row, cells))
        return true;
    size_t columns = table->header.keys.count;
    bool closed = cells_split(row, SEPARATOR_GAP, cells);
    if (cells->count != columns + table->has_index) {
        strings_free(cells);
        closed = cells_split(row, SEPARATOR_BLANKS, cells);
    }
    const char *first_key = table->header.keys.items[0];
    table->has_index |=
        cells->count > columns
            ? strcmp(cells->items[0], "0") == 0 ||
                  isblank((unsigned char)*table->header.line) > isblank((unsigned char)*row)
            : strcmp(cells->items[0], "0") == 0 && first_key && text_list_has("m n k", first_key);
    if (table->has_index && isdigit((unsigned char)*cells->items[0]) && cells->count > 1) {
        free(cells->items[0]);
        VEC_REMOVE(cells, 0);
    }
    /* A unit may follow a last column of times. */
    while (cells->count > columns && !table->header.keys.items[columns - 1] &&
           !strpbrk(cells->items[cells->count - 1], DIGITS))
        free(cells->items[--cells->count]);
    return closed;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct shape_table *table = state;
    cells_undraw(line);
    if (!table->header.separator) {
        char separator = headings_separator(line);
        return !separator || read_header(reading, table, line, separator, error);
    }
    bool continued = table->row.length > 0;
    table->row_line = continued ? table->row_line : reading->line;
    strbuf_printf(&table->row, "%s%s", continued ? " " : "", line);
    if (reading->line - table->row_line > MAX_CELL_LINES)
        return error_set(error, "the quote on line %zu is still open after the limit of %d lines",
                         table->row_line, MAX_CELL_LINES);
    SCOPED(strings) cells = {0};
    const char *row = strbuf_text(&table->row);
    bool ok = true;
    if (is_parted_by_blanks(table) ? split_at_blanks(table, row, &cells)
                                   : cells_split(row, table->header.separator, &cells)) {
        ok = read_record(reading, table, row, &cells, error);
        strbuf_clear(&table->row);
    }
    return ok;
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    (void)reading;
    const struct shape_table *table = state;
    if (!table->header.separator)
        return error_set(error,
                         "no header with the columns m, n and k, or in_features and out_features");
    return !table->row.length ||
           error_set(error, "the quote on line %zu is never closed", table->row_line);
}

static void release(void *state) {
    struct shape_table *table = state;
    table_header_free(&table->header);
    strbuf_free(&table->row);
}

const struct reader table_reader = {recognises, sizeof(struct shape_table), read_line, finish,
                                    release};
