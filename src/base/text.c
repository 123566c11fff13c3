#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/integer.h"

/* Drops a last character that lost some of its bytes when the text was cut. */
static void trim_partial_character(char *text, size_t length) {
    size_t start = length;
    while (start > 0 && length - start < 3 && ((unsigned char)text[start - 1] & 0xc0) == 0x80)
        start--;
    if (start > 0 && (unsigned char)text[start - 1] >= 0xc0 && !text_decode(text + start - 1, NULL))
        text[start - 1] = '\0';
}

void text_copy(char *out, size_t size, const char *text) {
    size_t length = strnlen(text, size - 1);
    bool cut = text[length] != '\0';
    memmove(out, text, length);
    out[length] = '\0';
    if (cut)
        trim_partial_character(out, length);
}

void text_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, size, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length >= size)
        trim_partial_character(out, size - 1);
}

bool text_is_name_char(char c) {
    return isascii(c) && (isalnum((unsigned char)c) || c == '_');
}

size_t text_name_length(const char *text) {
    size_t length = 0;
    while (text_is_name_char(text[length]))
        length++;
    return length;
}

size_t text_token_length(const char *at) {
    size_t length = *at != 0;
    if (*at == '"' || *at == '\'') {
        for (; at[length] && at[length] != *at && at[length] != '\n'; length++)
            length += at[length] == '\\' && at[length + 1];
        return length + (at[length] == *at);
    }
    while (text_is_name_char(*at) &&
           (text_is_name_char(at[length]) || (isdigit((unsigned char)*at) && at[length] == '\'')))
        length++;
    return length;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_past_mark(const char *text) {
    return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

const char *text_next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

bool text_list_has(const char *list, const char *item) {
    size_t wanted = strlen(item);
    while (*list) {
        size_t length = strcspn(list, ", ");
        if (length && length == wanted && strncasecmp(list, item, length) == 0)
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

void text_split(const char *text, char separator, struct strings *pieces) {
    for (;;) {
        const char *end = strchrnul(text, separator);
        char *piece = xstrndup(text, (size_t)(end - text));
        VEC_PUSH(pieces, piece);
        if (!*end)
            return;
        text = end + 1;
    }
}

bool text_to_integer(const char *text, int64_t *value) {
    if (!isdigit((unsigned char)text[*text == '-' || *text == '+']))
        return false;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return !*end && !errno;
}

bool text_to_real(const char *text, double *value) {
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end;
    *value = strtod(text, &end);
    return !*end && isfinite(*value);
}

struct label text_real(double value) {
    struct label label;
    for (int digits = 15; digits <= 17; digits++) {
        TEXT_FORMAT(label.text, "%.*g", digits, value);
        if (strtod(label.text, NULL) == value)
            break;
    }
    return label;
}

struct label text_counted(size_t count, const char *noun) {
    struct label label;
    int length = (int)strlen(noun);
    bool loses_y = count != 1 && noun[length - 1] == 'y';
    TEXT_FORMAT(label.text, "%zu %.*s%s", count, length - loses_y, noun,
                loses_y      ? "ies"
                : count == 1 ? ""
                             : "s");
    return label;
}

struct label text_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    struct label label;
    TEXT_FORMAT(label.text, "%.*f %s", unit && bytes < 100 ? 1 : 0, bytes, units[unit]);
    return label;
}

enum { LONGEST_SUGGESTED = 32 };

/* Edit distance in which swapping two neighbours counts as one slip. */
static size_t slips_between(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_SUGGESTED || columns > LONGEST_SUGGESTED)
        return SIZE_MAX;
    size_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            size_t best = LESSER(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = LESSER(best, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = LESSER(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *known) {
    size_t length = strlen(suggestion->typed), used = strlen(suggestion->hint);
    if (suggestion->lists && !suggestion->best)
        text_format(suggestion->hint + used, sizeof suggestion->hint - used, " %s", known);
    size_t distance = slips_between(suggestion->typed, known);
    if (length >= 3 && distance > 2 && text_starts_with(known, suggestion->typed))
        distance = 2;
    if (distance > (length + 1) / 2 || distance > 3)
        return;
    if (suggestion->best && distance >= suggestion->distance)
        return;
    suggestion->best = known;
    suggestion->distance = distance;
    TEXT_FORMAT(suggestion->hint, " (did you mean %s?)", known);
}

size_t text_decode(const char *text, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] < 0x80   ? 1
                    : bytes[0] < 0xc0 ? 0
                    : bytes[0] < 0xe0 ? 2
                    : bytes[0] < 0xf0 ? 3
                                      : 4;
    if (!length || bytes[0] > 0xf4)
        return 0;
    uint32_t value = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    if (code)
        *code = value;
    return length;
}

const char *text_plain_blank(uint32_t code) {
    if (code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000)
        return " ";
    return code == 0xfeff || code == 0x200b || code == 0x2060 ? "" : NULL;
}

static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

bool text_is_printable(const char *text) {
    while (*text) {
        uint32_t code = 0;
        size_t length = text_decode(text, &code);
        if (!length || is_control(code))
            return false;
        text += length;
    }
    return true;
}

void text_add_printable(struct strbuf *out, const char *text) {
    while (*text) {
        uint32_t code = 0;
        size_t length = text_decode(text, &code);
        if (length && !is_control(code))
            strbuf_add_bytes(out, text, length);
        else
            strbuf_add_char(out, '?');
        text += length ? length : 1;
    }
}

void text_add_lines(struct strbuf *out, const char *text, const char *joint) {
    while (text[strspn(text, "\r\n")]) {
        SCOPED_PTR char *piece = xstrndup(text, strcspn(text, "\t\r\n"));
        text_add_printable(out, piece);
        text += strlen(piece);
        if (!text[strspn(text, "\r\n")])
            break;
        text += text_starts_with(text, "\r\n");
        strbuf_add(out, *text++ == '\n' ? joint : " ");
    }
}
