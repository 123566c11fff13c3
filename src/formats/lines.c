#include "formats/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/integer.h"
#include "base/text.h"

enum { BLOCK_BYTES = 1 << 16 };

static const struct {
    const char *start, *what;
} signatures[] = {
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
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    lines->file = gzdopen(fd, "r");
    lines->failed = !lines->file;
    strbuf_add(&lines->pending, "");
    return lines->file || error_from_errno(error, path);
}

void lines_close(struct lines *lines) {
    if (lines->file)
        gzclose(lines->file);
    if (lines->decoder)
        iconv_close(lines->decoder);
    strbuf_free(&lines->undecoded);
    strbuf_free(&lines->pending);
    strbuf_free(&lines->cleaned);
    lines->file = NULL;
    lines->decoder = NULL;
}

bool lines_blame(const struct lines *lines, struct error *error) {
    return error_prefix(error, "%s:%zu", lines->name, lines->number);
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

/* Appends at most a block of UTF-16 or Latin-1 to `out` as UTF-8. A character that is cut off or
 * invalid stays in `undecoded`, and an invalid one ends the text. */
static bool decode(struct lines *lines, const void *bytes, size_t count, struct strbuf *out,
                   struct error *error) {
    static const char *const names[] = {[ENCODING_BYTES] = "ISO-8859-1",
                                        [ENCODING_UTF16_LE] = "UTF-16LE",
                                        [ENCODING_UTF16_BE] = "UTF-16BE"};
    iconv_t decoder = lines->decoder ? lines->decoder : iconv_open("UTF-8", names[lines->encoding]);
    if ((intptr_t)decoder == -1)
        return error_set(error, "%s: iconv cannot read %s here (%s); save the file as UTF-8",
                         lines->name, names[lines->encoding], strerror(errno));
    lines->decoder = decoder;
    struct strbuf *undecoded = &lines->undecoded;
    strbuf_add_bytes(undecoded, bytes, count);
    char text[2 * BLOCK_BYTES], *from = undecoded->data, *to = text;
    size_t room = sizeof text;
    if (iconv(decoder, &from, &undecoded->length, &to, &room) == (size_t)-1 && errno == EILSEQ)
        lines->ended = lines->invalid = true;
    memmove(undecoded->data, from, undecoded->length);
    strbuf_add_bytes(out, text, sizeof text - room);
    return true;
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

/* With an object, or a list of objects. */
static bool starts_as_json(const char *text) {
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    if (*text == '[')
        text += 1 + strspn(text + 1, blanks);
    return *text == '{' && text[1 + strspn(text + 1, blanks)] == '"';
}

/* Drops the lines already returned and decodes another block. */
static bool refill(struct lines *lines, struct error *error) {
    struct strbuf *pending = &lines->pending;
    pending->length -= lines->start;
    memmove(pending->data, pending->data + lines->start, pending->length + 1);
    lines->start = 0;

    unsigned char block[BLOCK_BYTES];
    size_t count = gzfread(block, 1, sizeof block, lines->file);
    int status;
    gzerror(lines->file, &status);
    if (status == Z_ERRNO)
        return error_from_errno(error, lines->name);
    if (status != Z_OK)
        return error_set(error, "%s: the gzip data is %s", lines->name,
                         status == Z_BUF_ERROR ? "cut short" : "damaged");
    lines->ended = count < sizeof block;
    bool is_first = lines->encoding == ENCODING_UNSEEN;
    if (is_first && !check_signature(lines, block, count, error))
        return false;
    if (is_first)
        lines->encoding = guess_encoding(block, count);
    if (lines->encoding == ENCODING_BYTES)
        strbuf_add_bytes(pending, block, count);
    else if (!decode(lines, block, count, pending, error))
        return false;
    lines->is_json |= is_first && starts_as_json(text_past_mark(pending->data));
    return true;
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

/* Takes each byte that is not UTF-8 as Latin-1, makes every kind of space a plain one, and drops
 * the characters without width, of which the byte-order mark is one. */
static char *clean(struct lines *lines, const char *text, struct error *error) {
    strbuf_clear(&lines->cleaned);
    strbuf_add(&lines->cleaned, "");
    for (bool quoted = false, escaped = false; *text && !lines->failed;) {
        uint32_t code = (unsigned char)*text;
        size_t length = text_decode(text, &code);
        quoted ^= lines->keeps_quoted && code == '"' && !escaped;
        escaped = quoted && code == '\\' && !escaped;
        const char *plain = quoted ? NULL : text_plain_blank(code);
        if (plain)
            strbuf_add(&lines->cleaned, plain);
        else if (!length)
            lines->failed = !decode(lines, text, 1, &lines->cleaned, error);
        else
            strbuf_add_bytes(&lines->cleaned, text, length);
        text += length ? length : 1;
    }
    return lines->failed ? NULL : lines->cleaned.data;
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
        if (*length > MAX_LINE_BYTES && !lines->is_json)
            return error_set(error, "%s:%zu: the line is longer than the limit of %d MiB",
                             lines->name, lines->number + 1, MAX_LINE_BYTES >> 20);
        if (stopped && !line[*length])
            return error_set(error,
                             "%s:%zu: a NUL byte; this is a binary or damaged file, not text",
                             lines->name, lines->number + 1);
        if (!stopped && lines->ended && lines->undecoded.length)
            return error_set(error, "%s:%zu: UTF-16 text %s", lines->name, lines->number + 1,
                             lines->invalid ? "with an unpaired surrogate; the file is damaged"
                                            : "that ends in half a character");
        if (stopped || lines->ended || *length > MAX_LINE_BYTES)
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
    lines->number += !lines->in_line;
    lines->in_line = !line[length];
    line[length] = '\0';
    return is_ascii(line, length) ? line : clean(lines, line, error);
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
