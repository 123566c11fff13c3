/* Arithmetic on the numbers of a recipe, which may depend on the sizes of a call. Whatever does not
 * depend on them is worked out at once, so the same code makes recipes with and without such sizes.
 */
#ifndef KERNRANK_KERNEL_FORMULA_H
#define KERNRANK_KERNEL_FORMULA_H

#include "kernel/recipe.h"

struct formula {
    int64_t value;         /* at the recipe's capacity */
    int expression;        /* 0 for a constant */
    struct recipe *recipe; /* that holds the expression's nodes */
};

static inline struct formula formula_of(int64_t value) {
    return (struct formula){value};
}

/* The problem with a negative mark in place of each size that the recipe takes at run time, and the
 * formula for a size of that copy, marked or not. */
struct problem formula_mark_sizes(const struct recipe *recipe, const struct problem *largest);
struct formula formula_of_marked(struct recipe *recipe, int64_t size);
/* An enum runtime_operator; one of a single operand ignores `b`. On constants it must be defined.
 */
struct formula formula_apply(int kind, struct formula a, struct formula b);
struct formula formula_choose(struct formula condition, struct formula yes, struct formula no);

/* An expression of other nodes, whose symbols have these formulas, with all that is constant worked
 * out. */
struct formula formula_translate(struct recipe *recipe, const struct runtime_node *nodes,
                                 const struct formula *symbols, int expression);

/* After the first step is added: makes a call fail before that step unless the condition holds.
 * Says whether it holds for the problem that the recipe is made for. */
bool formula_require(struct recipe *recipe, struct formula condition);

static inline struct runtime_argument formula_argument(int kind, int which, struct formula number) {
    return (struct runtime_argument){kind, which, number.value, number.expression};
}

#define FORMULA_OPERATOR(name, kind)                                                  \
    static inline struct formula formula_##name(struct formula a, struct formula b) { \
        return formula_apply(kind, a, b);                                             \
    }
FORMULA_OPERATOR(add, RUNTIME_ADD)
FORMULA_OPERATOR(subtract, RUNTIME_SUBTRACT)
FORMULA_OPERATOR(multiply, RUNTIME_MULTIPLY)
FORMULA_OPERATOR(min, RUNTIME_MIN)
FORMULA_OPERATOR(max, RUNTIME_MAX)
FORMULA_OPERATOR(ceil_div, RUNTIME_CEIL_DIV)
FORMULA_OPERATOR(round_up, RUNTIME_ROUND_UP)
FORMULA_OPERATOR(remainder, RUNTIME_REMAINDER)
FORMULA_OPERATOR(gcd, RUNTIME_GCD)
FORMULA_OPERATOR(less, RUNTIME_LESS)
FORMULA_OPERATOR(equal, RUNTIME_EQUAL)
FORMULA_OPERATOR(and, RUNTIME_AND)
FORMULA_OPERATOR(or, RUNTIME_OR)
#undef FORMULA_OPERATOR

#endif
