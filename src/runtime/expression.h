/* Evaluates integer expressions: C's operators on 64 bits, and a few functions. */
#ifndef RUNTIME_EXPRESSION_H
#define RUNTIME_EXPRESSION_H

#include <stdint.h>

#define RUNTIME_FUNCTION static inline __attribute__((unused))

/* clang-format off */
enum runtime_operator {
    RUNTIME_NUMBER, RUNTIME_SYMBOL, RUNTIME_CHOOSE, RUNTIME_OR, RUNTIME_AND,
    RUNTIME_BIT_OR, RUNTIME_BIT_XOR, RUNTIME_BIT_AND, RUNTIME_SHIFT_LEFT, RUNTIME_SHIFT_RIGHT,
    RUNTIME_EQUAL, RUNTIME_UNEQUAL, RUNTIME_AT_MOST, RUNTIME_AT_LEAST, RUNTIME_LESS, RUNTIME_MORE,
    RUNTIME_ADD, RUNTIME_SUBTRACT, RUNTIME_MULTIPLY, RUNTIME_DIVIDE, RUNTIME_REMAINDER,
    RUNTIME_NEGATE, RUNTIME_NOT, RUNTIME_COMPLEMENT, RUNTIME_ABS, RUNTIME_MIN, RUNTIME_MAX,
    RUNTIME_CEIL_DIV, RUNTIME_ROUND_UP, RUNTIME_GCD, RUNTIME_NEXT_POW2, RUNTIME_LOG2
};
/* clang-format on */

/* An expression is the number of its root in an array of nodes, counted from 1; 0 is none. */
struct runtime_node {
    int kind; /* enum runtime_operator */
    int operands[3];
    int64_t value; /* a number, or the position of a symbol */
};

/* For the operators of runtime_apply_bounded. */
RUNTIME_FUNCTION int runtime_in_domain(int kind, int64_t a, int64_t b) {
    switch (kind) {
    case RUNTIME_SHIFT_RIGHT:
        return b >= 0 && b < 64;
    case RUNTIME_DIVIDE:
    case RUNTIME_REMAINDER:
        return b && (a != INT64_MIN || b != -1);
    case RUNTIME_CEIL_DIV:
        return b > 0;
    case RUNTIME_NEGATE:
    case RUNTIME_ABS:
    case RUNTIME_GCD:
        return a != INT64_MIN && b != INT64_MIN;
    case RUNTIME_NEXT_POW2:
        return a <= INT64_C(1) << 62;
    case RUNTIME_LOG2:
        return a > 0;
    default:
        return 1;
    }
}

RUNTIME_FUNCTION int64_t runtime_gcd(int64_t a, int64_t b) {
    return b ? runtime_gcd(b, a % b) : __builtin_llabs(a);
}

RUNTIME_FUNCTION int runtime_log2(int64_t value) {
    return 63 - __builtin_clzll((uint64_t)value);
}

/* The operators that cannot overflow within their domain. */
RUNTIME_FUNCTION int64_t runtime_apply_bounded(int kind, int64_t a, int64_t b) {
    /* clang-format off */
    switch (kind) {
    case RUNTIME_OR: return a || b;
    case RUNTIME_AND: return a && b;
    case RUNTIME_BIT_OR: return a | b;
    case RUNTIME_BIT_XOR: return a ^ b;
    case RUNTIME_BIT_AND: return a & b;
    case RUNTIME_EQUAL: return a == b;
    case RUNTIME_UNEQUAL: return a != b;
    case RUNTIME_AT_MOST: return a <= b;
    case RUNTIME_AT_LEAST: return a >= b;
    case RUNTIME_LESS: return a < b;
    case RUNTIME_MORE: return a > b;
    case RUNTIME_SHIFT_RIGHT: return a >> b;
    case RUNTIME_DIVIDE: return a / b;
    case RUNTIME_REMAINDER: return a % b;
    case RUNTIME_NEGATE: return -a;
    case RUNTIME_NOT: return !a;
    case RUNTIME_COMPLEMENT: return ~a;
    case RUNTIME_MIN: return a < b ? a : b;
    case RUNTIME_MAX: return a > b ? a : b;
    case RUNTIME_CEIL_DIV: return a / b + (a % b > 0);
    case RUNTIME_GCD: return runtime_gcd(a, b);
    case RUNTIME_NEXT_POW2: return a <= 1 ? 1 : INT64_C(2) << runtime_log2(a - 1);
    case RUNTIME_LOG2: return runtime_log2(a);
    default: return __builtin_llabs(a);
    }
    /* clang-format on */
}

RUNTIME_FUNCTION int runtime_apply(int kind, int64_t a, int64_t b, int64_t *result) {
    switch (kind) {
    case RUNTIME_ADD:
        return !__builtin_add_overflow(a, b, result);
    case RUNTIME_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case RUNTIME_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case RUNTIME_SHIFT_LEFT:
        return b >= 0 && b < 63 && runtime_apply(RUNTIME_MULTIPLY, a, INT64_C(1) << b, result);
    case RUNTIME_ROUND_UP:
        return runtime_apply(RUNTIME_CEIL_DIV, a, b, &a) &&
               runtime_apply(RUNTIME_MULTIPLY, a, b, result);
    default:
        if (!runtime_in_domain(kind, a, b))
            return 0;
        *result = runtime_apply_bounded(kind, a, b);
        return 1;
    }
}

/* `values` are those of the symbols. Fails on a symbol without them, overflow or an argument out
 * of range, such as a divisor of 0. As in C, the side of &&, || or ?: that is not needed is not
 * evaluated. */
RUNTIME_FUNCTION int runtime_evaluate(const struct runtime_node *nodes, int expression,
                                      const int64_t *values, int64_t *result) {
    const struct runtime_node *node = &nodes[expression - 1];
    if (node->kind == RUNTIME_SYMBOL && !values)
        return 0;
    if (node->kind == RUNTIME_NUMBER || node->kind == RUNTIME_SYMBOL) {
        *result = node->kind == RUNTIME_NUMBER ? node->value : values[node->value];
        return 1;
    }
    int64_t a = 0, b = 0;
    if (!runtime_evaluate(nodes, node->operands[0], values, &a))
        return 0;
    if (node->kind == RUNTIME_CHOOSE)
        return runtime_evaluate(nodes, node->operands[a ? 1 : 2], values, result);
    int decided = node->kind == (a ? RUNTIME_OR : RUNTIME_AND);
    if (node->operands[1] && !decided && !runtime_evaluate(nodes, node->operands[1], values, &b))
        return 0;
    return runtime_apply(node->kind, a, b, result);
}

#endif
