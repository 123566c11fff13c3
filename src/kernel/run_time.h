/* Gives a kernel file's recipe what depends on the sizes of a call: its grids, its maps, its
 * listed arguments, its requirements and the parameter kr_sizes. Private to this folder. */
#ifndef KERNRANK_KERNEL_RUN_TIME_H
#define KERNRANK_KERNEL_RUN_TIME_H

#include "kernel/evaluation.h"

/* After evaluation_launches. Appends the definition of kr_sizes to `definition`. Fails if the call
 * that the recipe is made for does not meet a requirement. */
bool run_time_complete(const struct evaluation *evaluation, const struct launch_plan *plan,
                       struct recipe *recipe, struct strbuf *definition);

#endif
