/* The descriptor of PReLU: its fields, the rules between them, and the passes of its reference. */
#include "operations/prelu/prelu.h"

#include <inttypes.h>

#include "base/integer.h"

enum { PRELU_MAX_RANK = 5, CHANNEL_AXIS = 1 };

static const struct choice directions[] = {
    {"fwd", PRELU_FORWARD, "fwd_d forward", "forward, for training"},
    {"infer", PRELU_INFERENCE, "fwd_i inference", "forward, for inference"},
    {"bwd", PRELU_BACKWARD, "bwd_dw backward", "both gradients"},
    {0},
};

static const struct choice layouts[] = {
    {"nchw", LAYOUT_PLAIN, "plain abx", "row-major"},
    {"nhwc", LAYOUT_CHANNELS_LAST, "channels-last axb", "channels last"},
    {"nchw8c", LAYOUT_BLOCKED_8, "abx8b", "channels in blocks of 8"},
    {"nchw16c", LAYOUT_BLOCKED_16, "abx16b", "channels in blocks of 16"},
    {0},
};

static const struct choice dtypes[] = {
    {"f16", DTYPE_F16, "fp16 half float16", NULL},
    {"bf16", DTYPE_BF16, "bfloat16", NULL},
    {"f32", DTYPE_F32, "fp32 float float32", NULL},
    {"i8", DTYPE_I8, "int8 s8", NULL},
    {"u8", DTYPE_U8, "uint8", NULL},
    {"i32", DTYPE_I32, "int32 s32", NULL},
    {0},
};

#define AT(member) PARAMETER_AT(struct prelu, member)

static const struct field fields[] = {
    {"dir", FIELD_CHOICE, AT(direction), "fwd", "direction", .choices = directions, .main = true},
    {"shape", FIELD_SHAPE, AT(shape), NULL, "sizes of the source, such as 32x64x56x56", .least = 1,
     .extent = true, .main = true},
    {"weights", FIELD_SHAPE, AT(weights), "auto", "sizes of the slopes; 1 shares an axis",
     .least = 1, .main = true},
    {"layout", FIELD_CHOICE, AT(layout), "nchw", "how the tensors are stored", .choices = layouts,
     .main = true},
    {"dtype", FIELD_CHOICE, AT(dtype), "f32", "type of the source and result", .choices = dtypes,
     .main = true},
    {"wtype", FIELD_CHOICE, AT(weights_dtype), "auto", "type of the slopes", .choices = dtypes},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct prelu, struct prelu_maths);

static bool complete_weights(struct prelu *p, struct error *error) {
    bool one_slope = p->weights.rank == 1 && p->weights.size[0] == 1;
    if (!p->weights.rank || one_slope) {
        p->weights.rank = p->shape.rank;
        for (int axis = 0; axis < p->shape.rank; axis++)
            p->weights.size[axis] = axis == CHANNEL_AXIS && !one_slope ? p->shape.size[axis] : 1;
    }
    if (p->weights.rank != p->shape.rank)
        return error_in_field(error, "weights", "has %d axes, but the shape has %d",
                              p->weights.rank, p->shape.rank);
    for (int axis = 0; axis < p->shape.rank; axis++)
        if (p->weights.size[axis] != 1 && p->weights.size[axis] != p->shape.size[axis])
            return error_in_field(error, "weights",
                                  "axis %d must be 1 or %" PRId64 " as in the shape, not %" PRId64,
                                  axis, p->shape.size[axis], p->weights.size[axis]);
    return true;
}

static bool complete(struct problem *problem, struct error *error) {
    struct prelu *p = prelu_to_edit(problem);
    if (p->shape.rank > PRELU_MAX_RANK)
        return error_in_field(error, "shape", "has %d axes; the limit for prelu is %d",
                              p->shape.rank, PRELU_MAX_RANK);
    if (!shape_check_elements(&p->shape, error))
        return false;
    if (p->shape.rank == 1 && p->layout >= LAYOUT_BLOCKED_8)
        return error_in_field(error, "layout", "a shape of one axis has no channels to block");
    if (p->weights_dtype == FIELD_AUTO)
        p->weights_dtype = dtype_is_integer(p->dtype) ? DTYPE_F32 : p->dtype;
    if (p->direction == PRELU_BACKWARD &&
        (dtype_is_integer(p->dtype) || dtype_is_integer(p->weights_dtype)))
        return error_in_field(error, dtype_is_integer(p->dtype) ? "dtype" : "wtype",
                              "integers have no gradient; use dir=fwd");
    return complete_weights(p, error);
}

static struct layout stored(const struct shape *shape, int kind) {
    struct layout layout = {.rank = shape->rank, .block_axis = CHANNEL_AXIS};
    memcpy(layout.size, shape->size, sizeof layout.size);
    bool channels_last = kind == LAYOUT_CHANNELS_LAST && shape->rank > CHANNEL_AXIS;
    layout.block = kind == LAYOUT_BLOCKED_8 ? 8 : kind == LAYOUT_BLOCKED_16 ? 16 : 0;
    int64_t stride = channels_last ? shape->size[CHANNEL_AXIS] : GREATER(layout.block, 1);
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        bool channels = axis == CHANNEL_AXIS;
        layout.stride[axis] = channels && channels_last ? 1 : stride;
        if (!channels || !channels_last)
            stride *= channels && layout.block ? ceil_div(shape->size[axis], layout.block)
                                               : shape->size[axis];
    }
    return layout;
}

static struct layout stored_weights(const struct prelu *p) {
    bool one_channel = p->weights.rank == 1 || p->weights.size[CHANNEL_AXIS] == 1;
    return stored(&p->weights, one_channel ? LAYOUT_PLAIN : p->layout);
}

struct prelu_maths prelu_maths_of(const struct prelu *p) {
    struct layout data = stored(&p->shape, p->layout), weights = stored_weights(p);
    struct prelu_maths m = {data, weights, weights,
                            data, data,    .backward = p->direction == PRELU_BACKWARD};
    for (int axis = 0; axis < data.rank; axis++) {
        bool shared = weights.size[axis] == 1;
        m.slope.size[axis] = data.size[axis];
        m.slope.stride[axis] = shared ? 0 : weights.stride[axis];
        m.first.size[axis] = weights.size[axis];
        m.sharers.size[axis] = shared ? data.size[axis] : 1;
    }
    m.sharers = layout_in_storage_order(&m.sharers);
    m.sharer_count = layout_elements(&m.sharers);
    return m;
}

static void maths(const struct problem *problem, struct maths *out) {
    struct prelu_maths m = prelu_maths_of(prelu_of(problem));
    bool adjacent = m.sharers.rank && m.sharers.stride[m.sharers.rank - 1] == 1;
    *out = (struct maths){m.backward ? 2 : 1,
                          {{layout_elements(&m.data), 1, false},
                           {layout_elements(&m.weights), m.sharer_count, adjacent}}};
    memcpy(out->of, &m, sizeof m);
}

DEFINE_FOLD_AND_FINISH(prelu_fold, prelu_finish)

const struct operation prelu_operation = {
    .name = "prelu",
    .summary = "PReLU, forward or backward",
    .fields = fields,
    .example = "prelu dir=fwd shape=64x64x56x56 dtype=f16",
    .small_example = "prelu dir=fwd shape=4x32x28x28 dtype=f32",
    .complete = complete,
    .tensors = prelu_tensors,
    .designed_inputs = prelu_designed_inputs,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {"src", "weights", "diff_dst", "dst", "diff_src", "diff_weights"},
    .constants = prelu_constants,
    .call_sizes = prelu_call_sizes,
    .loops = prelu_loops,
    .selftests = prelu_selftests,
};
