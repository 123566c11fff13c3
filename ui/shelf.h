/* A board with an index by problem, which knows which rankings can stand in for a new run. All
 * zeros is an empty one. */
#ifndef KERNRANK_UI_SHELF_H
#define KERNRANK_UI_SHELF_H

#include "results/board.h"

struct shelf_note {
    size_t earlier;                    /* another ranking of the same problem, or SIZE_MAX */
    const struct conditions *outdated; /* the ranking is out of date while it has these */
};

struct shelf {
    struct board board;
    struct strings paths; /* the files it was read from */
    struct strmap by_key;
    struct VEC_OF(struct shelf_note) notes; /* by position on the board */
};

/* Replaces the shelf by the files' contents; leaves it alone on failure. */
bool shelf_load(struct shelf *shelf, const struct strings *paths, bool *torn, struct error *error);
/* Call it after records have reached the board. */
void shelf_index(struct shelf *shelf);
/* The ranking of a canonical problem text under these settings, else its latest, else NULL. */
const struct ranking *shelf_find(const struct shelf *shelf, const char *key,
                                 const struct settings *settings);
/* Marks everything as out of date until it is run again. */
void shelf_outdate(struct shelf *shelf);
bool shelf_is_outdated(const struct shelf *shelf, const struct ranking *ranking);
/* Keeps the rankings whose keys are in `wanted` and the `spare` latest of the others. Every ranking
 * changes its address, and none may be under way. */
void shelf_trim(struct shelf *shelf, const struct strmap *wanted, size_t spare);
void shelf_free(struct shelf *shelf);

bool settings_equal(const struct settings *a, const struct settings *b);
/* Adds a copy of another board's ranking, and returns it, settled. */
const struct ranking *board_add_copy(struct board *board, const struct ranking *ranking);
bool row_is_from(const struct row *row, const char *provider);

#endif
