/* The cells of a row of CSV and its relatives, and numbers as spreadsheets write them. */
#ifndef KERNRANK_IMPORT_CELLS_H
#define KERNRANK_IMPORT_CELLS_H

#include "base/text.h"

/* Appends the cells, unquoted and trimmed. A separator of ' ' means any run of blanks. Returns
 * false if the row ends inside quotes, which is how a cell holds a line break. */
bool cells_split(const char *row, char separator, struct strings *cells);

/* Rewrites a number plainly: "4,096", "4 096", "4096.0" and "4.096E+03" all become "4096". Fails
 * on what is no whole number, or could be two different ones in a file with that separator. */
bool cells_whole_number(const char *cell, char separator, struct label *plain, struct error *error);

#endif
