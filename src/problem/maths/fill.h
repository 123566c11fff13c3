/* Input data: each value is a function of the seed and its offset alone. */
#ifndef KERNRANK_PROBLEM_MATHS_FILL_H
#define KERNRANK_PROBLEM_MATHS_FILL_H

#include "problem/maths/element.h"

enum fill_kind {
    FILL_UNIFORM,  /* in [-amplitude, amplitude] */
    FILL_PEAKED,   /* long tails, so that a row's extreme is rare and may be anywhere */
    FILL_FACTORS,  /* +-1, with a `share` of values near that, so that products stay in range */
    FILL_STEPS,    /* -2 to 2 times the amplitude: exact sums, many ties, both zeros */
    FILL_POWERS,   /* +-2, 1, 1/2 or 1/4: exact products */
    FILL_CONSTANT, /* the amplitude itself */
};

struct fill {
    int kind;
    int plants; /* how many of plant_at hold plant_value */
    uint64_t seed;
    double amplitude, share;
    double special_share; /* of values replaced by NaN or an infinity */
    int64_t plant_at[2];
    double plant_value;
};

PORTABLE uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93ULL;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93ULL;
    return bits ^ (bits >> 32);
}

/* In [0, 1), with 48 bits, so that the arithmetic below is exact with or without fused adds. */
PORTABLE double unit_interval(uint64_t bits) {
    return (double)(int64_t)(bits >> 16) * power_of_two(-48);
}

PORTABLE double fill_draw(const struct fill *fill, int dtype, uint64_t bits) {
    double unit = unit_interval(bits), sign = bits & 1 && dtype != DTYPE_U8 ? -1 : 1;
    switch (fill->kind) {
    case FILL_UNIFORM:
        return sign * unit * fill->amplitude;
    case FILL_PEAKED: {
        int run = 0;
        for (uint64_t coins = mix_bits(bits); coins & 1 && run < 31; coins >>= 1)
            run++;
        return sign * (run + unit) * fill->amplitude;
    }
    case FILL_FACTORS:
        if (unit_interval(mix_bits(bits)) >= fill->share)
            return sign;
        return sign * (dtype_is_integer(dtype) ? 2 : 0.765625 + unit * 0.5);
    case FILL_STEPS:
        return sign * floor(unit * 2 + 0.75) * fill->amplitude;
    case FILL_POWERS:
        return sign * power_of_two(1 - (int)(unit * (dtype_is_integer(dtype) ? 2 : 4)));
    default:
        return fill->amplitude;
    }
}

/* Not yet rounded to the type. */
PORTABLE double fill_value(const struct fill *fill, int dtype, int64_t at) {
    for (int i = 0; i < fill->plants; i++)
        if (at == fill->plant_at[i])
            return fill->plant_value;
    uint64_t bits = mix_bits(fill->seed + (uint64_t)at * 0x9e3779b97f4a7c15ULL);
    if (fill->special_share > 0 && unit_interval(mix_bits(~bits)) < fill->special_share)
        return bits & 2 ? (double)NAN : bits & 4 ? (double)INFINITY : -(double)INFINITY;
    return fill_draw(fill, dtype, bits);
}

/* An input as the reference reads it: from memory, or straight from its fill if `data` is null. */
struct source {
    const void *data;
    int dtype;
    struct fill fill;
};

PORTABLE double source_at(const struct source *source, int64_t at) {
#ifndef __CUDACC__
    if (!source->data)
        return element_round(source->dtype, fill_value(&source->fill, source->dtype, at));
#endif
    return element_load(source->dtype, source->data, at);
}

#endif
