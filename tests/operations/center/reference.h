/* The reference for dst = src - the mean of its row. Pass 0 keeps the means, which pass 1 reads. */
#ifndef KERNRANK_OPERATIONS_CENTER_REFERENCE_H
#define KERNRANK_OPERATIONS_CENTER_REFERENCE_H

#include "problem/maths/reference.h"

enum center_tensor { CENTER_SRC, CENTER_DST, CENTER_MEANS = MAX_TENSORS - 1 };

struct center {
    int64_t rows, columns;
};

PORTABLE struct fold center_fold(const struct center *c, const struct source *in,
                                 struct stretch stretch) {
    struct fold fold = {0};
    for (int64_t i = stretch.first; stretch.pass == 0 && i < c->columns; i += stretch.step)
        fold.value += source_at(&in[CENTER_SRC], stretch.element * c->columns + i);
    return fold;
}

PORTABLE int center_finish(const struct center *c, const struct source *in, struct stretch stretch,
                           const struct fold *fold, struct expected *out) {
    int64_t at = stretch.element;
    struct expected result = {CENTER_MEANS, at, fold->value / (double)c->columns, 1};
    if (stretch.pass == 1) {
        result.tensor = CENTER_DST;
        result.value =
            source_at(&in[CENTER_SRC], at) - source_at(&in[CENTER_MEANS], at / c->columns);
    }
    *out = result;
    return 1;
}

#endif
