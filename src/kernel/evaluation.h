/* Evaluates a kernel file's directives for one configuration: whether it is valid, and what it
 * launches. */
#ifndef KERNRANK_KERNEL_EVALUATION_H
#define KERNRANK_KERNEL_EVALUATION_H

#include "kernel/call_sizes.h"
#include "kernel/constants.h"
#include "kernel/declarations.h"
#include "kernel/recipe.h"

#define CLUSTER_MISFIT "the cluster does not divide the grid"

struct evaluation {
    const struct kernel_file *file;
    struct problem largest; /* the problem at the capacity, which the values describe */
    struct kernel_target target;
    struct constants constants;
    struct call_sizes sizes;     /* in the nodes of the recipe that evaluation_begin was given */
    int alignments[MAX_TENSORS]; /* as recipe_find_alignments gives them */
    unsigned taken;              /* the slots of the optional operands that the file takes */
    int64_t *values;             /* of the file's symbols */
    struct error *error;         /* NULL where the reason is not wanted */
};

struct launch_plan {
    int64_t preference;
    const struct launch_rule *rules[RUNTIME_MAX_KERNELS]; /* of each step */
};

/* Gives an empty recipe its capacity, and evaluates level 0. Fails if the file does not apply. Free
 * the evaluation in either case. */
bool evaluation_begin(struct evaluation *evaluation, const struct kernel_file *file,
                      const struct problem *problem, const struct capacity *capacity,
                      const struct kernel_target *target, struct recipe *recipe,
                      struct error *error);
void evaluation_free(struct evaluation *evaluation);
/* Fails with a reason that gives the line. An absent expression leaves the value alone. */
bool evaluation_value(const struct evaluation *evaluation, int line, int expression,
                      int64_t *value);
/* Evaluates the lets and checks that become known with the value of tunable number `level`,
 * counting from 1. Level 0 needs only the constants. */
bool evaluation_level(const struct evaluation *evaluation, int level);
/* After every level: gives an empty recipe its launches, workspace, counters and traits, as they
 * are at the capacity. The caller frees it whether or not this succeeds. */
bool evaluation_launches(const struct evaluation *evaluation, struct recipe *recipe,
                         struct launch_plan *plan);
/* After that: the candidate in words, which the caller frees. */
char *evaluation_description(const struct evaluation *evaluation) NEVER_NULL;

#endif
