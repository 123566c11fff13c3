/* Makes the recipes that runtime/run.h runs, with the source of their kernels. It needs no CUDA, so
 * that a recipe can also be printed as source or handed to another process. */
#ifndef KERNRANK_KERNEL_RECIPE_H
#define KERNRANK_KERNEL_RECIPE_H

#include "base/text.h"
#include "kernel/contract.h"
#include "kernel/scanner.h"
#include "problem/capacity.h"
#include "runtime/recipe.h"

_Static_assert((int)MAX_TENSORS == RUNTIME_MAX_OPERANDS,
               "an operand's number is its tensor's slot");

/* Whether "provider:config" names a candidate of that provider. */
static inline bool candidate_is_from(const char *candidate, const char *provider) {
    return text_starts_with(candidate, provider) && candidate[strlen(provider)] == ':';
}

enum argument_kind {
    ARGUMENT_POINTER,
    ARGUMENT_INTEGER,
    ARGUMENT_MAP,
    ARGUMENT_HALF, /* this and the rest are real numbers */
    ARGUMENT_BF16,
    ARGUMENT_FLOAT,
    ARGUMENT_DOUBLE,
};

/* What a kernel file's launch passes, to be checked against the kernel's parameters. */
struct launch_signature {
    int line;
    bool is_listed; /* by args(); otherwise it passes the usual pointers and kr_sizes */
    int implied;    /* the null pointers at the end, which args() did not list */
    unsigned char kinds[RUNTIME_MAX_ARGUMENTS]; /* enum argument_kind, if listed */
};

/* All zeros is an empty one. */
struct recipe {
    struct runtime_recipe plain; /* its problem and alignments are left to whoever matches calls */
    struct VEC_OF(struct runtime_step) steps; /* that `plain` points to */
    struct VEC_OF(struct runtime_node) nodes; /* likewise; kernel/formula.h adds them */
    struct VEC_OF(struct runtime_map) maps;   /* likewise */
    struct capacity capacity;                 /* its sizes are the symbols of the expressions */
    int64_t sizes[MAX_RUN_TIME_SIZES];        /* their values in the problem that it is made for */
    struct word kernels[RUNTIME_MAX_KERNELS]; /* their names; but see recipe_symbol */
    struct launch_signature signatures[RUNTIME_MAX_KERNELS]; /* of each step of a kernel file */
    char *path;        /* of a user's directives, for messages; else NULL */
    char *source;      /* NULL if there are no kernels */
    char *folder;      /* where a user's kernel file finds its own headers; else NULL */
    bool rounds_early; /* to the result's type, before a bias or the old result is added */
    char *description; /* the candidate in words */
    unsigned traits;   /* enum trait */
};

/* Gives an empty recipe its capacity and sizes, and works out the problem at that capacity. */
bool recipe_begin(struct recipe *recipe, const struct problem *problem,
                  const struct capacity *capacity, struct problem *largest, struct error *error);
/* By slot, what each operand of the problem's kernels is aligned to; 0 if there is none. */
void recipe_find_alignments(const struct problem *problem, int alignments[MAX_TENSORS]);
/* Gives the step, which lasts until the next is added. */
struct runtime_step *recipe_add_step(struct recipe *recipe, struct runtime_step step);
/* Gives a step the usual pointers: the problem's operands, as the descriptor's `kernel_operands`
 * lists them (null where a problem does not use one), then `void *workspace`, then
 * `unsigned *counters`. Of the optional operands it gets those in `taken`, a set of slots. The
 * caller adds what follows. */
void recipe_pass_pointers(struct runtime_step *step, const struct operation *operation,
                          unsigned taken);
/* Adds a step with those, none optional, which launches the extern "C" kernel of that name. */
struct runtime_step *recipe_add_launch(struct recipe *recipe, const struct operation *operation,
                                       const char *kernel, struct runtime_geometry geometry);
/* The name, to be freed, of a kernel in the binary that was compiled from the recipe's source. */
char *recipe_symbol(const struct recipe *recipe, int kernel,
                    const struct strbuf *binary) NEVER_NULL;
void recipe_free(struct recipe *recipe);

/* A candidate, as its row describes it. */
struct recipe_order {
    const struct problem *problem;
    struct kernel_target target;
    const char *candidate; /* provider:config */
    const char *lt_algo;
    bool epilogue_apart;
    int64_t workspace_bytes;
    const struct kernel_file *file; /* the provider, if that is a user's kernel file */
    /* If not NULL, the recipe is to serve these sizes, whose limits are the problem's own. A
     * candidate whose name ends in a capacity lists the same sizes, with limits at least as high.
     * If NULL, the recipe has no expressions, whatever the name. */
    const struct capacity *capacity;
};

/* These two leave the recipe empty if they fail. */
bool recipe_make(const struct recipe_order *order, struct recipe *recipe, struct error *error);
/* For one configuration of the kernel file with this path and text. If that ends in a capacity, the
 * recipe takes those sizes at run time. */
bool recipe_of_file(const char *path, const char *text, const struct problem *problem,
                    const struct kernel_target *target, const char *config, struct recipe *recipe,
                    struct error *error);

#endif
