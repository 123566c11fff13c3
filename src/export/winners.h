/* Turns saved rows into the recipes that `export` prints and `apply` runs. */
#ifndef KERNRANK_EXPORT_WINNERS_H
#define KERNRANK_EXPORT_WINNERS_H

#include "kernel/recipe.h"
#include "results/board.h"

/* Fails, with the reason, if the row assumes more than the traits that --assume has `granted`. */
bool winner_is_granted(const struct row *row, int granted, struct error *error);
/* As cublasLtGetVersion gives it; 0, which no library has, if it is not known. */
int64_t winner_library_version(const struct device_info *device);
/* Fails, with the reason, if the row cannot run outside kernrank. A user's kernel file is read from
 * where the row says, unless `kernel_paths`, which --kernel gives, has one of its name; either way
 * it must be as it was when the row was verified. */
bool winner_recipe(const struct ranking *ranking, const struct row *row,
                   const struct strings *kernel_paths, struct recipe *recipe, struct error *error);
/* The same for an entry of a range table. The recipe serves the entry's whole range, and takes the
 * sizes that runtime_span_symbols gives. It has no steps if the entry has no candidate. */
bool winner_range_recipe(const struct range_table *table, const struct range_entry *entry,
                         const struct strings *kernel_paths, struct recipe *recipe,
                         struct error *error);

#endif
