/* The header of a table of shapes, in the many ways that people spell it. */
#ifndef KERNRANK_IMPORT_HEADINGS_H
#define KERNRANK_IMPORT_HEADINGS_H

#include "base/text.h"

/* "Op(A)" becomes "opa", and "M (rows)" becomes "m". */
struct label heading_simplify(const char *heading);
/* The field of gemm that the column gives; or one of group, in_features, out_features, transposes,
 * bias and form; or NULL. */
const char *heading_key(const char *heading);
bool headings_are_of_layers(const struct strings *cells);
/* The separator that makes the line a header, as cells_split takes it; 0 if there is none. */
char headings_separator(const char *line);

#endif
