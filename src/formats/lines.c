#include "formats/lines.h"

#include <errno.h>
#include <string.h>

#include "base/integer.h"
#include "base/text.h"

enum { BLOCK_BYTES = 1 << 16, REPLACEMENT_CHARACTER = 0xfffd };

static const struct {
    const char *start, *what;
} signatures[] = {
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it first"},
    {"BZh91AY", "compressed with bzip2; unpack it first"},
    {"PK\x03\x04", "a zip archive or a workbook; save a sheet as CSV"},
    {"\xd0\xcf\x11\xe0", "a workbook; save a sheet as CSV"},
    {"\x93NUMPY", "a NumPy array"},
    {"\177ELF", "a program"},
};

const char *lines_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool lines_open(struct lines *lines, const char *path, struct error *error) {
    *lines = (struct lines){.name = lines_name(path)};
    lines->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    lines->failed = !lines->file;
    strbuf_add(&lines->pending, "");
    return lines->file || error_set(error, "%s: %s", path, strerror(errno));
}

void lines_close(struct lines *lines) {
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    strbuf_free(&lines->pending);
    strbuf_free(&lines->cleaned);
    lines->file = NULL;
}

bool lines_blame(const struct lines *lines, struct error *error) {
    return error_prefix(error, "%s:%zu", lines->name, lines->number);
}

static void add_utf8(struct strbuf *out, uint32_t code) {
    static const uint32_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
    bytes[0] = (unsigned char)(leads[length] | code);
    strbuf_add_bytes(out, bytes, length);
}

/* Without a mark, UTF-16 shows as a zero in every other byte of text that is mostly ASCII. */
static enum encoding guess_encoding(const unsigned char *bytes, size_t count) {
    if (count >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return ENCODING_UTF16_LE;
    if (count >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return ENCODING_UTF16_BE;
    size_t zeros[2] = {0}, units = LESSER(count, 4096) / 2;
    for (size_t i = 0; i < 2 * units; i++)
        zeros[i % 2] += !bytes[i];
    if (2 * zeros[1] > units && 8 * zeros[0] < units)
        return ENCODING_UTF16_LE;
    return 2 * zeros[0] > units && 8 * zeros[1] < units ? ENCODING_UTF16_BE : ENCODING_BYTES;
}

static void decode_utf16(struct lines *lines, const unsigned char *bytes, size_t count) {
    size_t high = lines->encoding == ENCODING_UTF16_LE;
    for (size_t i = 0; i + 1 < count; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        uint32_t first = lines->high_surrogate;
        bool opens = unit >> 10 == 0x36, closes = unit >> 10 == 0x37;
        lines->high_surrogate = opens ? unit : 0;
        if ((first != 0) != closes)
            add_utf8(&lines->pending, REPLACEMENT_CHARACTER);
        if (first && closes)
            add_utf8(&lines->pending, 0x10000 + ((first & 0x3ff) << 10 | (unit & 0x3ff)));
        else if (!opens && !closes)
            add_utf8(&lines->pending, unit);
    }
}

static bool check_signature(const struct lines *lines, const unsigned char *bytes, size_t count,
                            struct error *error) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        size_t length = strlen(signatures[i].start);
        if (count >= length && memcmp(bytes, signatures[i].start, length) == 0)
            return error_set(error, "%s: a binary file, not text: it is %s", lines->name,
                             signatures[i].what);
    }
    return true;
}

/* Drops the lines already returned and decodes another block. */
static bool refill(struct lines *lines, struct error *error) {
    struct strbuf *pending = &lines->pending;
    pending->length -= lines->start;
    memmove(pending->data, pending->data + lines->start, pending->length + 1);
    lines->start = 0;

    unsigned char block[BLOCK_BYTES];
    size_t count = fread(block, 1, sizeof block, lines->file);
    if (ferror(lines->file))
        return error_set(error, "%s: %s", lines->name, strerror(errno));
    lines->ended = count < sizeof block;
    if (lines->encoding == ENCODING_UNSEEN) {
        if (!check_signature(lines, block, count, error))
            return false;
        lines->encoding = guess_encoding(block, count);
    }
    if (lines->encoding == ENCODING_BYTES) {
        strbuf_add_bytes(pending, block, count);
        return true;
    }
    decode_utf16(lines, block, count);
    return count % 2 == 0 ||
           error_set(error, "%s: UTF-16 text that ends in half a character", lines->name);
}

static bool is_ascii(const char *text, size_t length) {
    uint64_t seen = 0, word;
    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        seen |= word;
    }
    while (length--)
        seen |= (unsigned char)*text++;
    return !(seen & 0x8080808080808080U);
}

static char *clean(struct lines *lines, const char *text) {
    strbuf_clear(&lines->cleaned);
    strbuf_add(&lines->cleaned, "");
    while (*text) {
        uint32_t code = (unsigned char)*text; /* a byte that is not UTF-8 is taken as Latin-1 */
        size_t length = text_decode(text, &code);
        text += length ? length : 1;
        if (code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000)
            strbuf_add_char(&lines->cleaned, ' ');
        else if (code != 0xfeff && code != 0x200b && code != 0x2060)
            add_utf8(&lines->cleaned, code);
    }
    return lines->cleaned.data;
}

/* Reads until the next line is whole, and measures it. */
static bool find_end(struct lines *lines, size_t *length, struct error *error) {
    for (*length = 0;;) {
        if (lines->after_cr && lines->start < lines->pending.length) {
            lines->start += lines->pending.data[lines->start] == '\n';
            lines->after_cr = false;
        }
        const char *line = lines->pending.data + lines->start;
        *length += strcspn(line + *length, "\r\n");
        bool stopped = lines->start + *length < lines->pending.length;
        if (*length > MAX_LINE_BYTES)
            return error_set(error, "%s:%zu: the line is longer than the limit of %d MiB",
                             lines->name, lines->number + 1, MAX_LINE_BYTES >> 20);
        if (stopped && !line[*length])
            return error_set(error,
                             "%s:%zu: a NUL byte; this is a binary or damaged file, not text",
                             lines->name, lines->number + 1);
        if (stopped || lines->ended)
            return true;
        if (!refill(lines, error))
            return false;
    }
}

char *lines_next(struct lines *lines, struct error *error) {
    size_t length = 0;
    lines->failed = lines->failed || !find_end(lines, &length, error);
    if (lines->failed || lines->start == lines->pending.length)
        return NULL;
    char *line = lines->pending.data + lines->start;
    lines->after_cr = line[length] == '\r';
    lines->start += length + (line[length] != '\0');
    lines->number++;
    line[length] = '\0';
    return is_ascii(line, length) ? line : clean(lines, line);
}

bool lines_join(struct strbuf *joined, const char *line, bool *continues, struct error *error) {
    size_t length = strlen(line);
    while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
        length--;
    *continues = length && line[length - 1] == '\\' && *line != '#' && !strstr(line, " #") &&
                 !strstr(line, "\t#");
    strbuf_add_bytes(joined, line, length - *continues);
    return joined->length <= MAX_LINE_BYTES ||
           error_set(error, "the continued line is longer than the limit of %d MiB",
                     MAX_LINE_BYTES >> 20);
}
