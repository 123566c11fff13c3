/* The KR_ names through which a kernel file sees the problem and the device. */
#ifndef KERNRANK_KERNEL_CONSTANTS_H
#define KERNRANK_KERNEL_CONSTANTS_H

#include "kernel/contract.h"
#include "kernel/scanner.h"

struct constant {
    struct word name;
    int64_t value;
};

struct constants {
    struct VEC_OF(struct constant) integers;
    double alpha, beta;
};

/* Every problem of an operation has the same names. Free `integers` with VEC_FREE. */
struct constants constants_of(const struct problem *problem, const struct kernel_target *target);
/* The constants of some problem of the operation, for their names. */
struct constants constants_of_example(const struct operation *operation);

/* For descriptors. Each name gets KR_ before it. */
void constants_add(struct constants *out, const char *name, int64_t value);
void constants_add_joined(struct constants *out, const char *first, const char *second,
                          int64_t value);
/* NAME_BITS, for a real number as a float. */
void constants_add_float(struct constants *out, const char *name, double value);
/* Names the values 0, 1, ... of an enumeration, whose names are separated by spaces. */
void constants_add_codes(struct constants *out, const char *prefix, const char *names);
/* TENSOR_TYPE and TENSOR_BYTES. */
void constants_add_type(struct constants *out, const char *tensor, int dtype, bool is_complex);
/* The axes of a source, parted into those that the result keeps and those that are folded away. */
void constants_add_partition(struct constants *out, const struct layout *kept,
                             const struct layout *reduced, const struct layout *result);

#endif
