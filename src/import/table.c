/* Tables with a header: of GEMM sizes, or of a model's linear layers. */
#include <strings.h>

#include "base/integer.h"
#include "import/cells.h"
#include "import/compat.h"
#include "import/headings.h"
#include "import/reader.h"

#define DEFAULT_TOKENS "1024"

enum { MAX_CELL_LINES = 100 };

struct shape_table {
    char separator;                   /* 0 until the header is found */
    struct VEC_OF(const char *) keys; /* of each column; NULL for one that is not used */
    struct strings header;
    struct strbuf row; /* while a quoted cell runs over lines */
    size_t row_line;
    bool of_layers;
};

static bool recognises(const char *line) {
    return headings_separator(line) != '\0';
}

static bool add_column(struct shape_table *table, const char *heading, struct strbuf *unused,
                       struct error *error) {
    const char *key = heading_key(heading);
    if (key && !table->of_layers && text_list_has("form in_features out_features", key))
        key = NULL;
    if (key && table->of_layers && text_list_has("m k in_features out_features", key))
        key = text_list_has("m out_features", key) ? "m" : "k";
    for (size_t i = 0; key && !text_list_has("name group", key) && i < table->keys.count; i++)
        if (table->keys.items[i] && strcmp(table->keys.items[i], key) == 0)
            return error_set(
                error, "the columns \"%.60s\" and \"%.60s\" both give %s; remove or rename one",
                table->header.items[i], heading, key);
    VEC_PUSH(&table->keys, key);
    if (!key && *heading && unused->length < 400)
        strbuf_printf(unused, "%s \"%.40s\"", unused->length ? "," : "columns not used:", heading);
    return true;
}

static bool read_header(struct reading *reading, struct shape_table *table, const char *line,
                        char separator, struct error *error) {
    table->separator = separator;
    table->keys.count = 0;
    strings_free(&table->header);
    cells_split(line + (*line == '#'), separator, &table->header);
    table->of_layers = headings_are_of_layers(&table->header);
    SCOPED(strbuf) unused = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table->header.count; i++)
        ok = add_column(table, table->header.items[i], &unused, error);
    if (unused.length)
        reading_note(reading, unused.data);
    return ok;
}

/* One row on its way to a spec. */
struct shape_row {
    struct spec spec;
    struct draft labels;
    struct strbuf group, name;
    char separator;
    bool bias;
    struct error left_out; /* why, if its text is not empty */
};

/* Takes off what other programs put around a plain choice: torch.float16, CUBLAS_OP_T, 1.0. */
static struct label plain_choice(const char *cell, char separator) {
    struct label plain;
    struct error ignored;
    if (cells_whole_number(cell, separator, &plain, &ignored))
        return plain;
    word_skip(&cell, "torch.");
    word_skip(&cell, "CUBLAS_");
    word_skip(&cell, "OP_");
    TEXT_COPY(plain.text, strcasecmp(cell, "y") == 0 ? "yes" : cell);
    return plain;
}

static bool read_field(struct shape_row *row, const struct field *field, const char *cell,
                       struct error *error) {
    struct label value;
    if (field->kind == FIELD_INTEGER && strcasecmp(cell, "auto") != 0) {
        if (!cells_whole_number(cell, row->separator, &value, error))
            return error_prefix(error, "%s", field->key);
    } else if (field->kind == FIELD_REAL) {
        TEXT_COPY(value.text, cell);
        if (strchr(value.text, ','))
            *strchr(value.text, ',') = '.';
    } else {
        value = plain_choice(cell, row->separator);
    }
    if (strcmp(field->key, "count") == 0 && strcmp(value.text, "0") == 0) {
        error_set(&row->left_out, "a count of 0");
        return true;
    }
    if (strcmp(field->key, "count") == 0)
        return field_parse(field, value.text, &row->labels.problem, error);
    /* A type or epilogue that we lack is no mistake in the table. */
    if (text_list_has("types epilogue", field->key))
        compat_check_value(&gemm_operation, field->key, value.text, &row->left_out);
    return spec_set(&row->spec, field->key, value.text, error);
}

static bool is_missing(const char *cell) {
    return !*cell || text_list_has("- NA N/A #N/A null", cell);
}

static void add_name_part(struct strbuf *name, const char *part) {
    strbuf_printf(name, "%s%s", name->length && *part ? "/" : "", part);
}

static bool read_cell(struct shape_row *row, const char *key, const char *cell,
                      struct error *error) {
    if (is_missing(cell)) {
        if (!text_list_has("name group form types", key))
            draft_assume(&row->labels, "the field's default, where a cell is empty");
    } else if (text_list_has("name group", key)) {
        add_name_part(*key == 'n' ? &row->name : &row->group, cell);
    } else if (strcmp(key, "form") == 0) {
        if (strcasecmp(cell, "fused") == 0)
            error_set(&row->left_out, "a fused layer, which would count its separate parts twice");
    } else if (strcmp(key, "bias") == 0) {
        struct label value = plain_choice(cell, row->separator);
        row->bias = text_list_has("1 yes true t", value.text);
        return row->bias || text_list_has("0 no false n f none", value.text) ||
               error_set(error, "bias: \"%.60s\" is neither yes nor no", cell);
    } else if (strcmp(key, "transposes") == 0) {
        if (strlen(cell) != 2)
            return error_set(error, "transposes: \"%.60s\" is not a pair such as TN", cell);
        return spec_set(&row->spec, "ta", (char[]){cell[0], '\0'}, error) &&
               spec_set(&row->spec, "tb", cell + 1, error);
    } else {
        const struct field *field = field_find(gemm_operation.fields, key, error);
        return field && read_field(row, field, cell, error);
    }
    return true;
}

static void set_if_missing(struct shape_row *row, const char *key, const char *value) {
    struct error ignored;
    if (!spec_get(&row->spec, key))
        spec_set(&row->spec, key, value, &ignored);
}

static void complete_row(struct reading *reading, const struct shape_table *table,
                         struct shape_row *row) {
    const struct import_options *options = reading->options;
    bool lacks_types = !spec_get(&row->spec, "types");
    reading->used_types |= lacks_types;
    if (lacks_types && !options->types)
        draft_assume(&row->labels, "types=f32, since the table gives none; choose with --types");
    set_if_missing(row, "types", options->types);
    set_if_missing(row, "epilogue", row->bias ? "bias" : NULL);
    add_name_part(&row->group, strbuf_text(&row->name));
    draft_name(&row->labels, strbuf_text(&row->group));
    if (!table->of_layers)
        return;
    bool lacks_tokens = !spec_get(&row->spec, "n");
    reading->used_tokens |= lacks_tokens;
    if (lacks_tokens && !options->tokens)
        draft_assume(&row->labels, "n=" DEFAULT_TOKENS " tokens a call; choose with --tokens");
    set_if_missing(row, "n", options->tokens ? options->tokens : DEFAULT_TOKENS);
    set_if_missing(row, "ta", "t");
}

/* A title or footnote may hold digits, but not under two of m, n and k, nor digits alone. */
static bool has_sizes(const struct shape_table *table, const struct strings *cells) {
    size_t numbers = 0;
    for (size_t i = 0; i < cells->count && i < table->keys.count; i++) {
        int64_t size;
        if (table->keys.items[i] && text_list_has("m n k", table->keys.items[i]))
            numbers += size_parse(cells->items[i], &size)
                           ? 2U
                           : strpbrk(cells->items[i], "0123456789") != NULL;
    }
    return numbers >= 2;
}

static bool is_total(const struct strings *cells) {
    for (size_t i = 0; i < cells->count; i++)
        if (*cells->items[i])
            return text_list_has("total totals sum grandtotal subtotal",
                                 heading_simplify(cells->items[i]).text);
    return false;
}

static bool read_row(struct reading *reading, const struct shape_table *table,
                     const struct strings *cells, struct error *error) {
    struct shape_row row = {
        {&gemm_operation}, .labels.problem.count = 1, .separator = table->separator};
    bool ok = true;
    for (size_t i = 0; ok && i < cells->count; i++) {
        if (i >= table->keys.count && *cells->items[i])
            ok = error_set(error,
                           "the row has more cells than the header's %zu; quote any cell that "
                           "holds the separator",
                           table->keys.count);
        else if (i < table->keys.count && table->keys.items[i])
            ok = read_cell(&row, table->keys.items[i], cells->items[i], error);
    }
    if (ok && row.left_out.text[0]) {
        reading_leave_out(reading, GREATER(row.labels.problem.count, 1), row.left_out.text);
    } else if (ok) {
        complete_row(reading, table, &row);
        ok = reading_take_spec(reading, &row.spec, &row.labels, error);
    }
    spec_free(&row.spec);
    strbuf_free(&row.group);
    strbuf_free(&row.name);
    return ok;
}

static bool read_record(struct reading *reading, struct shape_table *table, const char *text,
                        const struct strings *cells, struct error *error) {
    bool comment = text[strspn(text, " \t")] == '#' && (text[1] == ' ' || !has_sizes(table, cells));
    if (!comment && has_sizes(table, cells) && !is_total(cells))
        return read_row(reading, table, cells, error);
    char separator = headings_separator(text);
    if (separator)
        return read_header(reading, table, text, separator, error);
    if (!comment && text[strspn(text, " \t,;|\"-:=\x1a")])
        reading_leave_out(reading, 1, "a row that is a total or has no sizes");
    return true;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct shape_table *table = state;
    if (!table->separator) {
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
    bool ok = true;
    if (cells_split(strbuf_text(&table->row), table->separator, &cells)) {
        ok = read_record(reading, table, strbuf_text(&table->row), &cells, error);
        strbuf_clear(&table->row);
    }
    return ok;
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    (void)reading;
    const struct shape_table *table = state;
    if (!table->separator)
        return error_set(error,
                         "no header with the columns m, n and k, or in_features and out_features");
    return !table->row.length ||
           error_set(error, "the quote on line %zu is never closed", table->row_line);
}

static void release(void *state) {
    struct shape_table *table = state;
    VEC_FREE(&table->keys);
    strings_free(&table->header);
    strbuf_free(&table->row);
}

const struct reader table_reader = {recognises, sizeof(struct shape_table), read_line, finish,
                                    release};
