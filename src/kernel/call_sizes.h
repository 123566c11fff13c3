/* The numbers that a kernel file can read at run time, as members of kr_sizes. Each has a KR_
 * constant of the same name, which is its value at the capacity. */
#ifndef KERNRANK_KERNEL_CALL_SIZES_H
#define KERNRANK_KERNEL_CALL_SIZES_H

#include "kernel/formula.h"

struct call_size {
    struct word name; /* in lower case */
    /* What a file must name after "varies" if this is not constant; NULL if it only follows from
     * others. */
    const char *group;
    struct formula value;
};

struct call_sizes {
    struct VEC_OF(struct call_size) list;
    /* Not 0 in a call whose operands have the form that they have at the capacity. */
    struct formula same_form;
};

/* Of the problem at the recipe's capacity, in the recipe's nodes. Every problem of an operation has
 * the same names. Fails if no kernel file could take that capacity. Free `sizes` in either case. */
bool call_sizes_of(const struct problem *largest, struct recipe *recipe, struct call_sizes *sizes,
                   struct error *error);
/* Those of some problem of the operation, for their names. */
struct call_sizes call_sizes_of_example(const struct operation *operation);
void call_sizes_free(struct call_sizes *sizes);

/* For descriptors. */
void call_sizes_add(struct call_sizes *out, const char *name, const char *group,
                    struct formula value);

#endif
