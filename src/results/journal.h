/* Appends a run's records to a results file as they come. When a ranking finishes, its lines are
 * replaced by fewer, with its losers packed (losers.h). */
#ifndef KERNRANK_RESULTS_JOURNAL_H
#define KERNRANK_RESULTS_JOURNAL_H

#include "results/results_file.h"

enum journal_mode {
    JOURNAL_CREATE,    /* refuses a file that holds anything */
    JOURNAL_OVERWRITE, /* empties it, but waits with that until a candidate has been tried */
    JOURNAL_RESUME,    /* reads what it holds into the board, and goes on after that */
};

/* Opens a file for appending and locks it against other writers. `board` is for JOURNAL_RESUME. */
struct journal *journal_open(const char *path, enum journal_mode mode, struct board *board,
                             struct error *error);
/* For JOURNAL_OVERWRITE, before any record: the new content starts with this. It must
 * not change while the journal is waiting. */
bool journal_begin_with(struct journal *journal, struct results_content copied,
                        struct error *error);
/* Safe from any thread. A record reaches the kernel before this returns, and a summary the disk.
 * A failed write leaves the file as it was. JOURNAL_OVERWRITE fails rather than replace a GPU's
 * results by those of a CPU that was not asked for. */
bool journal_append(struct journal *journal, const struct record *record, struct error *error);
/* Whether JOURNAL_OVERWRITE has left the file as it was so far; closing the journal keeps it so. */
bool journal_is_waiting(struct journal *journal);
/* Replaces that content now. */
bool journal_stop_waiting(struct journal *journal, struct error *error);
/* Fails if the path no longer leads to what has been written. A device always passes, and so does
 * the file of standard output or error. */
bool journal_check(struct journal *journal, struct error *error);
/* Copies what has been written to a new file beside the path, and returns its name, to be freed.
 * NULL if that cannot be done. */
char *journal_rescue(struct journal *journal);
const char *journal_path(const struct journal *journal);
void journal_close(struct journal *journal);

#endif
