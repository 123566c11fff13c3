#include "import/cells.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "import/scan.h"

#define CURLY_APOSTROPHE "\xe2\x80\x99"

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool separates(const char *at, char separator) {
    if (separator == SEPARATOR_GAP)
        return *at == '\t' || (*at == ' ' && is_blank(at[1]));
    return separator == SEPARATOR_BLANKS ? is_blank(*at) : *at == separator;
}

/* The length of a list such as "(M, N, K)" or "[1,2,3]", whose commas part no cells; otherwise 1.
 */
static size_t unbroken_length(const char *at) {
    size_t length = *at == '(' || *at == '[' ? 1 + strspn(at + 1, DIGITS "bklmnBKLMN=, ") : 0;
    return length && (at[length] == ')' || at[length] == ']') ? length + 1 : 1;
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
    for (size_t length; *at && !separates(at, separator); at += length) {
        length = unbroken_length(at);
        strbuf_add_bytes(cell, at, length);
    }
    return at;
}

bool cells_split(const char *row, char separator, struct strings *cells) {
    bool by_blanks = separator == SEPARATOR_BLANKS || separator == SEPARATOR_GAP;
    for (;; row++) {
        if (by_blanks)
            row += strspn(row, " \t");
        SCOPED(strbuf) cell = {0};
        row = read_cell(row, separator, &cell);
        const char *padding = separator == '|' ? " \t*`" : " \t"; /* Markdown's emphasis too */
        while (cell.length && strchr(padding, cell.data[cell.length - 1]))
            cell.data[--cell.length] = '\0';
        const char *text = strbuf_text(&cell);
        strings_add(cells, text + strspn(text, padding));
        if (!row || !row[by_blanks ? strspn(row, " \t") : 0])
            return row != NULL;
    }
}

/* Where a cell stands in its line, counted in characters. */
struct cell_place {
    const char *rest; /* of the line */
    size_t start, end;
};

static size_t characters_in(const char *text, const char *end) {
    size_t count = 0;
    for (; text < end; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static bool move_to(struct cell_place *place, const char *cell) {
    const char *found = strstr(place->rest, cell);
    if (!found)
        return false;
    place->start = place->end + characters_in(place->rest, found);
    place->rest = found + strlen(cell);
    place->end = place->start + characters_in(found, place->rest);
    return true;
}

bool cells_line_up(const char *header, const struct strings *headings, const char *row,
                   struct strings *cells) {
    SCOPED(strings) found = {0};
    struct cell_place heading = {header}, cell = {row};
    size_t next = 0, taken_until = 0;
    bool ok = cells_split(row, SEPARATOR_GAP, &found) && move_to(&cell, found.items[0]);
    for (size_t i = 0; ok && i < headings->count; i++) {
        ok = move_to(&heading, headings->items[i]);
        if (ok && i == 0 && cell.end <= heading.start && found.count > headings->count)
            ok = move_to(&cell, found.items[++next]);
        bool is_below = next < found.count && cell.start < heading.end;
        ok = ok && (!is_below || cell.end > heading.start) && heading.start >= taken_until;
        taken_until = is_below ? cell.end : taken_until;
        strings_add(cells, is_below ? found.items[next] : "");
        if (ok && is_below && ++next < found.count)
            ok = move_to(&cell, found.items[next]);
    }
    if (!ok || next < found.count)
        strings_free(cells);
    return cells->count > 0;
}

void cells_undraw(char *row) {
    char *out = row;
    while (*row) {
        uint32_t code = 0;
        size_t length = text_decode(row, &code);
        if (code >= 0x2500 && code < 0x2580) {
            bool is_upright = code == 0x2551 || (code < 0x250c && code & 2); /* solid or dashed */
            *out++ = is_upright ? '|' : '-';
            row += length;
        } else {
            *out++ = *row++;
        }
    }
    *out = '\0';
}

struct label cells_simplify(const char *cell) {
    struct label simple = {{0}};
    const char *remark = strstr(cell, " (");
    for (size_t length = 0; *cell && cell != remark && length + 1 < sizeof simple.text; cell++)
        if (isalnum((unsigned char)*cell))
            simple.text[length++] = (char)tolower((unsigned char)*cell);
    return simple;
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
