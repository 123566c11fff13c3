/* The descriptor of top-k: its fields, the passes of its reference, and its kernels' macros. */
#include "operations/topk/topk.h"

#include <inttypes.h>

#include "base/integer.h"
#include "kernel/constants.h"

enum { LARGEST_K = 1024 };

#define AT(member) PARAMETER_AT(struct topk, member)

static const struct field fields[] = {
    {"shape", FIELD_SHAPE, AT(shape), NULL, "sizes of the source; the last axis is a row",
     .least = 1, .extent = true, .main = true},
    {"k", FIELD_INTEGER, AT(k), NULL, "how many values of each row", .least = 1, .most = LARGEST_K,
     .main = true},
    {"dtype", FIELD_CHOICE, AT(dtype), "f32", "type of the source and result",
     .choices = last_axis_dtypes, .main = true},
    {"itype", FIELD_CHOICE, AT(index_type), "i64", "type of the indices",
     .choices = index_type_choices},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct topk, struct topk_maths);

static bool complete(struct problem *problem, struct error *error) {
    const struct topk *t = topk_of(problem);
    int64_t columns = last_axis_columns(&t->shape);
    if (t->k > columns)
        return error_in_field(error, "k", "is %" PRId64 ", but a row has only %" PRId64 " values",
                              t->k, columns);
    if (columns > INT32_MAX)
        return error_in_field(error, "shape", "a row of topk must have fewer than 2^31 values");
    return shape_check_elements(&t->shape, error);
}

static void maths(const struct problem *problem, struct maths *out) {
    const struct topk *t = topk_of(problem);
    int64_t rows = last_axis_rows(&t->shape), columns = last_axis_columns(&t->shape);
    /* This many groups make the last two passes about equally long. */
    int64_t groups = GREATER(t->k, (int64_t)sqrt((double)(t->k * columns)));
    struct topk_maths m = {columns, t->k, groups, ceil_div(columns, groups)};
    int64_t rivals = topk_rivals(&m, TOPK_PASS_TERMS);
    *out = (struct maths){
        TOPK_PASS_TERMS + 1,
        {[TOPK_PASS_LEADERS] = {rows * groups, m.group_terms},
         [TOPK_PASS_GROUPS] = {rows * groups, groups},
         [TOPK_PASS_TERMS] = {rows * rivals, rivals}},
        .intermediates = {[TOPK_LEADERS] = rows * groups, [TOPK_BEST_LEADERS] = rows * t->k}};
    memcpy(out->of, &m, sizeof m);
}

DEFINE_FOLD_AND_FINISH(topk_fold, topk_finish)

static void constants(const struct problem *problem, struct constants *out) {
    const struct topk *t = topk_of(problem);
    last_axis_constants(&t->shape, t->dtype, out);
    constants_add(out, "K", t->k);
    constants_add_type(out, "INDEX", t->index_type, false);
}

const struct operation topk_operation = {
    .name = "topk",
    .summary = "the k largest values of each row, and their indices",
    .fields = fields,
    .example = "topk shape=64x128256 k=50 dtype=f32",
    .small_example = "topk shape=32x4096 k=8 dtype=f32",
    .complete = complete,
    .tensors = topk_tensors,
    .designed_inputs = topk_designed_inputs,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {"src", "dst", "indices"},
    .constants = constants,
    .call_sizes = last_axis_call_sizes,
    .loops = topk_loops,
    .selftests = topk_selftests,
};
