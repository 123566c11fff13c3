/* The descriptor of the norms: their fields, the passes of their reference, and their kernels'
 * macros. */
#include "operations/norm/norm.h"

#include "kernel/constants.h"

static const struct choice funcs[] = {
    {"rms", NORM_RMS, "rmsnorm", "divides by the root mean square"},
    {"layer", NORM_LAYER, "layernorm", "also subtracts the mean, and adds a bias"},
    {0},
};

#define AT(member) PARAMETER_AT(struct norm, member)

static const struct field fields[] = {
    {"func", FIELD_CHOICE, AT(func), "rms", "which norm", .choices = funcs, .main = true},
    {"dir", FIELD_CHOICE, AT(backward), "fwd", "direction", .choices = last_axis_directions,
     .main = true},
    {"shape", FIELD_SHAPE, AT(shape), NULL, "sizes of the source; the last axis is a row",
     .least = 1, .extent = true, .main = true},
    {"dtype", FIELD_CHOICE, AT(dtype), "f32", "type of the source and result",
     .choices = last_axis_dtypes, .main = true},
    {"wtype", FIELD_CHOICE, AT(weights_dtype), "auto", "type of the weights and the bias",
     .choices = last_axis_dtypes},
    {"eps", FIELD_REAL, AT(eps), "1e-5", "added to the variance", .most = 1},
    {"residual", FIELD_CHOICE, AT(residual), "no", "whether a residual is added",
     .choices = yes_no_choices},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct norm, struct norm_maths);

static bool complete(struct problem *problem, struct error *error) {
    struct norm *n = (void *)problem->parameters;
    if (n->weights_dtype == FIELD_AUTO)
        n->weights_dtype = n->dtype;
    return shape_check_elements(&n->shape, error);
}

struct norm_maths norm_maths_of(const struct norm *n) {
    int64_t columns = last_axis_columns(&n->shape);
    double rounding = 4 * dtype_roundoff(n->dtype) / norm_row_tolerance(columns);
    return (struct norm_maths){last_axis_rows(&n->shape),
                               columns,
                               element_round(DTYPE_F32, n->eps),
                               n->residual ? rounding : 0,
                               n->dtype,
                               n->func == NORM_LAYER,
                               n->backward,
                               n->residual};
}

static void maths(const struct problem *problem, struct maths *out) {
    struct norm_maths m = norm_maths_of(norm_of(problem));
    *out = (struct maths){m.backward ? NORM_PASS_COLUMNS + 1 : NORM_PASS_ELEMENTS + 1,
                          {[NORM_PASS_MEANS] = {m.rows, m.columns, true},
                           [NORM_PASS_VARIANCES] = {m.rows, m.columns, true},
                           [NORM_PASS_ELEMENTS] = {m.rows * m.columns, 1},
                           [NORM_PASS_COLUMNS] = {m.columns, m.rows, false}}};
    out->intermediates[norm_statistics_slot(&m)] = m.rows * NORM_STATISTICS;
    memcpy(out->of, &m, sizeof m);
}

DEFINE_FOLD_AND_FINISH(norm_fold, norm_finish)

static void constants(const struct problem *problem, struct constants *out) {
    const struct norm *n = norm_of(problem);
    last_axis_constants(&n->shape, n->dtype, out);
    constants_add_type(out, "WEIGHT", n->weights_dtype, false);
    constants_add(out, "LAYER", n->func == NORM_LAYER);
    constants_add(out, "BACKWARD", n->backward);
    constants_add(out, "RESIDUAL", n->residual);
    constants_add_float(out, "EPS", n->eps);
}

const struct operation norm_operation = {
    .name = "norm",
    .summary = "RMSNorm or LayerNorm of each row, forward or backward",
    .fields = fields,
    .example = "norm func=rms dir=fwd shape=16384x4096 dtype=bf16",
    .small_example = "norm func=rms dir=fwd shape=128x512 dtype=f32",
    .complete = complete,
    .tensors = norm_tensors,
    .designed_inputs = norm_designed_inputs,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {"src", "weights", "bias", "residual", "diff_dst", "dst", "sum", "diff_src",
                        "diff_weights", "diff_bias"},
    .constants = constants,
    .call_sizes = last_axis_call_sizes,
    .loops = norm_loops,
    .selftests = norm_selftests,
};
