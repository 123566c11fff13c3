/* Checks what a user's launches pass against the parameters of their kernels, once those are
 * loaded.
 */
#ifndef KERNRANK_KERNEL_PARAMETERS_H
#define KERNRANK_KERNEL_PARAMETERS_H

#include "kernel/recipe.h"

/* The bytes of each parameter of one kernel. */
struct parameter_sizes VEC_OF(size_t);

/* `sizes` has an item for each of the recipe's kernels. The reason names the directive. */
bool parameters_check(const struct recipe *recipe, const struct problem *problem,
                      const struct parameter_sizes *sizes, struct error *error);

#endif
