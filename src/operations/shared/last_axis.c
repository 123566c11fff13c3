#include "operations/shared/last_axis.h"

#include "base/integer.h"
#include "kernel/call_sizes.h"
#include "kernel/constants.h"

const struct choice last_axis_dtypes[] = {
    {"f16", DTYPE_F16, "fp16 half float16", NULL},
    {"bf16", DTYPE_BF16, "bfloat16", NULL},
    {"f32", DTYPE_F32, "fp32 float float32", NULL},
    {0},
};

const struct choice last_axis_directions[] = {
    {"fwd", false, "forward", "forward"},
    {"bwd", true, "backward", "the gradients"},
    {0},
};

int64_t last_axis_rows(const struct shape *shape) {
    int64_t rows = 1;
    for (int axis = 0; axis + 1 < shape->rank; axis++)
        rows = saturating_mul(rows, shape->size[axis]);
    return rows;
}

static struct layout by_rows(const struct shape *shape) {
    struct layout layout = {.rank = shape->rank};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        layout.size[axis] = shape->size[axis];
        layout.stride[axis] = stride;
        stride *= shape->size[axis];
    }
    return layout;
}

struct tensor last_axis_input(const char *name, int dtype, const struct shape *shape,
                              struct fill fill, enum data_kind data, double extreme) {
    struct tensor input = {name, TENSOR_INPUT, dtype, .layout = by_rows(shape), .fill = fill};
    input_plant(&input, 1U << (shape->rank - 1), data, extreme);
    if (data == DATA_SPECIAL)
        input.fill.special_share = fill_special_share(last_axis_columns(shape));
    return input;
}

struct tensor last_axis_output(const char *name, int dtype, const struct shape *shape,
                               enum data_kind data, double scaled) {
    struct tensor output = {name, TENSOR_OUTPUT, dtype, .layout = by_rows(shape),
                            .tolerance = tolerance_of_rounding(dtype)};
    output.tolerance.scaled = output.tolerance.scaled_if_reduced = scaled;
    if (data != DATA_RANDOM) /* zeros and NaN may be the point */
        output.tolerance.zero_share = 1;
    return output;
}

void last_axis_constants(const struct shape *shape, int dtype, struct constants *out) {
    constants_add(out, "ROWS", last_axis_rows(shape));
    constants_add(out, "COLUMNS", last_axis_columns(shape));
    constants_add(out, "ELEMENTS", last_axis_rows(shape) * last_axis_columns(shape));
    constants_add_type(out, "SRC", dtype, false);
}

bool last_axis_call_sizes(const struct problem *largest, struct recipe *recipe,
                          struct call_sizes *out, struct error *error) {
    struct problem marked = formula_mark_sizes(recipe, largest);
    const struct shape *shape = problem_shape(&marked);
    struct formula rows = formula_of(1),
                   columns = formula_of_marked(recipe, last_axis_columns(shape));
    for (int axis = 0; axis + 1 < shape->rank; axis++)
        rows = formula_multiply(rows, formula_of_marked(recipe, shape->size[axis]));
    call_sizes_add(out, "rows", "rows", rows);
    call_sizes_add(out, "columns", "columns", columns);
    call_sizes_add(out, "elements", NULL, formula_multiply(rows, columns));
    for (int i = 0; i < recipe->capacity.count; i++)
        if (recipe->capacity.sizes[i].field->kind != FIELD_SHAPE)
            return error_set(error, "only the shape can vary, not %s",
                             recipe->capacity.sizes[i].field->key);
    return true;
}
