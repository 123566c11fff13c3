#include "problem/tensor.h"

#include <inttypes.h>

#include "base/integer.h"

const struct choice index_type_choices[] = {
    {"i32", DTYPE_I32, "32 int32 s32", NULL},
    {"i64", DTYPE_I64, "64 int64 s64", NULL},
    {0},
};

const char *dtype_name(int dtype) {
    static const char *const names[] = {
        [DTYPE_F16] = "f16",   [DTYPE_BF16] = "bf16", [DTYPE_F32] = "f32", [DTYPE_F64] = "f64",
        [DTYPE_E4M3] = "e4m3", [DTYPE_E5M2] = "e5m2", [DTYPE_I8] = "i8",   [DTYPE_U8] = "u8",
        [DTYPE_I32] = "i32",   [DTYPE_I64] = "i64"};
    return names[dtype];
}

double dtype_roundoff(int dtype) {
    return dtype_is_integer(dtype) ? 0 : power_of_two(-dtype_fraction_bits(dtype) - 1);
}

double dtype_largest(int dtype) {
    if (dtype_is_integer(dtype) || dtype == DTYPE_E4M3) /* these saturate */
        return element_round(dtype, (double)INFINITY);
    return ldexp(2 - 2 * dtype_roundoff(dtype), dtype_exponent_bias(dtype));
}

struct tolerance tolerance_of_rounding(int dtype) {
    struct tolerance tolerance = {.relative = 2 * dtype_roundoff(dtype), .zero_share = 0.5};
    if (dtype_is_integer(dtype))
        tolerance.absolute = 0.5;
    else /* one step between subnormal numbers */
        tolerance.absolute = ldexp(1, 1 - dtype_exponent_bias(dtype) - dtype_fraction_bits(dtype));
    return tolerance;
}

double tolerance_of_sum(int dtype, int64_t terms) {
    /* Rounding errors add up like a random walk, whose deviation is under a third of
     * roundoff * sqrt(terms) * scale. A longer chain than this loses too much to count as right,
     * and allowing for one would hide dropped terms. */
    const int64_t longest_chain = 1 << 16;
    return dtype_roundoff(dtype) * (4 + 4 * sqrt((double)LESSER(terms, longest_chain)));
}

double tolerance_of_whole_sum(int dtype, double largest) {
    /* Not 0, since a kernel may scale its terms or partial results before it adds them. */
    double roundoff = dtype_roundoff(dtype);
    return largest * roundoff < 1 ? fmax(0.25 / largest, 32 * roundoff) : HUGE_VAL;
}

int64_t layout_span(const struct layout *layout) {
    int64_t span = layout->block ? layout->block : 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t steps = layout->size[axis] - 1;
        if (layout->block && axis == layout->block_axis)
            steps /= layout->block;
        span = saturating_add(span, saturating_mul(steps, layout->stride[axis]));
    }
    return span;
}

int64_t tensor_bytes(const struct tensor *tensor) {
    if (tensor->role == TENSOR_ABSENT)
        return 0;
    return saturating_mul(layout_span(&tensor->layout), dtype_bytes(tensor->dtype));
}

void layout_append(struct layout *layout, int64_t size, int64_t stride) {
    layout->size[layout->rank] = size;
    layout->stride[layout->rank++] = stride;
}

int layout_sort_axes(const struct layout *layout, int order[MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->size[axis] == 1)
            continue;
        int at = count++;
        for (; at > 0 && layout->stride[order[at - 1]] < layout->stride[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

struct layout layout_in_storage_order(const struct layout *layout) {
    if (layout->block)
        return *layout;
    struct layout sorted = {0};
    int order[MAX_RANK], count = layout_sort_axes(layout, order);
    for (int i = 0; i < count; i++) {
        int64_t size = layout->size[order[i]], stride = layout->stride[order[i]];
        if (sorted.rank && sorted.stride[sorted.rank - 1] == size * stride)
            size *= sorted.size[--sorted.rank];
        layout_append(&sorted, size, stride);
    }
    return sorted;
}

void tensor_format_position(const struct tensor *tensor, int64_t offset, struct strbuf *out) {
    const struct layout *layout = &tensor->layout;
    int64_t position[MAX_RANK] = {0};
    int order[MAX_RANK], count = layout_sort_axes(layout, order);
    for (int i = 0; i < count && layout->stride[order[i]]; i++) {
        position[order[i]] = offset / layout->stride[order[i]];
        offset %= layout->stride[order[i]];
    }
    if (layout->block)
        position[layout->block_axis] = position[layout->block_axis] * layout->block + offset;
    strbuf_add_char(out, '[');
    for (int axis = 0; axis < layout->rank - tensor->is_complex; axis++)
        strbuf_printf(out, "%s%" PRId64, axis ? ", " : "", position[axis]);
    strbuf_add_char(out, ']');
}
