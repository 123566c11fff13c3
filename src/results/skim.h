/* Reads a ranking's launch and row lines quickly: it parses the rows that remainder.h keeps, and of
 * the others only as much as places them. */
#ifndef KERNRANK_RESULTS_SKIM_H
#define KERNRANK_RESULTS_SKIM_H

#include "results/board.h"

struct file_place {
    off_t offset;
    size_t line; /* the number of the line that starts there */
};

/* NULL unless `fd`, which must stay open as long, is a regular file. */
struct skimmer *skimmer_open(int fd, const char *path);
/* With `place` just after a problem's record, gives the board's current ranking its rows and moves
 * `place` to the summary. It does neither if no summary follows, or if a line that it needs is
 * damaged; the caller then reads the lines one by one, and finds out. */
bool skimmer_read(struct skimmer *skimmer, struct file_place *place, struct board *board);
void skimmer_close(struct skimmer *skimmer);

#endif
