/* Finds the entry of a range table that serves a call. */
#ifndef RUNTIME_SPAN_H
#define RUNTIME_SPAN_H

#include "runtime/recipe.h"

enum { RUNTIME_SPAN_KEYS = 2 };

/* The factor times a power of each key. */
struct runtime_term {
    int64_t factor;
    int powers[RUNTIME_SPAN_KEYS];
};

/* Both ends belong to it. A key that is not used is 1. */
struct runtime_range {
    int64_t low[RUNTIME_SPAN_KEYS], high[RUNTIME_SPAN_KEYS];
};

/* The problems whose sizes follow in one way from one or two of them, the keys. */
struct runtime_span {
    int key_count;
    int places[RUNTIME_SPAN_KEYS]; /* of the keys among a call's sizes */
    struct runtime_range range;
    int64_t steps[RUNTIME_SPAN_KEYS]; /* a key is its lowest value plus a multiple of this */
    struct runtime_term sizes[RUNTIME_MAX_SIZES];
    /* A bit for each size that is 0 while that key is 1, as the strides of a batch of one are. */
    unsigned zero_at_one[RUNTIME_SPAN_KEYS];
    struct runtime_term symbols[RUNTIME_MAX_SIZES]; /* of its recipes' expressions */
};

RUNTIME_FUNCTION int64_t runtime_term_value(const struct runtime_term *term, const int64_t *key) {
    int64_t value = term->factor;
    for (int i = 0; i < RUNTIME_SPAN_KEYS; i++)
        for (int power = 0; power < term->powers[i]; power++)
            value *= key[i];
    return value;
}

RUNTIME_FUNCTION int runtime_range_holds(const struct runtime_range *range, const int64_t *key) {
    return range->low[0] <= key[0] && key[0] <= range->high[0] && range->low[1] <= key[1] &&
           key[1] <= range->high[1];
}

/* Whether the call's sizes are those of a problem of the span. If so, it gives their key. */
RUNTIME_FUNCTION int runtime_span_holds(const struct runtime_span *span, const int64_t *sizes,
                                        int64_t key[RUNTIME_SPAN_KEYS]) {
    unsigned zeros = 0;
    for (int i = 0; i < RUNTIME_SPAN_KEYS; i++)
        key[i] = i < span->key_count ? sizes[span->places[i]] : 1;
    if (!runtime_range_holds(&span->range, key))
        return 0;
    for (int i = 0; i < RUNTIME_SPAN_KEYS; i++) {
        if (span->steps[i] > 1 && (key[i] - span->range.low[i]) % span->steps[i])
            return 0;
        zeros |= key[i] == 1 ? span->zero_at_one[i] : 0;
    }
    for (int i = 0; i < RUNTIME_MAX_SIZES; i++)
        if (sizes[i] != (zeros >> i & 1 ? 0 : runtime_term_value(&span->sizes[i], key)))
            return 0;
    return 1;
}

/* The number of the range that holds the key, or -1. */
RUNTIME_FUNCTION int runtime_find_range(const struct runtime_range *ranges, int count,
                                        const int64_t *key) {
    for (int i = 0; i < count; i++)
        if (runtime_range_holds(&ranges[i], key))
            return i;
    return -1;
}

/* What runtime_call takes as `sizes` for an entry's recipe. */
RUNTIME_FUNCTION void runtime_span_symbols(const struct runtime_span *span, const int64_t *key,
                                           int64_t symbols[RUNTIME_MAX_SIZES]) {
    for (int i = 0; i < RUNTIME_MAX_SIZES; i++)
        symbols[i] = runtime_term_value(&span->symbols[i], key);
}

#endif
