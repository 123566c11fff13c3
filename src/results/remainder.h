/* A search leaves hundreds of rows that only a problem's own table shows. In large results they
 * stay in the file, as the ranking's remainder, and `rows` holds the others: the first
 * REMAINDER_KEPT_LEADERS, each provider's first, all finalists and baselines, and any row that is
 * neither ok nor unverified. Those have the order, rank, ties and speed-up that they have among
 * all. */
#ifndef KERNRANK_RESULTS_REMAINDER_H
#define KERNRANK_RESULTS_REMAINDER_H

#include <sys/types.h>

#include "results/record.h"

enum { REMAINDER_KEPT_LEADERS = 10 };

/* All zeros is none. */
struct remainder {
    struct row_file *file;
    off_t start, end;  /* of the ranking's launch and row lines */
    size_t first_line; /* the number of the line at `start` */
    uint64_t seal;     /* by which a change of the file is noticed */
    size_t by_status[STATUS_UNSUPPORTED + 1];
};

/* A file that remainders share, and that stays readable when it is renamed over or removed.
 * It has its own descriptor; NULL unless `fd` is a regular file. Not for use by several threads. */
struct row_file *row_file_open(int fd, const char *path);
void row_file_close(struct row_file *file);

/* Moves the rows to keep to the front, returns how many, and counts the others in `remainder`. It
 * reads only candidate, status, time_us, baseline and finalist, and sets `passed_by`. */
size_t remainder_choose(struct row **rows, size_t count, struct remainder *remainder);
/* Ties a remainder whose range is set to the file behind `fd`. False if that cannot be read. */
bool remainder_attach(struct remainder *remainder, struct row_file *file, int fd);
/* Appends rows to a file that was opened for writing, and makes them the remainder's range. */
bool remainder_write(struct remainder *remainder, struct row_file *file, struct row *const *rows,
                     size_t count);
/* Appends the row records of the range, those of kept and of replaced rows too. */
bool remainder_read(const struct remainder *remainder, struct records *rows, struct error *error);
size_t remainder_count(const struct remainder *remainder);
struct remainder remainder_copy(const struct remainder *remainder);
void remainder_free(struct remainder *remainder);

#endif
