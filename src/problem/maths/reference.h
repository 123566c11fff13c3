/* The types of every operation's reference, and the comparison of an answer with it.
 *
 * A reference runs in passes. Each element of a pass folds a number of terms in double precision,
 * and the finished fold gives up to MAX_EXPECTED expected scalars. */
#ifndef KERNRANK_PROBLEM_MATHS_REFERENCE_H
#define KERNRANK_PROBLEM_MATHS_REFERENCE_H

#include "problem/maths/fill.h"

enum { MAX_TENSORS = 10, MAX_EXPECTED = 3 };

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
    double squares;      /* the sum of the squared terms */
    int64_t index;       /* of the chosen term; -1 while there is none */
    double large, small; /* scaled sums, of what a double cannot hold */
};

struct expected {
    int tensor;
    int64_t offset;
    double value;
    double scale;   /* how large the partial results were: rounding error grows with this */
    bool undefined; /* libraries disagree on it, so any answer passes */
};

/* How an output of indices leads to the terms that they choose. The `scale` of such an expected
 * value is the offset of its row. */
struct indexing {
    struct layout terms; /* of a row; the rank is 0 if there is no choice */
    int tensor;
    bool by_magnitude, are_indices;
    int64_t distinct; /* if a row has several indices, which lie side by side, their number */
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
    if (!expected->undefined) /* such a value may be left as it was */
        sum->digest += mix_bits(bits ^ mix_bits((uint64_t)expected->offset));
    sum->compared++;
    double stored = element_round(dtype, value);
    sum->zeros += stored == 0 || !(fabs(stored) < (double)INFINITY) || value != expected->value;
    if (finite && fabs(value) > sum->largest_value)
        sum->largest_value = fabs(value);
    double room = tolerance->relative * fabs(value) + tolerance->absolute;
    double scale = expected->scale < (double)INFINITY ? expected->scale : 0;
    if (expected->undefined)
        return;
    if (dtype_is_fp8(dtype) && fabs(value) > fabs(found) &&
        found == copysign(dtype == DTYPE_E4M3 ? 448.0 : 57344.0, value))
        return; /* conversions to these types saturate */
    /* An answer that is right to within the tolerance may still overflow. */
    if (!(error < (double)INFINITY) &&
        (value != value
             ? found != found
             : found ==
                   element_round(dtype,
                                 finite ? value + copysign(room + tolerance->scaled * scale, value)
                                        : value)))
        return;
    if (!(error <= sum->largest_error))
        sum->largest_error = error == error ? error : (double)INFINITY;
    if (finite && error <= room + tolerance->scaled * scale)
        return;
    sum->wrong++;
    sum->wrong_if_reduced += !(finite && error <= room + tolerance->scaled_if_reduced * scale);
    if ((uint64_t)expected->offset < sum->first_wrong)
        sum->first_wrong = (uint64_t)expected->offset;
}

/* One output tensor and its reference, both indexed by offset; see reference_store. */
struct answer {
    const void *data;
    const double *values, *scales;
    int64_t span;
    int dtype;
    int gap_byte; /* what the gaps must still hold; -1 if they are the candidate's to write */
    struct tolerance tolerance;
    bool sampled; /* only the reference's sample is compared */
    /* If `chosen_from` is set, the index of any term that equals the right one is right too. */
    struct indexing indexes;
    const void *chosen_from;
    int chosen_dtype;
};

PORTABLE double answer_term(const struct answer *answer, double row, double index) {
    int64_t at = (int64_t)row + layout_offset(&answer->indexes.terms, (int64_t)index);
    double term = element_load(answer->chosen_dtype, answer->chosen_from, at);
    return answer->indexes.by_magnitude ? fabs(term) : term;
}

PORTABLE bool answer_repeats(const struct answer *answer, int64_t at, double found) {
    int64_t count = answer->indexes.distinct, times = 0;
    for (int64_t i = 0; i < count; i++)
        times += element_load(answer->dtype, answer->data, at - at % count + i) == found;
    return times > 1;
}

/* Whether `found` is the index of another term that will do as well. */
PORTABLE bool answer_ties(const struct answer *answer, double found,
                          const struct expected *expected) {
    if (found == expected->value || found < 0 ||
        found >= (double)layout_elements(&answer->indexes.terms) ||
        answer_repeats(answer, expected->offset, found))
        return false;
    double x = answer_term(answer, expected->scale, found);
    double y = answer_term(answer, expected->scale, expected->value);
    return x == y || (x != x && y != y);
}

PORTABLE void answer_compare_at(const struct answer *answer, int64_t at, struct comparison *sum) {
    double scale = answer->scales[at];
    if (scale == scale) {
        if (answer->sampled && copysign(1.0, scale) > 0)
            return;
        struct expected expected = {0, at, answer->values[at], fabs(scale),
                                    fabs(scale) == (double)INFINITY};
        double found = element_load(answer->dtype, answer->data, at);
        if (answer->chosen_from && answer_ties(answer, found, &expected))
            expected.value = found;
        comparison_add(sum, &answer->tolerance, answer->dtype, found, &expected);
        return;
    }
    int bytes = dtype_bytes(answer->dtype);
    bool written = false;
    for (int i = 0; i < bytes && answer->gap_byte >= 0; i++)
        written |= ((const unsigned char *)answer->data)[at * bytes + i] != answer->gap_byte;
    sum->gaps_written += written;
}

/* The reference of every output, and its intermediates, indexed by tensor and offset. */
struct reference {
    double *values[MAX_TENSORS], *scales[MAX_TENSORS];
    int64_t step;   /* a pass computes its last element, and those at multiples of this before it */
    bool is_sample; /* the other elements belong to another input */
};

PORTABLE int64_t reference_count(const struct reference *reference, const struct pass *pass) {
    return (pass->elements - 1) / reference->step + 1;
}

PORTABLE int64_t reference_element(const struct reference *reference, const struct pass *pass,
                                   int64_t number) {
    return reference->step == 1 ? number : pass->elements - 1 - number * reference->step;
}

/* A stored scale is NaN in a gap, infinite if the value is undefined, and negative in a sample. */
PORTABLE void reference_store(const struct reference *reference, const struct expected *expected) {
    double scale = expected->undefined                  ? (double)INFINITY
                   : expected->scale < (double)INFINITY ? fabs(expected->scale)
                                                        : 0;
    reference->values[expected->tensor][expected->offset] = expected->value;
    reference->scales[expected->tensor][expected->offset] = reference->is_sample ? -scale : scale;
}

#endif
