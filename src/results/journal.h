/* Results files: a header line, then one record a line, appended as they come. */
#ifndef KERNRANK_RESULTS_JOURNAL_H
#define KERNRANK_RESULTS_JOURNAL_H

#include "results/board.h"

enum { RESULTS_VERSION = 1 };
/* Once a board has read this much, the rankings that follow get a remainder (remainder.h). */
enum { JOURNAL_WHOLE_BYTES = 16 << 20 };

enum journal_mode {
    JOURNAL_CREATE,    /* refuses a file that holds anything */
    JOURNAL_OVERWRITE, /* empties it */
    JOURNAL_RESUME,    /* reads what it holds into the board, and goes on after that */
};

/* Opens a file for appending and locks it against other writers. `board` is for JOURNAL_RESUME. */
struct journal *journal_open(const char *path, enum journal_mode mode, struct board *board,
                             struct error *error);
/* Safe from any thread. A record reaches the kernel before this returns, and a summary the disk.
 * A failed write leaves the file as it was. */
bool journal_append(struct journal *journal, const struct record *record, struct error *error);
const char *journal_path(const struct journal *journal);
void journal_close(struct journal *journal);

/* Whether the file starts as results do, of any version. */
bool journal_recognises(const char *path);
/* Folds a file into the board, after whatever that holds, and settles it. A torn last line is
 * passed over, and `torn` (which may be NULL) says so. */
bool journal_load(const char *path, struct board *board, bool *torn, struct error *error);
/* Replaces the file, atomically, by the given rankings. Refuses one that is being written. */
bool journal_save(const char *path, const struct ranking_list *rankings, struct error *error);

#endif
