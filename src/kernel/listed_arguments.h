/* Turns the items of a launch's args() into the arguments of a step, and into checks that the
 * compiler makes against the kernel's parameters. Private to this folder. */
#ifndef KERNRANK_KERNEL_LISTED_ARGUMENTS_H
#define KERNRANK_KERNEL_LISTED_ARGUMENTS_H

#include "kernel/evaluation.h"

/* By enum argument_kind. */
extern const struct argument_type {
    const char *name;
    size_t bytes; /* 0 if a parameter may have any size up to 8 */
    int dtype;    /* of a real number */
} argument_types[];

/* Appends one argument to step number `step`. `expression` is its `value` in the recipe's nodes, or
 * 0 if that is constant. */
bool listed_arguments_add(const struct evaluation *evaluation, const struct argument_rule *argument,
                          int expression, struct recipe *recipe, size_t step);
/* After the last: appends the scratch pointers that Triton gives every kernel. */
void listed_arguments_finish(const struct evaluation *evaluation, struct recipe *recipe,
                             size_t step);
/* Appends static assertions on one line, which rely on include/parameters.cuh. */
void listed_arguments_assert(const struct evaluation *evaluation, const struct launch_rule *rule,
                             const struct runtime_step *step, struct strbuf *source);

#endif
