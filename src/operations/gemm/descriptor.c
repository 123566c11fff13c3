/* The descriptor of a GEMM: its fields, the rules between them, and the passes of its reference. */
#include "operations/gemm/gemm.h"

#include <inttypes.h>

#include "base/integer.h"
#include "problem/settings.h"

const struct choice gemm_types_choices[] = {
    {"f16-acc16", TYPES_F16_ACC16, "0", "f16, accumulated in f16"},
    {"i8", TYPES_I8, "1 int8 s8 i8-i32", "i8 into i32"},
    {"f16", TYPES_F16, "2 fp16 half float16", "f16, accumulated in f32"},
    {"i8-f32", TYPES_I8_F32, "3", "i8 into f32"},
    {"f16-f32", TYPES_F16_F32, "4", "f16 into f32"},
    {"f32", TYPES_F32, "5 fp32 float float32", "true f32"},
    {"f64", TYPES_F64, "6 fp64 double float64", "f64"},
    {"ci8", TYPES_CI8, "7", "complex i8 into complex f32"},
    {"c32", TYPES_C32, "8", "complex f32"},
    {"c64", TYPES_C64, "9", "complex f64"},
    {"bf16", TYPES_BF16, "bfloat16", "bf16, accumulated in f32"},
    {"bf16-f32", TYPES_BF16_F32, NULL, "bf16 into f32"},
    {"tf32", TYPES_TF32, NULL, "f32, multiplied as tf32"},
    {"f32-via-f16", TYPES_F32_VIA_F16, NULL, "f32, multiplied as f16"},
    {"f32-via-bf16", TYPES_F32_VIA_BF16, NULL, "f32, multiplied as bf16"},
    {"e4m3", TYPES_E4M3, "fp8", "e4m3 into bf16"},
    {"e4m3-f16", TYPES_E4M3_F16, NULL, "e4m3 into f16"},
    {"e4m3-f32", TYPES_E4M3_F32, NULL, "e4m3 into f32"},
    {"e5m2", TYPES_E5M2, "e5m2xe4m3", "e5m2 times e4m3 into bf16"},
    {"e4m3xe5m2", TYPES_E4M3_E5M2, NULL, "e4m3 times e5m2 into bf16"},
    {0},
};

static const struct choice transposes[] = {
    {"n", TRANSPOSE_N, "no 0 false", "as stored"},
    {"t", TRANSPOSE_T, "yes 1 true", "transposed"},
    {"c", TRANSPOSE_C, NULL, "transposed and conjugated"},
    {0},
};

static const struct choice orders[] = {
    {"col", ORDER_COL, NULL, "column-major, as cuBLAS"},
    {"row", ORDER_ROW, NULL, "row-major, as PyTorch"},
    {0},
};

static const struct choice math_modes[] = {
    {"default", MATH_DEFAULT, NULL, "as the library chooses"},
    {"strict", MATH_STRICT, NULL, "no partial sums in reduced precision"},
    {"pedantic", MATH_PEDANTIC, NULL, "the prescribed precision at every step"},
    {0},
};

const struct choice gemm_scalings[] = {
    {"tensor", SCALING_TENSOR, NULL, "one scale for each operand"},
    {"row", SCALING_ROW, NULL, "a scale for each output channel and each token"},
    {"block", SCALING_BLOCK, NULL,
     "a scale for each 128x128 of the weights and each 128 of a token"},
    {0},
};

static const struct choice accumulations[] = {
    {"full", ACCUMULATE_FULL, NULL, "partial sums are promoted to f32"},
    {"fast", ACCUMULATE_FAST, NULL, "whole sums may stay in the tensor cores' shorter format"},
    {0},
};

static const struct choice epilogues[] = {
    {"none", ACTIVATION_NONE, NULL, NULL},
    {"bias", EPILOGUE_BIAS, NULL, NULL},
    {"relu", ACTIVATION_RELU, NULL, NULL},
    {"gelu", ACTIVATION_GELU, NULL, NULL},
    {"prelu", ACTIVATION_PRELU, NULL, NULL},
    {"bias+relu", EPILOGUE_BIAS | ACTIVATION_RELU, "relu+bias relu_bias bias_relu", NULL},
    {"bias+gelu", EPILOGUE_BIAS | ACTIVATION_GELU, "gelu+bias gelu_bias bias_gelu", NULL},
    {"bias+prelu", EPILOGUE_BIAS | ACTIVATION_PRELU, "prelu+bias", NULL},
    {0},
};

static const struct choice masks[] = {
    {"none", 0, "0 common", "one slope"},
    {"m", MASK_M, NULL, NULL},
    {"n", MASK_N, NULL, NULL},
    {"m+n", MASK_M | MASK_N, "n+m", NULL},
    {"batch", MASK_BATCH, NULL, NULL},
    {"batch+m", MASK_BATCH | MASK_M, NULL, NULL},
    {"batch+n", MASK_BATCH | MASK_N, NULL, NULL},
    {"batch+m+n", MASK_BATCH | MASK_M | MASK_N, "all", "a slope for each element"},
    {0},
};

#define AT(member) PARAMETER_AT(struct gemm, member)

static const struct field fields[] = {
    {"m", FIELD_INTEGER, AT(m), NULL, "rows of the result", .least = 1, .extent = true,
     .main = true},
    {"n", FIELD_INTEGER, AT(n), NULL, "columns of the result", .least = 1, .extent = true,
     .counts_inputs = true, .main = true},
    {"k", FIELD_INTEGER, AT(k), NULL, "length of each sum", .least = 1, .extent = true,
     .main = true},
    {"ta", FIELD_CHOICE, AT(ta), "n", "transpose of A", .choices = transposes, .main = true},
    {"tb", FIELD_CHOICE, AT(tb), "n", "transpose of B", .choices = transposes, .main = true},
    {"types", FIELD_CHOICE, AT(types), "f32", "operand, result and accumulator types",
     .choices = gemm_types_choices, .main = true},
    {"order", FIELD_CHOICE, AT(order), "col", "how the matrices are stored", .choices = orders},
    {"lda", FIELD_INTEGER, AT(lda), "auto", "leading dimension of A", .least = 1},
    {"ldb", FIELD_INTEGER, AT(ldb), "auto", "leading dimension of B", .least = 1},
    {"ldc", FIELD_INTEGER, AT(ldc), "auto", "leading dimension of the result", .least = 1},
    {"batch", FIELD_INTEGER, AT(batch), "1", "number of products", .least = 1, .extent = true,
     .counts_inputs = true, .most = INT32_MAX},
    {"stride_a", FIELD_INTEGER, AT(stride_a), "auto", "elements from one A to the next"},
    {"stride_b", FIELD_INTEGER, AT(stride_b), "auto", "elements from one B to the next"},
    {"stride_c", FIELD_INTEGER, AT(stride_c), "auto", "elements from one result to the next"},
    {"align", FIELD_INTEGER, AT(align), "256", "alignment of the pointers in bytes", .least = 1,
     .most = 256},
    {"alpha", FIELD_REAL, AT(alpha), "1", "factor of the product", .least = -1e30, .most = 1e30},
    {"beta", FIELD_REAL, AT(beta), "0", "factor of the result's old value", .least = -1e30,
     .most = 1e30},
    {"math", FIELD_CHOICE, AT(math), "default", "liberties the library may take",
     .choices = math_modes},
    {"epilogue", FIELD_CHOICE, AT(epilogue), "none", "what follows the product",
     .choices = epilogues},
    {"mask", FIELD_CHOICE, AT(mask), "none", "axes along which PReLU's slopes differ",
     .choices = masks},
    {"scale_a", FIELD_REAL, AT(scale_a), "1", "scale of an fp8 A", .least = 1e-30, .most = 1e30},
    {"scale_b", FIELD_REAL, AT(scale_b), "1", "scale of an fp8 B", .least = 1e-30, .most = 1e30},
    {"scaling", FIELD_CHOICE, AT(scaling), "tensor", "which parts of fp8 operands share a scale",
     .choices = gemm_scalings, .is_quiet = true},
    {"accumulate", FIELD_CHOICE, AT(accumulate), "full", "how precisely fp8 products are summed",
     .choices = accumulations, .is_quiet = true},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct gemm, struct gemm_maths);

/* One stored matrix: `runs` runs of `length` adjacent elements. */
struct storage {
    const char *ld_key, *stride_key, *sizes;
    int64_t length, runs;
    int64_t *ld, *stride;
};

static bool complete_storage(const struct storage *s, int64_t batch, struct error *error) {
    if (*s->ld == FIELD_AUTO)
        *s->ld = s->length;
    if (*s->ld < s->length)
        return error_in_field(error, s->ld_key,
                              "must be at least %" PRId64
                              " for these sizes and transposes, not %" PRId64,
                              s->length, *s->ld);
    int64_t whole = saturating_mul(*s->ld, s->runs);
    if (saturating_mul(saturating_mul(s->length, s->runs), batch) > MAX_ELEMENTS) {
        const char key[] = {s->sizes[0], '\0'};
        return error_in_field(error, key, "the product %s%s overflows the limit of 2^46 elements",
                              s->sizes, batch > 1 ? " x batch" : "");
    }
    if (whole > MAX_ELEMENTS)
        return error_in_field(error, s->ld_key, "the matrix overflows the limit of 2^46 elements");
    if (batch == 1)
        *s->stride = 0;
    else if (*s->stride == FIELD_AUTO)
        *s->stride = whole;
    return true;
}

/* Results may follow one another, or lie side by side within the leading dimension. */
static bool results_overlap(const struct storage *c, int64_t batch) {
    int64_t one = *c->ld * (c->runs - 1) + c->length;
    bool interleaved =
        *c->stride >= c->length && saturating_mul(*c->stride, batch - 1) <= *c->ld - c->length;
    return batch > 1 && *c->stride < one && !interleaved;
}

static bool complete_layout(struct gemm *g, struct error *error) {
    bool by_columns = g->order == ORDER_COL;
    bool a_runs_along_m = (g->ta == TRANSPOSE_N) == by_columns;
    bool b_runs_along_k = (g->tb == TRANSPOSE_N) == by_columns;
    const struct storage matrices[] = {
        {"lda", "stride_a", "m x k", a_runs_along_m ? g->m : g->k, a_runs_along_m ? g->k : g->m,
         &g->lda, &g->stride_a},
        {"ldb", "stride_b", "n x k", b_runs_along_k ? g->k : g->n, b_runs_along_k ? g->n : g->k,
         &g->ldb, &g->stride_b},
        {"ldc", "stride_c", "m x n", by_columns ? g->m : g->n, by_columns ? g->n : g->m, &g->ldc,
         &g->stride_c},
    };
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        if (!complete_storage(&matrices[i], g->batch, error))
            return false;
    if (results_overlap(&matrices[2], g->batch))
        return error_in_field(error, matrices[2].stride_key,
                              "%" PRId64 " makes the batch's results overlap", g->stride_c);
    if (g->align & (g->align - 1))
        return error_in_field(error, "align", "must be a power of two, not %" PRId64, g->align);
    return true;
}

static bool complete(struct problem *problem, struct error *error) {
    struct gemm *g = gemm_to_edit(problem);
    struct gemm_types types = gemm_types_of(g);
    if (!types.is_complex) {
        g->ta = g->ta == TRANSPOSE_C ? TRANSPOSE_T : g->ta;
        g->tb = g->tb == TRANSPOSE_C ? TRANSPOSE_T : g->tb;
    }
    /* Fields that do not apply take one value, so that they may stand in a sweep. */
    if ((g->epilogue & ~EPILOGUE_BIAS) != ACTIVATION_PRELU)
        g->mask = 0;
    if (!dtype_is_fp8(types.a)) {
        g->scaling = SCALING_TENSOR;
        g->accumulate = ACCUMULATE_FULL;
    }
    if (!dtype_is_fp8(types.a) || g->scaling != SCALING_TENSOR)
        g->scale_a = g->scale_b = 1;
    if (types.accumulator == DTYPE_I32 && element_round(DTYPE_I32, g->alpha) != g->alpha)
        return error_in_field(error, "alpha", "must be a whole number for types=i8");
    if (types.accumulator == DTYPE_I32 && element_round(DTYPE_I32, g->beta) != g->beta)
        return error_in_field(error, "beta", "must be a whole number for types=i8");
    return complete_layout(g, error);
}

static double flops(const struct problem *problem) {
    const struct gemm *g = gemm_of(problem);
    return (gemm_types_of(g).is_complex ? 8.0 : 2.0) * (double)g->m * (double)g->n * (double)g->k *
           (double)g->batch;
}

/* How many tiles the result has, if there are enough of them to be worth the tiled kernel. */
static int64_t worthwhile_tiles(const struct gemm_maths *g) {
    int64_t tiles = ceil_div(g->m, REFERENCE_TILE) * ceil_div(g->n, REFERENCE_TILE) * g->batch;
    return g->m >= 8 && g->n >= 8 * GREATER(g->groups, 1) && tiles >= 32 ? tiles : 0;
}

void gemm_fill_maths(const struct gemm_maths *g, struct maths *out) {
    *out = (struct maths){1, {{g->m * g->n * g->batch, g->k, true}}, .tiles = worthwhile_tiles(g)};
    memcpy(out->of, g, sizeof *g);
}

static void maths(const struct problem *problem, struct maths *out) {
    struct gemm_maths g = gemm_maths_of(gemm_of(problem));
    gemm_fill_maths(&g, out);
}

DEFINE_FOLD_AND_FINISH(gemm_fold, gemm_finish)

/* A recipe serves pedantic calls only if it was made for a pedantic problem, so this also keeps
 * emulation from them in applications. */
static const char *trait_objection(const struct problem *problem, int trait) {
    return trait == TRAIT_EMULATED && gemm_of(problem)->math == MATH_PEDANTIC
               ? "it emulates f32, which math=pedantic forbids"
               : NULL;
}

const struct operation gemm_operation = {
    .name = "gemm",
    .summary = "matrix multiplication",
    .fields = fields,
    .example = "gemm m=4096 n=16 k=4096 ta=t types=bf16",
    .small_example = "gemm m=128 n=128 k=128 types=f32",
    .complete = complete,
    .tensors = gemm_tensors,
    .designed_inputs = gemm_designed_inputs,
    .flops = flops,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {[GEMM_A] = "a",
                        [GEMM_B] = "b",
                        [GEMM_D] = "d",
                        [GEMM_BIAS] = "bias",
                        [GEMM_SLOPES] = "weights",
                        [GEMM_A_SCALES] = "a_scales",
                        [GEMM_B_SCALES] = "b_scales"},
    .optional_operands = 1U << GEMM_A_SCALES | 1U << GEMM_B_SCALES,
    .constants = gemm_constants,
    .call_sizes = gemm_call_sizes,
    .trait_objection = trait_objection,
    .loops = gemm_loops,
    .selftests = gemm_selftests,
    .recipe_makers = gemm_recipe_makers,
    .variants = gemm_variants,
    .peak = gemm_peak,
    .flops_per_clock = gemm_flops_per_clock,
    .hints = gemm_hints,
};
