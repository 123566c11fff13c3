/* Writes the translation unit of one configuration. Private to this folder. */
#ifndef KERNRANK_KERNEL_SOURCE_H
#define KERNRANK_KERNEL_SOURCE_H

#include "kernel/evaluation.h"

/* Once the recipe has its steps and their arguments. The caller frees it. */
char *source_make(const struct evaluation *evaluation, const struct launch_plan *plan,
                  const struct recipe *recipe, const char *sizes_definition,
                  const char *maps_definition) NEVER_NULL;

#endif
