#include "kernel/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"

char scanner_peek(struct scanner *scanner) {
    scanner->at += strspn(scanner->at, " \t");
    return *scanner->at;
}

bool scanner_take(struct scanner *scanner, const char *punctuation) {
    if (!scanner_peek(scanner) || !text_starts_with(scanner->at, punctuation))
        return false;
    scanner->at += strlen(punctuation);
    return true;
}

bool scanner_take_word(struct scanner *scanner, const char *word) {
    return scanner_peek(scanner) && text_starts_with(scanner->at, word) &&
           !text_name_length(scanner->at + strlen(word)) && scanner_take(scanner, word);
}

bool scanner_expected(struct scanner *scanner, const char *what) {
    if (!scanner_peek(scanner))
        return error_set(scanner->error, "expected %s before the end of the line", what);
    char found[25];
    TEXT_COPY(found, scanner->at);
    return error_set(scanner->error, "expected %s, not \"%s\"", what, found);
}

bool scanner_expect(struct scanner *scanner, const char *punctuation) {
    char quoted[8];
    TEXT_FORMAT(quoted, "\"%s\"", punctuation);
    return scanner_take(scanner, punctuation) || scanner_expected(scanner, quoted);
}

bool scanner_word(struct scanner *scanner, const char *what, struct word *word) {
    *word = (struct word){0};
    if (strchr(DIGITS, scanner_peek(scanner)) || !text_name_length(scanner->at))
        return scanner_expected(scanner, what);
    size_t length = text_name_length(scanner->at);
    if (length >= sizeof word->text)
        return error_set(scanner->error, "a name may have at most %zu characters",
                         sizeof word->text - 1);
    memcpy(word->text, scanner->at, length);
    scanner->at += length;
    return true;
}

bool scanner_integer(struct scanner *scanner, int64_t *value) {
    bool negative = scanner_peek(scanner) == '-';
    const char *digits = scanner->at + negative;
    char *end;
    errno = 0;
    *value = strtoll(scanner->at, &end, text_starts_with(digits, "0x") ? 16 : 10);
    if (!strspn(digits, DIGITS) || text_name_length(end) || *end == '.')
        return scanner_expected(scanner, "a whole number");
    if (errno)
        return scanner_expected(scanner, "a number that fits in 64 bits");
    scanner->at = end;
    return true;
}

static struct word word_in_case(const char *text, int (*convert)(int)) {
    struct word word;
    TEXT_COPY(word.text, text);
    for (char *c = word.text; *c; c++)
        *c = (char)convert((unsigned char)*c);
    return word;
}

struct word word_upper_case(const char *text) {
    return word_in_case(text, toupper);
}

struct word word_lower_case(const char *text) {
    return word_in_case(text, tolower);
}

bool word_is_keyword(const char *word) {
    SCOPED_PTR char *spaced = xasprintf(" %s ", word);
    return strstr(" alignas alignof and and_eq asm auto bitand bitor bool break case catch char "
                  "char16_t char32_t class compl const const_cast constexpr continue decltype "
                  "default delete do double dynamic_cast else enum explicit export extern false "
                  "float for friend goto if inline int long mutable namespace new noexcept not "
                  "not_eq nullptr operator or or_eq private protected public register "
                  "reinterpret_cast return short signed sizeof static static_assert static_cast "
                  "struct switch template this thread_local throw true try typedef typeid typename "
                  "union unsigned using virtual void volatile wchar_t while xor xor_eq ",
                  spaced);
}
