#include "ui/top/output_lines.h"

#include <ctype.h>

#include "base/integer.h"

enum { LEAST_KEPT = 10000, LONGEST_LINE = 1200, TAB_STOP = 8, ESCAPE_BYTE = 27 };

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void drop_oldest(struct output_lines *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        strbuf_free(&lines->kept.items[i].text);
    lines->kept.count -= count;
    lines->row -= count;
    lines->dropped += count;
    memmove(lines->kept.items, lines->kept.items + count,
            lines->kept.count * sizeof *lines->kept.items);
}

static struct output_line *current_line(struct output_lines *lines) {
    if (lines->row == 2 * (size_t)LEAST_KEPT)
        drop_oldest(lines, LEAST_KEPT);
    if (lines->row == lines->kept.count)
        VEC_PUSH(&lines->kept, (struct output_line){0});
    return &lines->kept.items[lines->row];
}

static void put(struct output_lines *lines, char byte) {
    struct output_line *line = current_line(lines);
    int longest = continues_character(byte) ? 4 * LONGEST_LINE : LONGEST_LINE;
    if (!lines->is_at_start && (int)line->text.length >= longest) {
        line->continues = lines->is_at_start = true;
        lines->row++;
        line = current_line(lines);
    }
    if (lines->is_at_start) {
        strbuf_clear(&line->text);
        *line = (struct output_line){line->text};
        lines->is_at_start = false;
    }
    strbuf_add_char(&line->text, byte);
    line->characters += !continues_character(byte);
}

static void erase_character(struct output_line *line) {
    for (bool is_whole = false; !is_whole && line->text.length;) {
        is_whole = !continues_character(line->text.data[--line->text.length]);
        line->text.data[line->text.length] = '\0';
        line->characters -= is_whole;
    }
}

/* Of all sequences only "cursor up" is obeyed, with which several progress bars are redrawn. No
 * sequence passes the end of a line, so a stray one cannot hide more than that. */
static void take_escaped(struct output_lines *lines, char byte) {
    if (lines->escape == ESCAPE_BEGUN) {
        lines->parameter = 0;
        lines->escape = byte == '['                     ? ESCAPE_CONTROL
                        : byte && strchr("]PX^_", byte) ? ESCAPE_STRING
                        : byte >= ' ' && byte < '0'     ? ESCAPE_BEGUN
                                                        : ESCAPE_NONE;
    } else if (lines->escape == ESCAPE_STRING) {
        lines->escape = byte == '\a' ? ESCAPE_NONE : ESCAPE_STRING;
    } else if (isdigit((unsigned char)byte)) {
        lines->parameter = LESSER(10 * lines->parameter + (size_t)(byte - '0'), LEAST_KEPT);
    } else if (byte < ' ' || byte >= '@') {
        if (byte == 'A' || byte == 'F')
            lines->row -= LESSER(GREATER(lines->parameter, 1), lines->row);
        lines->is_at_start |= byte == 'F' || (byte == 'G' && lines->parameter <= 1);
        lines->escape = ESCAPE_NONE;
    }
}

static void take(struct output_lines *lines, char byte) {
    if (byte == '\n') {
        current_line(lines);
        lines->row++;
        lines->is_at_start = true;
        lines->escape = ESCAPE_NONE;
    } else if (byte == ESCAPE_BYTE) {
        lines->escape = ESCAPE_BEGUN;
    } else if (lines->escape) {
        take_escaped(lines, byte);
    } else if (byte == '\r') {
        lines->is_at_start = true;
    } else if (byte == '\b' && !lines->is_at_start) {
        erase_character(current_line(lines));
    } else if (byte == '\t') {
        do
            put(lines, ' ');
        while (current_line(lines)->characters % TAB_STOP);
    } else if ((unsigned char)byte >= ' ') {
        put(lines, byte);
    }
}

void output_lines_add(struct output_lines *lines, const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        take(lines, bytes[i]);
}

void output_lines_text(const struct output_lines *lines, size_t most, struct strbuf *out) {
    size_t count = lines->kept.count;
    for (size_t i = count - LESSER(most, count); i < count; i++) {
        text_add_printable(out, strbuf_text(&lines->kept.items[i].text));
        strbuf_add(out, lines->kept.items[i].continues ? "" : "\n");
    }
}

void output_lines_free(struct output_lines *lines) {
    for (size_t i = 0; i < lines->kept.count; i++)
        strbuf_free(&lines->kept.items[i].text);
    VEC_FREE(&lines->kept);
}
