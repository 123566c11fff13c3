/* The board: records folded into one ranking per problem. Every front end reads this. */
#ifndef KERNRANK_RESULTS_BOARD_H
#define KERNRANK_RESULTS_BOARD_H

#include "base/strmap.h"
#include "results/losers.h"
#include "results/range_table.h"

struct ranking_list VEC_OF(struct ranking *);

struct ranking {
    struct problem problem;
    char *key;                           /* the problem's canonical text */
    const struct conditions *conditions; /* owned by the board */
    /* After board_settle: ranked rows by rank, then the others by status. A row keeps its address
     * until the ranking is replaced. Those that are packed in `losers` are not among them, and
     * neither are the samples then; ranking_whole gives all. */
    struct row_list rows;
    struct losers losers;
    struct summary summary;
    uint64_t revision;  /* differs after any change, and between rankings */
    size_t file_number; /* the board's when the ranking began */
    bool is_lesser;     /* see keeps_lesser */

    struct strmap by_candidate; /* the rows */
    size_t position;            /* in the board's list */
    bool unsettled;
    /* Its problem's other runs, oldest first, with NULL for itself. A run that is read later may
     * have been made between any two of them. */
    struct ranking_list history;
};

struct conditions_list VEC_OF(struct conditions *);
struct range_table_list VEC_OF(struct range_table *);

/* All zeros is an empty board. */
struct board {
    /* One for each problem, device name, timer and cache mode, in order of first appearance. A new
     * run replaces the ranking's contents but keeps its address. When it ends, precedence.h says
     * whether the old contents come back. */
    struct ranking_list rankings;
    /* If set, the latest finished run that an earlier one held against, such as a check after a
     * full ranking, is listed as well. That is for those who must know what has been run. */
    bool keeps_lesser;
    /* Oldest first. Where several hold a problem, the last serves it, and one whose span a later
     * one covers under matching conditions is dropped. */
    struct range_table_list tables;
    struct ranking *current; /* the one that records go to */
    uint64_t revision;

    struct conditions_list conditions;
    struct strmap by_identity, by_problem;
    struct ranking_list unsettled;
    struct ranking *displaced; /* what `current` held before */
    size_t file_number;        /* counts the headers that have been read */
    int64_t read_bytes;        /* from all files */
};

/* Takes over what the record owns. Fails only for a record that is out of place. */
bool board_apply(struct board *board, struct record *record, struct error *error);
/* Says that no more records will come for the current ranking. */
void board_interrupt(struct board *board);
/* Brings order, ranks, ties and speed-ups up to date; call it before reading rows. */
void board_settle(struct board *board);
/* The latest ranking of the problem, or NULL. */
struct ranking *board_find(const struct board *board, const struct problem *problem);
/* The ranking of the problem with that canonical text on a device of that name and timer, in that
 * cache mode; or NULL. */
struct ranking *board_find_on(const struct board *board, const char *key,
                              const struct device_info *device, int cache);
/* The lesser run that is listed beside the ranking, or NULL. */
struct ranking *board_find_lesser(const struct board *board, const struct ranking *ranking);
void board_free(struct board *board);

/* Whether the ranking is of a problem of the table's span, under matching conditions. */
bool range_table_holds(const struct range_table *table, const struct ranking *ranking);

/* Takes over the row, which replaces any other of its candidate. */
void ranking_put(struct ranking *ranking, struct row row);
/* Frees the rows and the losers. */
void ranking_clear_rows(struct ranking *ranking);
struct row *ranking_find(const struct ranking *ranking, const char *candidate);
/* The row of rank 1, and the fastest timed baseline; NULL where there is none. */
const struct row *ranking_winner(const struct ranking *ranking);
const struct row *ranking_baseline(const struct ranking *ranking);

/* Room for a ranking with all of its rows. All zeros is empty. */
struct whole {
    struct ranking ranking;
};

/* Empties `whole`, and returns the settled ranking itself if nothing of it is packed. Otherwise it
 * returns an unpacked copy in `whole`, which borrows the ranking's key, conditions and summary.
 * NULL if the losers are damaged. */
const struct ranking *ranking_whole(const struct ranking *ranking, struct whole *whole,
                                    struct error *error);
void whole_free(struct whole *whole);
/* Packs the losers of a ranking that will get no more rows. The other rows keep their addresses. */
void ranking_pack(struct ranking *ranking);

#endif
