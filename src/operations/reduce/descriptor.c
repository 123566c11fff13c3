/* The descriptor of a reduction: its fields, the rules between them, and the passes of its
 * reference. */
#include "operations/reduce/reduce.h"

#include "base/integer.h"

static const struct choice funcs[] = {
    {"sum", FUNC_SUM, "add", NULL},
    {"prod", FUNC_PROD, "mul", NULL},
    {"min", FUNC_MIN, NULL, NULL},
    {"max", FUNC_MAX, NULL, NULL},
    {"amax", FUNC_AMAX, NULL, "the largest magnitude"},
    {"mean", FUNC_MEAN, "avg", NULL},
    {"norm1", FUNC_NORM1, NULL, "the sum of magnitudes"},
    {"norm2", FUNC_NORM2, NULL, "the root of the sum of squares"},
    {"argmax", FUNC_ARGMAX, NULL, "where the largest is"},
    {"argmin", FUNC_ARGMIN, NULL, "where the smallest is"},
    {0},
};

static const struct choice dtypes[] = {
    {"f16", DTYPE_F16, "fp16 half float16", NULL},
    {"bf16", DTYPE_BF16, "bfloat16", NULL},
    {"f32", DTYPE_F32, "fp32 float float32", NULL},
    {"f64", DTYPE_F64, "fp64 double float64", NULL},
    {"i8", DTYPE_I8, "int8 s8", NULL},
    {"i32", DTYPE_I32, "int32 s32", NULL},
    {0},
};

static const struct choice accumulators[] = {
    {"f16", DTYPE_F16, NULL, NULL},
    {"f32", DTYPE_F32, NULL, NULL},
    {"f64", DTYPE_F64, NULL, NULL},
    {"i32", DTYPE_I32, "int32 s32", NULL},
    {0},
};

static const struct choice orders[] = {
    {"row", ORDER_ROW, NULL, "the last axis is adjacent in memory"},
    {"col", ORDER_COL, NULL, "the first axis is adjacent in memory"},
    {0},
};

static const struct choice nan_rules[] = {
    {"propagate", NAN_PROPAGATE, NULL, "the first NaN wins"},
    {"skip", NAN_SKIP, NULL, "extremes ignore NaN"},
    {0},
};

#define AT(member) PARAMETER_AT(struct reduce, member)

static const struct field fields[] = {
    {"func", FIELD_CHOICE, AT(func), "sum", "what to compute", .choices = funcs, .main = true},
    {"shape", FIELD_SHAPE, AT(shape), NULL, "sizes of the source, such as 64x1024", .least = 1,
     .extent = true, .main = true},
    {"axes", FIELD_AXES, AT(axes), "all", "axes to reduce, such as 0+2 or -1, or all",
     .main = true},
    {"dtype", FIELD_CHOICE, AT(dtype), "f32", "type of the source", .choices = dtypes,
     .main = true},
    {"acc", FIELD_CHOICE, AT(acc), "auto", "type of the accumulator", .choices = accumulators},
    {"out", FIELD_CHOICE, AT(out), "auto", "type of the result", .choices = dtypes},
    {"order", FIELD_CHOICE, AT(order), "row", "how the tensors are stored", .choices = orders},
    {"strides", FIELD_SHAPE, AT(strides), "auto", "elements between neighbours on each axis",
     .least = 1},
    {"nan", FIELD_CHOICE, AT(nan), "propagate", "what NaN does to an extreme",
     .choices = nan_rules},
    {"indices", FIELD_CHOICE, AT(indices), "no", "min, max and amax also say where",
     .choices = yes_no_choices},
    {"itype", FIELD_CHOICE, AT(index_type), "auto", "type of the indices",
     .choices = index_type_choices},
    {"alpha", FIELD_REAL, AT(alpha), "1", "factor of the result", .least = -1e30, .most = 1e30},
    {"beta", FIELD_REAL, AT(beta), "0", "factor of the result's old value", .least = -1e30,
     .most = 1e30},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct reduce, struct reduce_maths);

static bool is_reduced(const struct reduce *r, int axis) {
    return r->axes >> axis & 1;
}

/* A dense tensor in the problem's order, without the axes in `dropped`, which get stride 0. */
static struct shape dense_strides(const struct reduce *r, unsigned dropped) {
    struct shape strides = {.rank = r->shape.rank};
    int64_t stride = 1;
    for (int i = 0; i < r->shape.rank; i++) {
        int axis = r->order == ORDER_COL ? i : r->shape.rank - 1 - i;
        if (dropped >> axis & 1)
            continue;
        strides.size[axis] = stride;
        stride = saturating_mul(stride, r->shape.size[axis]);
    }
    return strides;
}

struct layout reduce_source_layout(const struct reduce *r) {
    struct layout layout = {0};
    for (int axis = 0; axis < r->shape.rank; axis++)
        layout_append(&layout, r->shape.size[axis], r->strides.size[axis]);
    return layout;
}

struct layout reduce_result_layout(const struct reduce *r) {
    struct shape strides = dense_strides(r, r->axes);
    struct layout layout = {0};
    for (int axis = 0; axis < r->shape.rank; axis++)
        if (!is_reduced(r, axis))
            layout_append(&layout, r->shape.size[axis], strides.size[axis]);
    return layout;
}

static bool complete_layout(struct reduce *r, struct error *error) {
    if (!shape_check_elements(&r->shape, error) ||
        !axes_resolve("axes", r->shape.rank, &r->axes, error))
        return false;
    if (!r->strides.rank)
        r->strides = dense_strides(r, 0);
    if (r->strides.rank != r->shape.rank)
        return error_in_field(error, "strides", "has %d axes, but the shape has %d",
                              r->strides.rank, r->shape.rank);
    struct layout layout = reduce_source_layout(r);
    if (layout_span(&layout) > MAX_ELEMENTS)
        return error_in_field(error, "strides", "the tensor overflows the limit of 2^46 elements");
    layout = layout_in_storage_order(&layout);
    int64_t span = 1;
    for (int axis = layout.rank - 1; axis >= 0; axis--) {
        if (layout.stride[axis] < span)
            return error_in_field(error, "strides", "make the axes overlap in memory");
        span += (layout.size[axis] - 1) * layout.stride[axis];
    }
    return true;
}

static bool complete_types(struct reduce *r, struct error *error) {
    bool fractional = r->func == FUNC_MEAN || r->func == FUNC_NORM2;
    bool whole = dtype_is_integer(r->dtype) && !fractional;
    if (r->acc == FIELD_AUTO)
        r->acc = whole                                            ? DTYPE_I32
                 : r->dtype == DTYPE_F64 || r->dtype == DTYPE_I32 ? DTYPE_F64
                                                                  : DTYPE_F32;
    if (r->acc == DTYPE_I32 && !whole)
        return error_in_field(error, "acc", "i32 cannot hold the %s of %s values",
                              choice_name(funcs, r->func), dtype_name(r->dtype));
    if (func_selects(r->func)) /* an extreme is found exactly, whatever was asked for */
        r->acc = whole ? DTYPE_I32 : r->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    if (r->out == FIELD_AUTO || r->func >= FUNC_ARGMAX)
        r->out = !dtype_is_integer(r->dtype) || func_selects(r->func) ? r->dtype
                 : whole                                              ? DTYPE_I32
                                                                      : DTYPE_F32;
    return true;
}

static bool complete_indices(struct reduce *r, struct error *error) {
    if (r->indices && !func_selects(r->func))
        return error_in_field(error, "indices", "only min, max and amax have indices, not %s",
                              choice_name(funcs, r->func));
    bool only_indices = r->func >= FUNC_ARGMAX;
    if (only_indices && (r->alpha != 1 || r->beta != 0))
        return error_in_field(error, r->alpha != 1 ? "alpha" : "beta",
                              "cannot scale the indices of %s", choice_name(funcs, r->func));
    r->indices |= only_indices;
    if (!func_selects(r->func))
        r->nan = NAN_PROPAGATE;
    bool wide = reduce_maths_of(r).terms - 1 > INT32_MAX;
    if (r->index_type == FIELD_AUTO || !r->indices)
        r->index_type = only_indices || (wide && r->indices) ? DTYPE_I64 : DTYPE_I32;
    if (r->indices && wide && r->index_type == DTYPE_I32)
        return error_in_field(error, "itype", "i32 cannot index this many elements; use i64");
    return true;
}

static bool complete(struct problem *problem, struct error *error) {
    struct reduce *r = reduce_to_edit(problem);
    return complete_layout(r, error) && complete_types(r, error) && complete_indices(r, error);
}

/* Appends an axis to `kept` and `out`, merging it with the last one if it adjoins in both. */
static void keep_axis(struct reduce_maths *m, int64_t size, int64_t stride, int64_t out_stride) {
    int last = m->kept.rank - 1;
    if (last >= 0 && m->kept.stride[last] == size * stride &&
        m->out.stride[last] == size * out_stride) {
        size *= m->kept.size[last];
        m->kept.rank = m->out.rank = last;
    }
    layout_append(&m->kept, size, stride);
    layout_append(&m->out, size, out_stride);
}

struct reduce_maths reduce_maths_of(const struct reduce *r) {
    int factor_dtype = r->acc == DTYPE_F64 || r->acc == DTYPE_I32 ? DTYPE_F64 : DTYPE_F32;
    struct reduce_maths m = {
        .alpha = element_round(factor_dtype, r->alpha),
        .beta = element_round(factor_dtype, r->beta),
        .func = r->func,
        .skip_nan = r->nan == NAN_SKIP && func_selects(r->func),
        .writes_values = r->func < FUNC_ARGMAX,
        .writes_indices = r->indices,
    };
    struct shape out_strides = dense_strides(r, r->axes);
    struct layout source = reduce_source_layout(r);
    int order[MAX_RANK], count = layout_sort_axes(&source, order);
    for (int i = 0; i < count; i++) {
        int axis = order[i];
        if (is_reduced(r, axis))
            layout_append(&m.reduced, r->shape.size[axis], r->strides.size[axis]);
        else
            keep_axis(&m, r->shape.size[axis], r->strides.size[axis], out_strides.size[axis]);
    }
    m.reduced = layout_in_storage_order(&m.reduced);
    m.outputs = layout_elements(&m.kept);
    m.terms = layout_elements(&m.reduced);
    return m;
}

static void maths(const struct problem *problem, struct maths *out) {
    struct reduce_maths m = reduce_maths_of(reduce_of(problem));
    bool adjacent = !m.kept.rank || (m.reduced.rank && m.reduced.stride[m.reduced.rank - 1] <
                                                           m.kept.stride[m.kept.rank - 1]);
    *out = (struct maths){1, {{m.outputs, m.terms, adjacent}}};
    memcpy(out->of, &m, sizeof m);
}

DEFINE_FOLD_AND_FINISH(reduce_fold, reduce_finish)

const struct operation reduce_operation = {
    .name = "reduce",
    .summary = "a sum, extreme, norm or argmax over some axes",
    .fields = fields,
    .example = "reduce func=sum shape=8192x8192 axes=1 dtype=f32",
    .small_example = "reduce func=sum shape=512x512 axes=1 dtype=f32",
    .complete = complete,
    .tensors = reduce_tensors,
    .designed_inputs = reduce_designed_inputs,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {[REDUCE_SRC] = "src", [REDUCE_DST] = "dst", [REDUCE_INDICES] = "indices"},
    .constants = reduce_constants,
    .call_sizes = reduce_call_sizes,
    .loops = reduce_loops,
    .selftests = reduce_selftests,
};
