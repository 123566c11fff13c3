#include "problem/inputs.h"

#include "base/integer.h"

enum { CHANGED_ROWS = 8 };

const char *data_description(enum data_kind data) {
    static const char *const descriptions[DATA_KIND_COUNT] = {
        [DATA_EXACT] = "small whole numbers",
        [DATA_CHANGED] = "a few values changed since the last call",
        [DATA_FIRST] = "an extreme in the first term",
        [DATA_LAST] = "an extreme in the last term",
        [DATA_TAIL] = "an extreme in the tail",
        [DATA_ANYWHERE] = "an extreme at a random place",
        [DATA_NEGATIVE] = "all values negative",
        [DATA_POSITIVE] = "all values positive",
        [DATA_TIES] = "ties",
        [DATA_CLOSE] = "values that differ in their last bits",
        [DATA_CANCELLING] = "whole numbers that cancel",
        [DATA_WIDE] = "values over a wide range",
        [DATA_HUGE] = "huge values",
        [DATA_TINY] = "tiny values",
        [DATA_NAN] = "NaN",
        [DATA_INFINITIES] = "infinities",
        [DATA_ONLY_NAN] = "nothing but NaN",
        [DATA_ONLY_LOSERS] = "every value at the far end of the range",
        [DATA_MASKED] = "half of the terms masked by -infinity",
        [DATA_MOSTLY_MASKED] = "all but a few terms masked by -infinity",
        [DATA_OFFSET] = "a mean that dwarfs the variance",
        [DATA_EMPTY_GROUPS] = "empty groups, the first and the last among them",
        [DATA_SINGLE_TOKENS] = "groups of a single token",
        [DATA_ONE_GROUP] = "all tokens in one group",
        [DATA_ODD_GROUPS] = "groups of odd and unequal sizes",
        [DATA_SPARE_TOKENS] = "tokens past the end of the last group",
    };
    return descriptions[data];
}

/* Terms are numbered in storage order. */
static struct row_map map_rows(const struct layout *layout, unsigned axes) {
    struct row_map rows = {.terms = 1};
    int order[MAX_RANK], count = layout_sort_axes(layout, order);
    while (count && !layout->stride[order[count - 1]]) /* an axis that repeats the same memory */
        count--;
    rows.rank = count + (layout->block > 0);
    rows.stride[count] = 1;
    for (int i = count; i-- > 0;) {
        int axis = order[i];
        rows.stride[i] = layout->stride[axis];
        if (!(axes >> axis & 1))
            continue;
        rows.term_step[i] = rows.terms;
        if (layout->block && axis == layout->block_axis) {
            rows.term_step[count] = rows.terms;
            rows.term_step[i] *= layout->block;
        }
        rows.terms *= layout->size[axis];
    }
    return rows;
}

void input_plant(struct tensor *input, unsigned axes, enum data_kind data, double extreme) {
    struct fill *fill = &input->fill;
    fill->rows = map_rows(&input->layout, axes);
    double terms = (double)fill->rows.terms;
    double row_count = (double)layout_elements(&input->layout) / terms;
    const struct plant plants[DATA_KIND_COUNT] = {
        [DATA_CHANGED] = {PLANT_ANYWHERE, .value = extreme,
                          .rows_spared = 1 - CHANGED_ROWS / row_count},
        [DATA_FIRST] = {PLANT_FIRST, .value = extreme},
        [DATA_LAST] = {PLANT_LAST, .value = extreme},
        [DATA_TAIL] = {PLANT_TAIL, .value = extreme},
        [DATA_ANYWHERE] = {PLANT_ANYWHERE, .value = extreme},
        [DATA_TIES] = {PLANT_TAIL, true, extreme, fmin(0.5, 4 / terms)},
        /* The rows that are spared show whether the others spill into them. */
        [DATA_NAN] = {PLANT_TAIL, false, (double)NAN, 1 / terms, 0.5},
        [DATA_INFINITIES] = {PLANT_TAIL, true, (double)INFINITY, 1 / terms, 0.5},
        [DATA_MASKED] = {PLANT_FIRST, false, -(double)INFINITY, 0.5},
        [DATA_MOSTLY_MASKED] = {PLANT_ANYWHERE, true, extreme, fmin(0.25, 4 / terms)},
    };
    if (data == DATA_MOSTLY_MASKED)
        *fill = (struct fill){FILL_CONSTANT, -1, .amplitude = (double)INFINITY, .rows = fill->rows};
    fill->plant = plants[data];
}

double fill_special_share(int64_t terms) {
    return fmin(0.25, 0.5 / (double)terms);
}

struct fill fill_whole(enum data_kind data, int mirror) {
    bool cancels = data == DATA_CANCELLING;
    return (struct fill){FILL_STEPS, .amplitude = 1, .least = cancels,
                         .mirror = cancels ? mirror : 0};
}

struct fill fill_wide(int dtype) {
    int bias = dtype_exponent_bias(dtype), top = bias < 127 ? 0 : LESSER(bias / 3, 200);
    return (struct fill){FILL_WIDE, .amplitude = power_of_two(top),
                         .binades = top ? 2 * top : bias - 1};
}

int dtype_narrower(int one, int other) {
    return dtype_largest(one) <= dtype_largest(other) ? one : other;
}
