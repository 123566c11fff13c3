/* The descriptor of softmax: its fields, the passes of its reference, and its kernels' macros. */
#include "operations/softmax/softmax.h"

#include "kernel/constants.h"

#define AT(member) PARAMETER_AT(struct softmax, member)

static const struct field fields[] = {
    {"shape", FIELD_SHAPE, AT(shape), NULL, "sizes of the source; the last axis is a row",
     .least = 1, .extent = true, .main = true},
    {"dtype", FIELD_CHOICE, AT(dtype), "f32", "type of the source and result",
     .choices = last_axis_dtypes, .main = true},
    {"log", FIELD_CHOICE, AT(log), "no", "whether it is log-softmax", .choices = yes_no_choices,
     .main = true},
    {"dir", FIELD_CHOICE, AT(backward), "fwd", "direction", .choices = last_axis_directions,
     .main = true},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct softmax, struct softmax_maths);

static bool complete(struct problem *problem, struct error *error) {
    return shape_check_elements(&softmax_of(problem)->shape, error);
}

static void maths(const struct problem *problem, struct maths *out) {
    const struct softmax *s = softmax_of(problem);
    int64_t rows = last_axis_rows(&s->shape);
    struct softmax_maths m = {last_axis_columns(&s->shape), s->log, s->backward};
    struct pass of_rows = {rows, m.columns, true}, of_elements = {rows * m.columns, 1};
    *out = m.backward ? (struct maths){2, {of_rows, of_elements}}
                      : (struct maths){3, {of_rows, of_rows, of_elements}};
    out->intermediates[SOFTMAX_SUMS] = rows;
    out->intermediates[m.backward ? SOFTMAX_SUM_SCALES : SOFTMAX_LARGEST] = rows;
    memcpy(out->of, &m, sizeof m);
}

DEFINE_FOLD_AND_FINISH(softmax_fold, softmax_finish)

static void constants(const struct problem *problem, struct constants *out) {
    const struct softmax *s = softmax_of(problem);
    last_axis_constants(&s->shape, s->dtype, out);
    constants_add(out, "LOG", s->log);
    constants_add(out, "BACKWARD", s->backward);
}

const struct operation softmax_operation = {
    .name = "softmax",
    .summary = "softmax or log-softmax of each row, forward or backward",
    .fields = fields,
    .example = "softmax shape=16384x2048 dtype=bf16",
    .small_example = "softmax shape=128x512 dtype=f32",
    .complete = complete,
    .tensors = softmax_tensors,
    .designed_inputs = softmax_designed_inputs,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {"src", "dst", "diff_dst", "diff_src"},
    .constants = constants,
    .call_sizes = last_axis_call_sizes,
    .loops = softmax_loops,
    .selftests = softmax_selftests,
};
