/* Writes a recipe as initialisers of the runtime's structures. Private to this folder. */
#ifndef KERNRANK_EXPORT_RECIPE_SOURCE_H
#define KERNRANK_EXPORT_RECIPE_SOURCE_H

#include "export/template.h"
#include "kernel/recipe.h"

/* Appends to the pieces `steps` and `winners`. A header's entry points list their operands as the
 * operation's kernels take them, so the operands are numbered that way. */
void recipe_source_add(struct template *template, const struct operation *operation,
                       const struct runtime_recipe *recipe, size_t first_step, size_t first_kernel);

#endif
