/* The pieces of a header that header.c leaves to others. Private to this folder. */
#ifndef KERNRANK_EXPORT_PARTS_H
#define KERNRANK_EXPORT_PARTS_H

#include "base/strmap.h"
#include "dispatch/dispatch.h"
#include "export/template.h"
#include "kernel/recipe.h"

/* Appends to the pieces `steps` and `recipes`. A header's entry points list their operands as the
 * operation's kernels take them, so the operands are numbered that way. */
void recipe_source_add(struct template *template, const struct operation *operation,
                       const struct runtime_recipe *recipe, size_t first_step);

void gemm_part_add_table(struct template *template, const struct dispatch_table *table,
                         size_t number);
/* These two also set the recipe's problem, as their entry points give it. */
void gemm_part_add_point(struct template *template, const struct dispatch_point *point,
                         struct runtime_recipe *recipe);
void gemm_part_finish(struct template *template);

bool shaped_part_serves(const struct operation *operation);
/* For a reduction or PReLU. `kinds` holds the names given so far, with their numbers. */
void shaped_part_add_point(struct template *template, struct strmap *kinds,
                           const struct problem *problem, struct runtime_recipe *recipe);

#endif
