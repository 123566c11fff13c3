/* Which rows of a board `apply` and libkernrank can use, each with its recipe. */
#ifndef KERNRANK_EXPORT_PICKS_H
#define KERNRANK_EXPORT_PICKS_H

#include "kernel/recipe.h"
#include "results/board.h"

struct pick_rules {
    const struct strings *kernel_paths; /* as for winner_recipe */
    int granted;                        /* as for winner_is_granted */
    bool gpu_bound;                     /* host time does not count */
};

/* Of a ranking, or else of an entry of a table. */
struct pick {
    const struct ranking *ranking;
    const struct range_table *table;
    const struct range_entry *entry;
    const struct row *row; /* NULL to keep the default */
    struct recipe recipe;
    double default_host_us, extra_host_us, least_lt_saving_us; /* see preload/host_cost.h */
    size_t origin, order;                                      /* for the caller */
};
struct picks VEC_OF(struct pick);

/* Each appends to `notices` why a winner is left out. The first appends at least one pick, the
 * fastest first: of a GEMM, every row that beat the default and is the best for some call; of
 * another operation, the best row alone. The second appends one for each entry. */
void picks_of_ranking(const struct ranking *ranking, const struct pick_rules *rules,
                      struct picks *picks, struct strings *notices);
void picks_of_table(const struct range_table *table, const struct pick_rules *rules,
                    struct picks *picks, struct strings *notices);

/* These make no recipe, and so read no kernel file. The first is NULL if the default stays. */
const struct row *picks_fastest_row(const struct ranking *ranking, int granted);
bool pick_is_allowed(const struct pick *pick, int granted, struct error *error);

/* The ranking's, or the one at the high end of the table's span. */
const struct problem *pick_problem(const struct pick *pick);
const struct conditions *pick_conditions(const struct pick *pick);
bool pick_is_reduced(const struct pick *pick);
/* Says why its row is left out, and lets it keep the default. */
void pick_leave_out(struct pick *pick, const char *reason, struct strings *notices);
void picks_free(struct picks *picks);

#endif
