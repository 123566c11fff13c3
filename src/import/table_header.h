/* A table's header, with what each of its columns gives. */
#ifndef KERNRANK_IMPORT_TABLE_HEADER_H
#define KERNRANK_IMPORT_TABLE_HEADER_H

#include "import/headings.h"
#include "import/reader.h"

struct table_header {
    char separator; /* 0 until there is a header */
    char *line;
    struct strings headings;
    struct VEC_OF(const char *) keys; /* for gemm_row_set, or "sizes"; NULL for a column not used */
    enum table_source source;
    bool of_layers;
};

/* Replaces the header, and notes the columns that are not used. `separator` is what
 * headings_separator says of the line. */
bool table_header_read(struct reading *reading, struct table_header *header, const char *line,
                       char separator, struct error *error);
void table_header_free(struct table_header *header);

#endif
