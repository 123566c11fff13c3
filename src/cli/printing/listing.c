#include "cli/printing/listing.h"

#include <math.h>
#include <stdarg.h>

#include "results/columns.h"
#include "results/members.h"

void listing_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text && *text ? json_from_text(text) : json_null());
}

void listing_set_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void listing_set_integer(json_t *object, const char *key, int64_t value) {
    json_object_set_new(object, key, json_integer(value));
}

void listing_set_texts(json_t *object, const char *key, const struct strings *texts) {
    json_object_set_new(object, key, json_from_texts(texts));
}

bool format_is_for_people(enum format format) {
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}

json_t *listing_object_for(enum format format, const struct problem *problem) {
    json_t *object = json_object();
    SCOPED_PTR char *text =
        problem_text(problem, format_is_for_people(format) ? PROBLEM_BRIEF | PROBLEM_LABELLED
                                                           : PROBLEM_CANONICAL);
    listing_set_text(object, "problem", text);
    json_object_set_new(object, "name", json_from_text(problem->name));
    listing_set_integer(object, "count", problem->count);
    return object;
}

void listing_add_text(enum format format, const char *text, struct strbuf *out) {
    SCOPED(strbuf) printable = {0};
    text_add_lines(&printable, text, " ");
    for (const char *at = strbuf_text(&printable); *at; at++) {
        if (format == FORMAT_MARKDOWN && strchr("\\`*_[]<>|#~&!$", *at))
            strbuf_add_char(out, '\\');
        strbuf_add_char(out, *at);
    }
}

void listing_end(enum format format) {
    output_printf("%s", format == FORMAT_MARKDOWN ? "\n" : "");
}

void listing_print_paragraph(enum format format, const char *text) {
    SCOPED(strbuf) line = {0};
    listing_add_text(format, text, &line);
    output_printf("%s\n", strbuf_text(&line));
    listing_end(format);
}

void listing_print_heading(enum format format, const char *text) {
    output_printf("%s", format == FORMAT_MARKDOWN ? "### " : "");
    listing_print_paragraph(format, text);
}

/* The lines after the first are an indented code block, which nothing in them can end. */
static void add_list_item(const char *text, struct strbuf *out) {
    const char *rest = strchrnul(text, '\n');
    SCOPED_PTR char *first = xstrndup(text, (size_t)(rest - text));
    strbuf_add(out, "- ");
    listing_add_text(FORMAT_MARKDOWN, first, out);
    strbuf_add(out, rest[strspn(rest, "\r\n")] ? "\n" : "");
    text_add_lines(out, rest, "\n      ");
}

void listing_print_note(enum format format, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    SCOPED_PTR char *text = xvasprintf(pattern, arguments);
    va_end(arguments);
    SCOPED(strbuf) note = {0};
    if (format == FORMAT_MARKDOWN)
        add_list_item(text, &note);
    else
        text_add_lines(&note, text, "\n    | ");
    output_printf("%s\n", strbuf_text(&note));
}

void listing_add_inert(const char *text, struct strbuf *out) {
    char first = text[strspn(text, " \t\r\n")];
    if (first && strchr("=+-@", first))
        strbuf_add_char(out, '\'');
    text_add_lines(out, text, " ");
}

static void add_csv_text(const char *text, struct strbuf *out) {
    SCOPED(strbuf) cell = {0};
    listing_add_inert(text, &cell);
    /* Some spreadsheets split at semicolons. */
    const char *quote = strpbrk(strbuf_text(&cell), ",;\"") ? "\"" : "";
    strbuf_add(out, quote);
    for (const char *at = strbuf_text(&cell); *at; at++) {
        strbuf_add(out, *at == '"' ? "\"" : "");
        strbuf_add_char(out, *at);
    }
    strbuf_add(out, quote);
}

static void add_value(const json_t *value, enum listing_style style, struct strbuf *out) {
    double number = json_number_value(value);
    if (json_is_string(value))
        strbuf_add(out, json_string_value(value));
    else if (json_is_boolean(value))
        strbuf_add(out, json_is_true(value) ? "true" : "false");
    else if (json_is_number(value) && style == LISTING_RATIO)
        strbuf_printf(out, "%.2fx", number);
    else if (json_is_number(value) && style == LISTING_PERCENT)
        strbuf_printf(out, "%.1f%%", number);
    else if (json_is_number(value) && style != LISTING_PLAIN)
        strbuf_add(out, (style == LISTING_TIME ? time_label(number) : text_bytes(number)).text);
    else if (json_is_number(value))
        strbuf_printf(out, json_is_integer(value) ? "%.0f" : "%.7g", number);
    for (size_t i = 0; i < json_array_size(value); i++) {
        strbuf_add(out, i ? "; " : "");
        add_value(json_array_get(value, i), style, out);
    }
}

static void add_cell(enum format format, const struct listing_column *column, const json_t *value,
                     struct strbuf *line) {
    SCOPED(strbuf) text = {0}, cell = {0};
    add_value(value, format == FORMAT_CSV ? LISTING_PLAIN : column->style, &text);
    if (format == FORMAT_CSV && json_is_number(value)) {
        strbuf_add(line, text.data);
    } else if (format == FORMAT_CSV) {
        add_csv_text(strbuf_text(&text), line);
    } else if (column->heading) {
        listing_add_text(format, text.length ? text.data : "-", &cell);
        if (format == FORMAT_MARKDOWN)
            strbuf_printf(line, "| %s ", strbuf_text(&cell));
        else
            strbuf_printf(line, "%*s  ", column->width, strbuf_text(&cell));
    }
}

static void print_cells(enum format format, const struct listing_column *listing, json_t *object) {
    SCOPED(strbuf) line = {0};
    for (const struct listing_column *column = listing; column->key; column++) {
        strbuf_add(&line, format == FORMAT_CSV && column > listing ? "," : "");
        add_cell(format, column, json_object_get(object, column->key), &line);
    }
    while (format == FORMAT_TABLE && line.length && line.data[line.length - 1] == ' ')
        line.data[--line.length] = '\0';
    output_printf("%s%s\n", strbuf_text(&line), format == FORMAT_MARKDOWN ? "|" : "");
}

void listing_print_row(enum format format, const struct listing_column *listing, json_t *object) {
    if (format == FORMAT_JSON) {
        /* In ASCII, so that no control or direction character reaches a terminal. */
        SCOPED_PTR char *line =
            json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7));
        output_printf("%s\n", line);
    } else {
        print_cells(format, listing, object);
    }
    json_decref(object);
}

void listing_print_header(enum format format, const struct listing_column *listing) {
    if (format == FORMAT_JSON)
        return;
    json_t *names = json_object();
    for (const struct listing_column *column = listing; column->key; column++)
        listing_set_text(names, column->key, format == FORMAT_CSV ? column->key : column->heading);
    listing_print_row(format, listing, names);
    if (format != FORMAT_MARKDOWN)
        return;
    for (const struct listing_column *column = listing; column->key; column++)
        if (column->heading)
            output_printf("%s", column->width > 0 ? "|--:" : "|---");
    output_printf("|\n");
}
