/* What kernrank itself prints, read back: its rows name their problems in our own grammar. */
#ifndef KERNRANK_IMPORT_LISTING_H
#define KERNRANK_IMPORT_LISTING_H

#include "import/reader.h"

/* If the cell is a problem, or ends in one in square brackets, takes that as a result or leaves it
 * out, and returns true. */
bool listing_take_problem(struct reading *reading, const char *cell);

#endif
