/* The header of a table of shapes, in the many ways that people and benchmarks spell it. The flags
 * of a benchmark are read as headings too. */
#ifndef KERNRANK_IMPORT_HEADINGS_H
#define KERNRANK_IMPORT_HEADINGS_H

#include "base/text.h"

/* Who wrote the table. Some words mean one thing to one benchmark, and nothing to others. */
enum table_source {
    SOURCE_ANYONE,
    SOURCE_CUGEMMPROF,
    SOURCE_CUTLASS,
    SOURCE_HIPBLASLT,
    SOURCE_ROCBLAS,
};

/* What the column gives: a field of gemm, another key that gemm_row_set takes, in_features,
 * out_features, sizes, shape (whose order is not said) or perhaps_batch; or NULL. */
const char *heading_key(const char *heading, enum table_source source);
bool headings_have(const struct strings *cells, const char *key);
/* Whether a heading, by its letters and digits, is one of the words. */
bool headings_have_word(const struct strings *cells, const char *words);
/* Whether the heading is a vague one, such as "tokens" or "type", beside a plain one for its key.
 */
bool headings_say_better(const struct strings *cells, const char *heading);
bool headings_are_of_layers(const struct strings *cells);
enum table_source headings_source(const struct strings *cells);
/* The separator that makes the line a header, as cells_split takes it; 0 if there is none. */
char headings_separator(const char *line);

#endif
