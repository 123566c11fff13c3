/* The kinds of input data that answers are checked on, and helpers with which operations make them.
 */
#ifndef KERNRANK_PROBLEM_INPUTS_H
#define KERNRANK_PROBLEM_INPUTS_H

#include "problem/tensor.h"

enum data_kind {
    /* What --fill can ask for. */
    DATA_RANDOM,
    DATA_EXACT,
    DATA_SPECIAL,
    /* The designed inputs are these and DATA_EXACT. Each is aimed at a kind of mistake. */
    DATA_CHANGED,
    DATA_FIRST,
    DATA_LAST,
    DATA_TAIL,
    DATA_ANYWHERE, /* drawn again and again where there are few rows */
    DATA_NEGATIVE,
    DATA_POSITIVE,
    DATA_TIES,
    DATA_CLOSE,
    DATA_CANCELLING,
    DATA_WIDE,
    DATA_HUGE,
    DATA_TINY,
    DATA_NAN,
    DATA_INFINITIES,
    DATA_ONLY_NAN,
    DATA_ONLY_LOSERS,
    DATA_MASKED,
    DATA_MOSTLY_MASKED,
    DATA_OFFSET,
    /* Ways to deal tokens out among groups. */
    DATA_EMPTY_GROUPS,
    DATA_SINGLE_TOKENS,
    DATA_ONE_GROUP,
    DATA_ODD_GROUPS,
    DATA_SPARE_TOKENS,
    DATA_KIND_COUNT
};

/* Sets of kinds. */
#define DATA_BIT(kind) (1U << DATA_##kind)
#define DATA_PLANTED (DATA_BIT(FIRST) | DATA_BIT(LAST) | DATA_BIT(TAIL))
#define DATA_NOT_FINITE                                                              \
    (DATA_BIT(SPECIAL) | DATA_BIT(NAN) | DATA_BIT(INFINITIES) | DATA_BIT(ONLY_NAN) | \
     DATA_BIT(ONLY_LOSERS) | DATA_BIT(MASKED) | DATA_BIT(MOSTLY_MASKED))

/* A designed input in words that follow "with": "an extreme in the last term". */
const char *data_description(enum data_kind data);

/* Whether the values are small whole numbers, whose sums show one missing term. */
static inline bool data_is_whole(enum data_kind data) {
    return data == DATA_EXACT || data == DATA_CANCELLING;
}

/* Tells an input's fill that its terms lie along `axes`, a set of bits. Then plants what `data`
 * asks for, if anything: NaN, infinities, or `extreme`, a value that decides a row's result. */
void input_plant(struct tensor *input, unsigned axes, enum data_kind data, double extreme);
/* The `special_share` of a fill for DATA_SPECIAL, which leaves most rows of so many terms
 * without a special value. */
double fill_special_share(int64_t terms);
/* Small whole numbers. For DATA_CANCELLING none is 0, and `mirror` is as in struct fill. */
struct fill fill_whole(enum data_kind data, int mirror);
/* Exponents as far apart as the type has room for in long sums of products. */
struct fill fill_wide(int dtype);
/* Of two floating-point types, the one whose range is smaller. */
int dtype_narrower(int one, int other);

#endif
