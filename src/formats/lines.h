/* Reads a text file line by line, in constant memory, however it was saved: UTF-8, UTF-16 or
 * Latin-1, with or without a byte-order mark, with LF, CRLF or CR endings, plain or gzipped. Lines
 * arrive as UTF-8, with no-break spaces made plain and zero-width ones removed. */
#ifndef KERNRANK_FORMATS_LINES_H
#define KERNRANK_FORMATS_LINES_H

#include <iconv.h>
#include <zlib.h>

#include "base/strbuf.h"

enum { MAX_LINE_BYTES = 4 << 20 };

enum encoding { ENCODING_UNSEEN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE };

struct lines {
    const char *name; /* of the file, for messages */
    size_t number;    /* of the line last returned, from 1 */
    bool failed;
    /* Set by the first line. An overlong line of such a file comes in pieces with one number. */
    bool is_json;
    bool keeps_quoted; /* the caller's choice: blanks between double quotes stay as they are */

    gzFile file;
    enum encoding encoding;
    iconv_t decoder; /* NULL while everything has been UTF-8 */
    struct strbuf undecoded, pending, cleaned;
    size_t start; /* of the next line in `pending` */
    bool ended, after_cr, in_line;
    bool invalid; /* `undecoded` begins with bytes that are no character */
};

/* "standard input" for the path "-", otherwise the path. */
const char *lines_name(const char *path);
/* `path` must outlive the reader. Close it whether or not this succeeds. */
bool lines_open(struct lines *lines, const char *path, struct error *error);
/* The next line without its ending; the caller may change it, and it lasts until the next call.
 * NULL at the end, or with `failed` and the error set. */
char *lines_next(struct lines *lines, struct error *error);
/* Puts "NAME:LINE: " before the message and returns false. */
bool lines_blame(const struct lines *lines, struct error *error);
void lines_close(struct lines *lines);

/* Appends a line to `joined`. If it ends in a backslash outside a comment, that is dropped and
 * `continues` is set. */
bool lines_join(struct strbuf *joined, const char *line, bool *continues, struct error *error);

#endif
