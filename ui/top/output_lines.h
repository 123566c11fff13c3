/* A program's output as the lines that a terminal would be left with: a progress bar is one line,
 * and escape sequences are gone. Only the latest lines are kept. All zeros is an empty one. */
#ifndef KERNRANK_UI_TOP_OUTPUT_LINES_H
#define KERNRANK_UI_TOP_OUTPUT_LINES_H

#include "base/text.h"

struct output_line {
    struct strbuf text; /* not sure to be printable */
    int characters;
    bool continues; /* it was too long, and its rest is the next one */
};

enum escape_state { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_CONTROL, ESCAPE_STRING };

struct output_lines {
    struct VEC_OF(struct output_line) kept;
    size_t dropped;   /* before those */
    size_t row;       /* of the cursor among them, or just past them */
    bool is_at_start; /* so that text replaces the line */
    enum escape_state escape;
    size_t parameter; /* of the control sequence */
};

void output_lines_add(struct output_lines *lines, const char *bytes, size_t count);
/* Appends the last lines, at most `most`, as printable text. */
void output_lines_text(const struct output_lines *lines, size_t most, struct strbuf *out);
void output_lines_free(struct output_lines *lines);

#endif
