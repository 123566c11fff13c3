/* Reads the words and punctuation of one directive. White space before an item is skipped. */
#ifndef KERNRANK_KERNEL_SCANNER_H
#define KERNRANK_KERNEL_SCANNER_H

#include <stdint.h>

#include "base/error.h"

struct word {
    char text[64];
};

struct word word_upper_case(const char *text);
struct word word_lower_case(const char *text);
bool word_is_keyword(const char *word); /* of C++ */

struct scanner {
    const char *at;
    struct error *error;
};

/* The next character, or 0 at the end. */
char scanner_peek(struct scanner *scanner);
/* These two take the item if it comes next. */
bool scanner_take(struct scanner *scanner, const char *punctuation);
bool scanner_take_word(struct scanner *scanner, const char *word);

/* The rest fail with "expected WHAT, not ...". */
bool scanner_expected(struct scanner *scanner, const char *what);
bool scanner_expect(struct scanner *scanner, const char *punctuation);
bool scanner_word(struct scanner *scanner, const char *what, struct word *word);
/* Decimal or hexadecimal, with an optional minus sign. */
bool scanner_integer(struct scanner *scanner, int64_t *value);

#endif
