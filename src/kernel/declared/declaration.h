/* What an operation file declares, as data. Private to this folder. */
#ifndef KERNRANK_KERNEL_DECLARED_DECLARATION_H
#define KERNRANK_KERNEL_DECLARED_DECLARATION_H

#include "kernel/expression.h"
#include "problem/problem.h"

enum { MAX_DECLARED_FIELDS = 16, MAX_DECLARED_CHOICES = 16 };
enum { MAX_DECLARED_INPUTS = 7, MAX_DECLARED_OUTPUTS = 3 }; /* what the floor kernel moves */
enum { MAX_DECLARED_SYMBOLS = DTYPE_COUNT + MAX_DECLARED_FIELDS * (1 + MAX_DECLARED_CHOICES) };

_Static_assert(MAX_DECLARED_INPUTS + MAX_DECLARED_OUTPUTS <= MAX_TENSORS, "each tensor has a slot");

/* The parameters of a problem. */
struct declared_values {
    union {
        int64_t size;
        double real;
        int choice;
    } fields[MAX_DECLARED_FIELDS];
    bool is_reference; /* its outputs are f64 */
};

/* A real number, unless it has an expression. */
struct declared_number {
    double real;
    int expression;
};

/* Its members of type int are expressions, or 0. */
struct declared_tensor {
    const char *name;
    enum tensor_role role;
    int type, condition, ulps, reads;
    int shape[MAX_RANK + 1];
    struct declared_number low, high, extreme;
    double tolerance;
    bool has_range, has_extreme, has_tolerance, takes_nan, takes_infinities;
};

struct declared_check {
    int expression;
    const char *reason;
};

/* A name in an expression stands for a field's value, or else for a number. */
struct declared_symbol {
    const struct field *field;
    int64_t number;
};

struct declaration {
    struct operation operation; /* first, so that a problem leads here */
    struct field fields[MAX_FIELDS];
    struct choice choices[MAX_DECLARED_FIELDS][MAX_DECLARED_CHOICES + 1];
    bool is_type[MAX_DECLARED_FIELDS];
    int field_count;
    struct declared_tensor tensors[MAX_TENSORS];
    int tensor_count;
    struct VEC_OF(struct declared_check) checks;
    int flops;
    struct expressions expressions;
    struct declared_symbol symbols[MAX_DECLARED_SYMBOLS];
    struct strings texts; /* all that the members point to */
};

static inline const struct declaration *declaration_of(const struct operation *operation) {
    return (const void *)operation;
}

/* Takes over the text, and gives it back. */
static inline const char *declaration_keep(struct declaration *declaration, char *text) {
    VEC_PUSH(&declaration->texts, text);
    return text;
}

#endif
