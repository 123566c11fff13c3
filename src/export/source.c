#include "export/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/integer.h"
#include "base/text.h"

enum { LINE_BYTES = 64 };

void source_add_string(struct strbuf *out, const char *text) {
    strbuf_add(out, text ? "\"" : "NULL");
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        if (*c < ' ' || *c > '~')
            strbuf_printf(out, "\\%03o", *c);
        else /* two question marks could begin a trigraph */
            strbuf_printf(out, "%s%c", strchr("\"\\?", *c) ? "\\" : "", *c);
    }
    strbuf_add(out, text ? "\"" : "");
}

void source_add_numbers(struct strbuf *out, const int64_t *numbers, int count) {
    while (count > 0 && !numbers[count - 1])
        count--;
    strbuf_add(out, count ? "{" : "{0");
    for (int i = 0; i < count; i++)
        strbuf_printf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
    strbuf_add_char(out, '}');
}

void source_add_words(struct strbuf *out, const void *bytes, size_t count) {
    strbuf_add_char(out, '{');
    for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, LESSER(sizeof word, count - at));
        strbuf_printf(out, "%s%#" PRIx64 ",", at && at % LINE_BYTES == 0 ? "\n" : "", word);
    }
    strbuf_add_char(out, '}');
}

void source_add_reals(struct strbuf *out, const double *reals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct label real = text_real(reals[i]);
        strbuf_printf(out, "%s%s%s", i ? ", " : "", real.text,
                      strpbrk(real.text, ".e") ? "" : ".0");
    }
}

void source_add_name_part(struct strbuf *out, const char *word) {
    strbuf_add_char(out, '_');
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        bool is_minus = *c == '-' && isdigit(c[1]);
        strbuf_add_char(out, (char)(isalnum(*c) ? toupper(*c)
                                    : *c == '.' ? 'P'
                                    : is_minus  ? 'M'
                                                : '_'));
    }
}
