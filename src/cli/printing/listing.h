/* Prints flat records, given as JSON objects, a line at a time in any format. */
#ifndef KERNRANK_CLI_PRINTING_LISTING_H
#define KERNRANK_CLI_PRINTING_LISTING_H

#include <jansson.h>

#include "cli/arguments/options.h"
#include "cli/printing/output.h"

/* How a number reads in a table or Markdown; CSV and JSON have it as it is. */
enum listing_style { LISTING_PLAIN, LISTING_TIME, LISTING_RATIO, LISTING_BYTES, LISTING_PERCENT };

struct listing_column {
    const char *key;     /* NULL ends a table */
    const char *heading; /* NULL if only CSV has the column */
    int width;           /* in a table; negative to align left, as for printf */
    enum listing_style style;
};

/* JSON has no header, and prints every key of the object. Printing a row takes the object over. */
void listing_print_header(enum format format, const struct listing_column *listing);
void listing_print_row(enum format format, const struct listing_column *listing, json_t *object);

/* Absent or empty text, and a number that is not finite, are null. */
void listing_set_text(json_t *object, const char *key, const char *text);
void listing_set_real(json_t *object, const char *key, double value);
void listing_set_integer(json_t *object, const char *key, int64_t value);
void listing_set_texts(json_t *object, const char *key, const struct strings *texts);
/* Sets problem, name and count. The problem is canonical for programs, and brief for people. */
json_t *listing_object_for(enum format format, const struct problem *problem);

bool format_is_for_people(enum format format);
/* Prints text on a line, as Markdown's heading or paragraph, in which nothing counts as markup. */
void listing_print_heading(enum format format, const char *text);
void listing_print_paragraph(enum format format, const char *text);
/* Prints a sentence of a table's or Markdown's prose, on a line of its own. It is never cut, and
 * any further lines in it are set off below. */
void listing_print_note(enum format format, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Prints the empty line that Markdown needs after a table. */
void listing_end(enum format format);
/* Appends text so that it stays text: printable, on one line, and in Markdown free of markup. */
void listing_add_text(enum format format, const char *text, struct strbuf *out);
/* Appends a CSV cell, without quotes, that no spreadsheet takes for a formula. */
void listing_add_inert(const char *text, struct strbuf *out);

#endif
