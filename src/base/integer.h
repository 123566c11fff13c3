/* Arithmetic on sizes. */
#ifndef KERNRANK_BASE_INTEGER_H
#define KERNRANK_BASE_INTEGER_H

#include <stdint.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b))) /* -1, 0 or 1, as qsort wants */

static inline int64_t ceil_div(int64_t value, int64_t divisor) {
    return value / divisor + (value % divisor > 0);
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}

/* For sizes that are not negative: INT64_MAX stands for any result too large to hold. */
static inline int64_t saturating_mul(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* The largest power of two, at most `limit`, that divides `value`. */
static inline int64_t alignment_of(int64_t value, int64_t limit) {
    value |= limit;
    return value & -value;
}

#endif
