/* The reference for PReLU. Pass 0 makes dst or diff_src; backward, pass 1 makes diff_weights. */
#ifndef KERNRANK_OPERATIONS_PRELU_REFERENCE_H
#define KERNRANK_OPERATIONS_PRELU_REFERENCE_H

#include "problem/maths/reference.h"

enum prelu_tensor {
    PRELU_SRC,
    PRELU_WEIGHTS,
    PRELU_DIFF_DST,
    PRELU_DST,
    PRELU_DIFF_SRC,
    PRELU_DIFF_WEIGHTS
};

struct prelu_maths {
    struct layout data;    /* every element of src */
    struct layout slope;   /* the same elements' weights */
    struct layout weights; /* every weight */
    struct layout first;   /* the first element of src that uses each weight */
    struct layout sharers; /* from there to the others that use it */
    int64_t sharer_count;
    bool backward;
};

PORTABLE struct fold prelu_fold(const struct prelu_maths *p, const struct source *in,
                                struct stretch stretch) {
    struct fold fold = {0, 0, 0, -1};
    if (stretch.pass == 0)
        return fold;
    int64_t base = layout_offset(&p->first, stretch.element);
    for (int64_t i = stretch.first; i < p->sharer_count; i += stretch.step) {
        int64_t at = base + layout_offset(&p->sharers, i);
        double x = source_at(&in[PRELU_SRC], at);
        double term = x > 0 ? 0 : x * source_at(&in[PRELU_DIFF_DST], at);
        fold.value += term;
        fold.squares += term * term;
    }
    return fold;
}

PORTABLE int prelu_finish(const struct prelu_maths *p, const struct source *in,
                          struct stretch stretch, const struct fold *fold, struct expected *out) {
    if (stretch.pass == 1) {
        struct expected sum = {PRELU_DIFF_WEIGHTS, layout_offset(&p->weights, stretch.element),
                               fold->value, fabs(fold->value) + sqrt(fold->squares)};
        *out = sum;
        return 1;
    }
    int64_t at = layout_offset(&p->data, stretch.element);
    double x = source_at(&in[PRELU_SRC], at);
    double value = p->backward ? source_at(&in[PRELU_DIFF_DST], at) : x;
    if (!(x > 0))
        value *= source_at(&in[PRELU_WEIGHTS], layout_offset(&p->slope, stretch.element));
    struct expected element = {p->backward ? PRELU_DIFF_SRC : PRELU_DST, at, value, fabs(value)};
    *out = element;
    return 1;
}

#endif
