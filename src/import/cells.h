/* The cells of a row of CSV and its relatives, and numbers as spreadsheets write them. */
#ifndef KERNRANK_IMPORT_CELLS_H
#define KERNRANK_IMPORT_CELLS_H

#include "base/text.h"

/* Besides a character, a separator may be any run of blanks, or a run that is more than a space. */
enum { SEPARATOR_BLANKS = ' ', SEPARATOR_GAP = '\1' };

/* Appends the cells, unquoted and trimmed. Returns false if the row ends inside quotes, which is
 * how a cell holds a line break. */
bool cells_split(const char *row, char separator, struct strings *cells);

/* For columns that are lined up with blanks: appends the row's cell below each heading of the
 * header, "" where there is none. A cell before the first heading is an index, and is dropped.
 * Returns false, and appends nothing, unless every other cell is below one heading of its own. */
bool cells_line_up(const char *header, const struct strings *headings, const char *row,
                   struct strings *cells);
/* Turns the lines of a drawn table into bars and dashes. */
void cells_undraw(char *row);

/* The letters and digits before any remark, in lower case: "Op(A)" is "opa", "M (rows)" is "m". */
struct label cells_simplify(const char *cell);

/* Rewrites a number plainly: "4,096", "4 096", "4096.0" and "4.096E+03" all become "4096". Fails
 * on what is no whole number, or could be two different ones in a file with that separator. */
bool cells_whole_number(const char *cell, char separator, struct label *plain, struct error *error);

#endif
