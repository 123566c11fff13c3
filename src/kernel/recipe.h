/* Makes the recipes that runtime/run.h runs, with the source of their kernels. It needs no CUDA, so
 * that a recipe can also be printed as source or handed to another process. */
#ifndef KERNRANK_KERNEL_RECIPE_H
#define KERNRANK_KERNEL_RECIPE_H

#include "kernel/contract.h"

_Static_assert((int)MAX_TENSORS == RUNTIME_MAX_OPERANDS,
               "an operand's number is its tensor's slot");
_Static_assert((int)MAX_KERNEL_LAUNCHES <= RUNTIME_MAX_KERNELS,
               "each launch may have its own kernel");

/* All zeros is an empty one. */
struct recipe {
    struct runtime_recipe plain; /* its problem and alignments are left to whoever matches calls */
    struct VEC_OF(struct runtime_step) steps; /* that `plain` points to */
    struct word kernels[RUNTIME_MAX_KERNELS];
    char *source;      /* NULL if there are no kernels */
    char *folder;      /* where a user's kernel file finds its own headers; else NULL */
    bool rounds_early; /* to the result's type, before a bias or the old result is added */
};

/* These two give the step, which lasts until the next is added. */
struct runtime_step *recipe_add_step(struct recipe *recipe, struct runtime_step step);
/* The launch gets the arguments that every kernel of the operation takes. */
struct runtime_step *recipe_add_launch(struct recipe *recipe, const struct operation *operation,
                                       const struct kernel_launch *launch);
/* Takes over the build's source. */
struct recipe recipe_of_build(const struct operation *operation, struct kernel_build *build);
void recipe_free(struct recipe *recipe);

/* A candidate, as its row describes it. */
struct recipe_order {
    const struct problem *problem;
    struct kernel_target target;
    const char *candidate; /* provider:config */
    const char *lt_algo;
    bool epilogue_apart;
    int64_t workspace_bytes;
    const char *user_path; /* if the provider is a user's kernel file: its path */
    const char *user_text; /* and its text */
};

/* Leaves the recipe empty if it fails. */
bool recipe_make(const struct recipe_order *order, struct recipe *recipe, struct error *error);

#endif
