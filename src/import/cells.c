#include "import/cells.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define CURLY_APOSTROPHE "\xe2\x80\x99"

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool separates(char c, char separator) {
    return separator == ' ' ? is_blank(c) : c == separator;
}

/* Returns where the cell ends, or NULL if its quotes never do. */
static const char *read_cell(const char *at, char separator, struct strbuf *cell) {
    while (is_blank(*at) && *at != separator)
        at++;
    at += text_starts_with(at, "=\""); /* a spreadsheet's way to keep a cell as text */
    if (*at == '"') {
        for (at++; *at && (*at != '"' || at[1] == '"'); at++) {
            at += *at == '"';
            strbuf_add_char(cell, *at);
        }
        if (!*at++)
            return NULL;
    }
    for (; *at && !separates(*at, separator); at++)
        strbuf_add_char(cell, *at);
    return at;
}

bool cells_split(const char *row, char separator, struct strings *cells) {
    for (;; row++) {
        if (separator == ' ')
            row += strspn(row, " \t");
        SCOPED(strbuf) cell = {0};
        row = read_cell(row, separator, &cell);
        while (cell.length && is_blank(cell.data[cell.length - 1]))
            cell.data[--cell.length] = '\0';
        const char *text = strbuf_text(&cell);
        strings_add(cells, text + strspn(text, " \t"));
        if (!row || !*row)
            return row != NULL;
    }
}

/* Copies the leading digits, with groups of three joined; `mark` is what stood between them. */
static const char *read_groups(const char *at, struct strbuf *digits, char *mark) {
    size_t length = strspn(at, DIGITS);
    bool groups = length >= 1 && length <= 3 && *at != '0';
    strbuf_add_bytes(digits, at, length);
    for (at += length; groups && *at;) {
        size_t width = text_starts_with(at, CURLY_APOSTROPHE) ? strlen(CURLY_APOSTROPHE) : 1;
        length = strspn(at + width, DIGITS);
        /* In India all groups but the last have two digits. */
        bool whole = length == 3 || (length == 2 && *at == ',' && at[3] == ',');
        if ((width == 1 && !strchr(",. '_", *at)) || (*mark && *at != *mark) || !whole)
            break;
        *mark = *at;
        strbuf_add_bytes(digits, at + width, length);
        at += width + length;
    }
    return at;
}

/* A spreadsheet shows 128256 as 1.28E+05, so only a number with every digit can be trusted. */
static bool read_scientific(const char *cell, struct label *plain, struct error *error) {
    struct label text;
    TEXT_COPY(text.text, cell);
    char *point = strpbrk(text.text, ",.");
    if (point)
        *point = '.';
    double value;
    if (strlen(cell) >= sizeof text.text || !text_to_real(text.text, &value) ||
        value != floor(value) || value < 0)
        return error_set(error, "\"%.60s\" is not a whole number", cell);
    if (point && strtol(strpbrk(cell, "eE") + 1, NULL, 10) > (long)strspn(point + 1, DIGITS))
        return error_set(error, "%.60s may have lost digits; format the column as a plain number",
                         cell);
    TEXT_FORMAT(plain->text, "%.0f", value);
    return true;
}

bool cells_whole_number(const char *cell, char separator, struct label *plain,
                        struct error *error) {
    const char *number = cell + (*cell == '\'' || *cell == '+');
    if (strpbrk(number, "eE"))
        return read_scientific(number, plain, error);
    SCOPED(strbuf) digits = {0};
    char mark = '\0';
    if (*number == '-')
        strbuf_add_char(&digits, *number++);
    const char *rest = read_groups(number, &digits, &mark);
    bool may_be_decimal = mark == '.' || (mark == ',' && separator == ';');
    const char *zeros = may_be_decimal ? strchr(number, mark) + 1 : "";
    TEXT_COPY(plain->text, strbuf_text(&digits));
    if (strcmp(zeros, "000") == 0)
        return error_set(error, "\"%.60s\" may be %.*s or %s; write it without a separator", cell,
                         (int)strspn(number, DIGITS), number, plain->text);
    if ((*rest == '.' || (*rest == ',' && rest[1])) && *rest != mark)
        rest += 1 + strspn(rest + 1, "0");
    return (isdigit((unsigned char)*number) && !*rest) ||
           error_set(error, "\"%.60s\" is not a whole number", cell);
}
