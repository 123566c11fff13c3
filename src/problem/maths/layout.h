/* Where the elements of a tensor lie in memory. */
#ifndef KERNRANK_PROBLEM_MATHS_LAYOUT_H
#define KERNRANK_PROBLEM_MATHS_LAYOUT_H

#include "problem/maths/element.h"

enum { MAX_RANK = 8 };

/* Axes are listed slowest first. Strides count scalars, so a complex number is a last axis of 2. */
struct layout {
    int rank;
    int block, block_axis; /* if block > 0, that axis keeps runs of `block` innermost, and its
                              stride leads from one run to the next */
    int64_t size[MAX_RANK], stride[MAX_RANK];
};

PORTABLE int64_t layout_step(const struct layout *layout, int axis, int64_t position) {
    if (layout->block && axis == layout->block_axis)
        return position / layout->block * layout->stride[axis] + position % layout->block;
    return position * layout->stride[axis];
}

/* The offset of element number `index`, counting with the last axis fastest. */
PORTABLE int64_t layout_offset(const struct layout *layout, int64_t index) {
    int64_t offset = 0;
    for (int axis = layout->rank - 1; axis > 0; axis--) {
        int64_t rest = index / layout->size[axis];
        offset += layout_step(layout, axis, index - rest * layout->size[axis]);
        index = rest;
    }
    return layout->rank ? offset + layout_step(layout, 0, index) : 0;
}

PORTABLE int64_t layout_elements(const struct layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        count *= layout->size[axis];
    return count;
}

#endif
