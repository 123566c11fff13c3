/* What every operation's reference is made of, and how an answer is held against it.
 *
 * A reference runs in passes. Each element of a pass folds a number of terms in double precision,
 * and the finished fold gives one or two expected scalars. */
#ifndef KERNRANK_PROBLEM_MATHS_REFERENCE_H
#define KERNRANK_PROBLEM_MATHS_REFERENCE_H

#include "problem/maths/fill.h"
#include "problem/maths/layout.h"

enum { MAX_TENSORS = 6, MAX_PASSES = 2 };

struct pass {
    int64_t elements, terms;
    bool terms_adjacent; /* neighbouring terms, rather than elements, are neighbours in memory */
};

/* Terms first, first + step, ... of one element. */
struct stretch {
    int pass;
    int64_t element, first, step;
};

struct fold {
    double value, imaginary;
    double squares; /* the sum of the squared terms */
    int64_t index;  /* of the chosen term; -1 while there is none */
};

struct expected {
    int tensor;
    int64_t offset;
    double value;
    double scale; /* how large the partial results were: rounding error grows with this */
};

/* An answer may be off by relative * |value| + scaled * scale + absolute. */
struct tolerance {
    double relative, scaled, absolute;
    double scaled_if_reduced; /* for candidates that round partial sums to the output type */
    double zero_share;        /* a reference with more zeros than this proves nothing */
};

/* The outcome of comparing one tensor. */
struct comparison {
    uint64_t compared;
    uint64_t zeros; /* expected values that say little: 0 once stored, saturated or not finite */
    uint64_t wrong, wrong_if_reduced;
    uint64_t gaps_written; /* padding between elements that lost its poison */
    uint64_t first_wrong;  /* an offset; all ones if there is none */
    uint64_t digest;       /* of the values found, whatever the order of comparing */
    double largest_error, largest_value;
};

/* Adds one scalar to a comparison. The tests are phrased so that NaN fails them. */
PORTABLE void comparison_add(struct comparison *sum, const struct tolerance *tolerance, int dtype,
                             double found, const struct expected *expected) {
    double value =
        dtype_is_integer(dtype) ? integer_clamp(dtype, expected->value) : expected->value;
    bool finite = fabs(value) < (double)INFINITY;
    double error = fabs(found - value);
    uint64_t bits;
    memcpy(&bits, &found, sizeof bits);
    sum->digest += mix_bits(bits ^ mix_bits((uint64_t)expected->offset));
    sum->compared++;
    double stored = element_round(dtype, value);
    sum->zeros += stored == 0 || !(fabs(stored) < (double)INFINITY) || value != expected->value;
    if (finite && fabs(value) > sum->largest_value)
        sum->largest_value = fabs(value);
    if (!(error < (double)INFINITY) && (value != value ? found != found : found == stored))
        return;
    if (!(error <= sum->largest_error))
        sum->largest_error = error == error ? error : (double)INFINITY;
    double room = tolerance->relative * fabs(value) + tolerance->absolute;
    double scale = expected->scale < (double)INFINITY ? expected->scale : 0;
    if (finite && error <= room + tolerance->scaled * scale)
        return;
    sum->wrong++;
    sum->wrong_if_reduced += !(finite && error <= room + tolerance->scaled_if_reduced * scale);
    if ((uint64_t)expected->offset < sum->first_wrong)
        sum->first_wrong = (uint64_t)expected->offset;
}

/* One output tensor and its reference, both indexed by offset. A gap has a scale of NaN. */
struct answer {
    const void *data;
    const double *values, *scales;
    int64_t span;
    int dtype;
    int gap_byte; /* what the gaps must still hold; -1 if they are the candidate's to write */
    struct tolerance tolerance;
};

PORTABLE void answer_compare_at(const struct answer *answer, int64_t at, struct comparison *sum) {
    double scale = answer->scales[at];
    if (scale == scale) {
        struct expected expected = {0, at, answer->values[at], scale};
        double found = element_load(answer->dtype, answer->data, at);
        comparison_add(sum, &answer->tolerance, answer->dtype, found, &expected);
        return;
    }
    int bytes = dtype_bytes(answer->dtype);
    bool written = false;
    for (int i = 0; i < bytes && answer->gap_byte >= 0; i++)
        written |= ((const unsigned char *)answer->data)[at * bytes + i] != answer->gap_byte;
    sum->gaps_written += written;
}

/* The reference of every output, indexed by tensor and offset. */
struct reference {
    double *values[MAX_TENSORS], *scales[MAX_TENSORS];
};

PORTABLE void reference_store(const struct reference *reference, const struct expected *expected) {
    reference->values[expected->tensor][expected->offset] = expected->value;
    reference->scales[expected->tensor][expected->offset] =
        expected->scale == expected->scale ? expected->scale : 0;
}

#endif
