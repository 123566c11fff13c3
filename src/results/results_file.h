/* Reads and saves whole results files: a header line, and then one record a line. journal.h writes
 * one while a run goes on. */
#ifndef KERNRANK_RESULTS_RESULTS_FILE_H
#define KERNRANK_RESULTS_RESULTS_FILE_H

#include "results/board.h"

enum { RESULTS_VERSION = 2 };
/* Once a board has read this much, it packs the rankings that its files hold unpacked. */
enum { RESULTS_UNPACKED_BYTES = 256 << 20 };

/* Whether the file starts as results do, of any version. */
bool results_file_recognises(const char *path);
/* Folds a file into the board and settles it. A torn last line is passed over, also where cat has
 * joined another file to it; `torn_line`, which may be NULL, receives its number or 0. */
bool results_file_load(const char *path, struct board *board, size_t *torn_line,
                       struct error *error);
#define RESULTS_TORN_NOTICE "%s:%zu: a run's last line is incomplete and was passed over"

/* Borrowed lists. */
struct results_content {
    struct ranking_list rankings;
    struct range_table_list tables;
};
/* Replaces the file, atomically. Refuses one that is being written. */
bool results_file_save(const char *path, struct results_content content, struct error *error);

/* ---- For the journal ---- */

struct results_reading {
    const char *path;
    struct board *board;
    size_t number;     /* of the current line */
    int64_t version;   /* of the last header */
    off_t whole_bytes; /* up to the end of the last line that was understood */
    size_t torn_line;  /* the number of the last one that was passed over */
    bool lacks_newline;
};

/* As results_file_load, given the path and the board; the rest of `reading` says how far it got. */
bool results_file_read(struct results_reading *reading, struct error *error);
void results_file_add_header(struct strbuf *out, bool is_resumed);
/* Appends the ranking's row lines and its losers. */
void results_file_add_rows(const struct ranking *ranking, struct strbuf *text);
/* Writes a header and a struct results_content; a file_writer. */
bool results_file_write(int fd, const char *path, const void *content, struct error *error);

#endif
