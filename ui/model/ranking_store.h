/* A board with an index by problem, which knows which rankings can stand in for a new run. All
 * zeros is an empty one. */
#ifndef KERNRANK_UI_MODEL_RANKING_STORE_H
#define KERNRANK_UI_MODEL_RANKING_STORE_H

#include "results/board.h"

struct ranking_store_note {
    size_t earlier;                    /* another ranking of the same problem, or SIZE_MAX */
    const struct conditions *outdated; /* the ranking is out of date while it has these */
};

struct ranking_store {
    struct board board;
    struct strings paths; /* the files it was read from */
    struct strmap by_key;
    struct VEC_OF(struct ranking_store_note) notes; /* by position on the board */
    size_t outdated_conditions; /* so many of the board's first; their tables are out of date */
};

/* Replaces the store by the files' contents; leaves it alone on failure. The warning is empty
 * unless a torn line was passed over. */
bool ranking_store_load(struct ranking_store *store, const struct strings *paths,
                        struct error *warning, struct error *error);
/* Call it after records have reached the board. */
void ranking_store_index(struct ranking_store *store);
/* The ranking of a canonical problem text under these settings, else its latest, else NULL. */
const struct ranking *ranking_store_find(const struct ranking_store *store, const char *key,
                                         const struct settings *settings);
/* Marks everything as out of date until it is run again. */
void ranking_store_outdate(struct ranking_store *store);
bool ranking_store_is_outdated(const struct ranking_store *store, const struct ranking *ranking);
bool ranking_store_table_is_outdated(const struct ranking_store *store,
                                     const struct range_table *table);
/* Keeps the range tables, the rankings that they hold or whose keys are in `wanted`, and the
 * `spare` latest of the others. Every ranking changes its address, and none may be under way. */
void ranking_store_trim(struct ranking_store *store, const struct strmap *wanted, size_t spare);
void ranking_store_free(struct ranking_store *store);

bool settings_equal(const struct settings *a, const struct settings *b);
/* Adds a copy of another board's ranking, and returns it, settled. */
const struct ranking *board_add_copy(struct board *board, const struct ranking *ranking);

#endif
