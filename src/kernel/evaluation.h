/* Evaluates a kernel file's directives for one configuration: whether it is valid, what it
 * launches, and its source. */
#ifndef KERNRANK_KERNEL_EVALUATION_H
#define KERNRANK_KERNEL_EVALUATION_H

#include "kernel/constants.h"
#include "kernel/directives.h"
#include "kernel/recipe.h"

struct evaluation {
    const struct kernel_file *file;
    const struct operation *operation;
    struct kernel_target target;
    struct constants constants;
    int64_t *values;     /* of the file's symbols */
    struct error *error; /* NULL where the reason is not wanted */
};

/* Evaluates the lets and checks that become known with the value of tunable number `level`,
 * counting from 1. Level 0 needs only the constants. */
bool evaluation_level(const struct evaluation *evaluation, int level);
/* After every level: gives an empty recipe its launches, workspace, counters and traits. The caller
 * frees it whether or not this succeeds. */
bool evaluation_launches(const struct evaluation *evaluation, struct recipe *recipe,
                         int64_t *preference);
/* After that: the texts, which the caller frees. */
char *evaluation_description(const struct evaluation *evaluation) NEVER_NULL;
char *evaluation_source(const struct evaluation *evaluation) NEVER_NULL;

#endif
