/* Small string jobs: bounded copies, numbers, words, suggestions and safe display. */
#ifndef KERNRANK_BASE_TEXT_H
#define KERNRANK_BASE_TEXT_H

#include <stdint.h>

#include "base/strbuf.h"
#include "base/vec.h"

/* Both cut what does not fit, never inside a UTF-8 character. */
void text_copy(char *out, size_t size, const char *text);
void text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)

/* A letter, a digit or an underscore, as in a C identifier. */
bool text_is_name_char(char c);
size_t text_name_length(const char *text); /* how many of those it starts with */
/* Of the C literal, name or number that starts there, or else of one character; 0 at the end. */
size_t text_token_length(const char *at);
bool text_starts_with(const char *text, const char *prefix);
/* The text after its UTF-8 byte-order mark, if it has one. */
const char *text_past_mark(const char *text);
/* The start of the next line, or the end of the text. */
const char *text_next_line(const char *line);
/* Whether `item` is in a list separated by commas or spaces, ignoring letter case. */
bool text_list_has(const char *list, const char *item);
/* Appends the pieces of `text` between separators, empty ones too. */
void text_split(const char *text, char separator, struct strings *pieces);

/* The whole text must be one decimal number. Reals must be finite. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_real(const char *text, double *value);

/* A short text returned by value, for use within one expression: `text_real(x).text`. */
struct label {
    char text[40];
};
struct label text_real(double value);  /* the shortest text that reads back as the same value */
struct label text_bytes(double bytes); /* "1.5 GiB" */
/* "1 row", "2 rows" or "3 entries", from a noun whose plural is regular. */
struct label text_counted(size_t count, const char *noun);

/* Finds the known word nearest to a mistyped one: start with {.typed = word}, offer each. */
struct suggestion {
    const char *typed, *best;
    size_t distance;
    char hint[400]; /* " (did you mean X?)", or what it started as while nothing is near */
    bool lists;     /* until then, each known word is added to the hint */
};
void suggestion_offer(struct suggestion *suggestion, const char *known);

/* The length of the valid UTF-8 character at `text`, or 0; `code` may be NULL. */
size_t text_decode(const char *text, uint32_t *code);
/* " " for a space beyond ASCII, such as the no-break one; "" for one without width; else NULL. */
const char *text_plain_blank(uint32_t code);
/* Whether the text is valid UTF-8 without control or direction-changing characters. */
bool text_is_printable(const char *text);
/* Appends `text` with everything else replaced by '?', so that it cannot drive a terminal. */
void text_add_printable(struct strbuf *out, const char *text);
/* The same for text such as a compiler's log: `joint` goes between its lines, a tab becomes a
 * space, and line breaks at the end are dropped. */
void text_add_lines(struct strbuf *out, const char *text, const char *joint);

#endif
