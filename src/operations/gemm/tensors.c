/* The operands of a GEMM: their layouts, their test data, and how close an answer must be. */
#include "operations/gemm/gemm.h"

#include "base/integer.h"
#include "operations/gemm/sizes.h"

static struct steps operand_steps(int transpose, int64_t ld, int64_t stride) {
    return transpose == TRANSPOSE_N ? (struct steps){1, ld, stride} : (struct steps){ld, 1, stride};
}

struct gemm_maths gemm_maths_of(const struct gemm *gemm) {
    struct gemm g = gemm_column_major(gemm);
    struct gemm_types types = gemm_types_of(&g);
    int64_t slope_rows = g.mask & MASK_M ? g.m : 1, slope_columns = g.mask & MASK_N ? g.n : 1;
    struct gemm_sizes sizes = gemm_sizes_of(&g);
    struct scale_steps scales = gemm_scale_steps(g.scaling, &sizes);
    return (struct gemm_maths){
        .m = g.m,
        .n = g.n,
        .k = g.k,
        .batch = g.batch,
        .a = operand_steps(g.ta, g.lda, g.stride_a),
        .b = operand_steps(g.tb, g.ldb, g.stride_b),
        .d = {1, g.ldc, g.stride_c},
        .slopes = {g.mask & MASK_M ? 1 : 0, g.mask & MASK_N ? slope_rows : 0,
                   g.mask & MASK_BATCH ? slope_rows * slope_columns : 0},
        .a_scales = {scales.a_row.value, scales.a_k.value, scales.a_batch.value},
        .b_scales = {scales.b_k.value, scales.b_column.value, scales.b_batch.value},
        /* Libraries take the factors in the accumulator's type. */
        .alpha = element_round(types.accumulator, g.alpha) * (double)(float)g.scale_a *
                 (double)(float)g.scale_b,
        .beta = element_round(types.accumulator, g.beta),
        .activation = g.epilogue & ~EPILOGUE_BIAS,
        .scaling = g.scaling,
        .is_complex = types.is_complex,
        .conjugate_a = g.ta == TRANSPOSE_C,
        .conjugate_b = g.tb == TRANSPOSE_C,
        .bias = g.epilogue & EPILOGUE_BIAS,
    };
}

/* The `scaled` tolerance: see docs/method.md. */
static double error_per_scale(const struct gemm *g, const struct gemm_types *types,
                              enum data_kind data) {
    double k = (double)g->k, roundoff = dtype_roundoff(types->accumulator);
    double error = roundoff * (types->accumulator == DTYPE_F16 ? 4 + 2 * sqrt(k) : 8 + 6 * sqrt(k));
    /* Tensor cores truncate as they add, and that bias grows with k itself. */
    if (types->accumulator == DTYPE_F32 && (dtype_bytes(types->a) < 4 || types->shortcut))
        error += roundoff * k / 4;
    if (types->shortcut)
        error += 3 * power_of_two(types->shortcut == SHORTCUT_BF16 ? -7 : -10);
    if (data_is_whole(data) && types->accumulator != DTYPE_F16)
        error = fmin(error, tolerance_of_whole_sum(types->accumulator, 16 * sqrt(k)));
    if (dtype_is_fp8(types->a))
        error += gemm_fp8_error(g, data_is_whole(data));
    /* The hardware's tanh is good to about 11 bits. */
    if ((g->epilogue & ~EPILOGUE_BIAS) == ACTIVATION_GELU && types->d != DTYPE_F64)
        error += power_of_two(-11);
    /* An epilogue or beta may be applied to a product that was already rounded for storing. */
    if (g->epilogue || g->beta != 0)
        error += 2 * dtype_roundoff(types->d);
    return error;
}

static struct tolerance tolerance(const struct gemm *g, const struct gemm_types *types,
                                  enum data_kind data) {
    struct tolerance t = tolerance_of_rounding(types->d);
    t.scaled = t.scaled_if_reduced = error_per_scale(g, types, data);
    if (g->math == MATH_DEFAULT && dtype_bytes(types->d) == 2)
        t.scaled_if_reduced += 16 * dtype_roundoff(types->d);
    int activation = g->epilogue & ~EPILOGUE_BIAS;
    if (activation == ACTIVATION_RELU || activation == ACTIVATION_GELU)
        t.zero_share = 0.95; /* half is what they do */
    return t;
}

static struct fill fill_for(int dtype, enum data_kind data, int64_t k) {
    if (data_is_whole(data))
        return fill_whole(data, 0);
    /* Full-range i8 sums could pass 2^31 once k is in the hundreds of millions. */
    return (struct fill){FILL_UNIFORM, .amplitude = !dtype_is_integer(dtype) ? 1
                                                    : k < 1 << 24            ? 127
                                                                             : 7};
}

unsigned gemm_designed_inputs(const struct problem *problem) {
    const struct gemm *g = gemm_of(problem);
    struct gemm_types types = gemm_types_of(g);
    double alpha = fabs(gemm_maths_of(g).alpha);
    unsigned inputs = DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(EXACT) | DATA_BIT(CANCELLING);
    if (dtype_is_integer(types.a))
        return inputs | DATA_BIT(NEGATIVE);
    if (alpha != 0) /* else a library does not read the operands */
        inputs |= DATA_BIT(NAN);
    /* Complex infinities have no agreed product, and e4m3 has no infinity. */
    if (alpha != 0 && !types.is_complex && types.b != DTYPE_E4M3)
        inputs |= DATA_BIT(INFINITIES);
    /* With these, partial sums could leave the range of a type that the result fits. */
    if (types.accumulator != DTYPE_F16 && alpha < 1e3)
        inputs |= DATA_BIT(NEGATIVE) | DATA_BIT(WIDE);
    /* A long sum of one sign outgrows its terms, and a short format then drops them. */
    return gemm_may_skip_promotions(g) ? inputs & ~DATA_BIT(NEGATIVE) : inputs;
}

/* Turns the plain data of A or B into the designed input. */
static void fill_operand(const struct gemm *g, const struct gemm_types *types, enum data_kind data,
                         int slot, struct tensor *operand) {
    struct fill *fill = &operand->fill;
    bool is_a = slot == GEMM_A;
    double k = (double)g->k;
    if (data == DATA_CANCELLING)
        fill->mirror = is_a ? -1 : 1;
    /* Every product is negative. Integer sums grow beyond the digits of a float, if they fit. */
    if (data == DATA_NEGATIVE && types->accumulator == DTYPE_I32 && k * fabs(g->alpha) < 0x1p17) {
        fill->sign = is_a ? -1 : 1;
    } else if (data == DATA_NEGATIVE) {
        bool shrinks = is_a && types->d == DTYPE_F16 && !dtype_is_fp8(types->a) && k > 4096;
        *fill = (struct fill){FILL_POWERS, is_a ? -1 : 1,
                              .amplitude = shrinks ? ldexp(1, ilogb(4096 / k)) : 1};
    }
    if (data == DATA_WIDE)
        *fill = fill_wide(
            dtype_narrower(types->shortcut == SHORTCUT_F16 ? DTYPE_F16 : types->d, operand->dtype));
    if (data == DATA_INFINITIES) /* no factor may round to 0 */
        fill->least = 0.125;
    /* The other operand stays plain, so that each result has one extreme term. */
    bool planted = data == DATA_CHANGED || is_a != (data == DATA_INFINITIES || data == DATA_TAIL);
    int k_axis = (g->batch > 1) + (is_a == (g->order == ORDER_COL));
    double extreme = fill->amplitude * fmin(1 + sqrt(k), 64);
    input_plant(operand, 1U << k_axis, planted ? data : DATA_RANDOM,
                fmin(extreme, dtype_largest(operand->dtype)));
}

struct gemm_matrix {
    int64_t rows, columns, batch;
    struct steps steps;
};

/* Axes as the user thinks of them: [batch,] rows, columns of op(X), in the problem's own order. */
static struct layout logical_layout(const struct gemm *gemm, struct gemm_matrix x,
                                    bool is_complex) {
    struct layout layout = {0};
    int64_t parts = is_complex ? 2 : 1;
    if (gemm->batch > 1)
        layout_append(&layout, x.batch, x.steps.batch * parts);
    if (gemm->order == ORDER_COL)
        layout_append(&layout, x.rows, x.steps.row * parts);
    layout_append(&layout, x.columns, x.steps.column * parts);
    if (gemm->order == ORDER_ROW)
        layout_append(&layout, x.rows, x.steps.row * parts);
    if (is_complex)
        layout_append(&layout, 2, 1);
    return layout;
}

/* Neighbouring scales differ up to 64 times, so that taking a wrong one shows. */
static struct tensor scales_tensor(const struct gemm *gemm, const struct gemm_maths *g, bool is_a,
                                   enum data_kind data) {
    enum { BINADES = 6 };
    struct tensor scales = {is_a == (gemm->order == ORDER_COL) ? "a_scales" : "b_scales",
                            TENSOR_INPUT, DTYPE_F32, .alignment = SCALES_ALIGNMENT,
                            .fill = {data_is_whole(data) ? FILL_POWERS : FILL_WIDE, .sign = 1,
                                     .binades = BINADES, .amplitude = 1}};
    int64_t k_blocks = ceil_div(g->k, SCALE_BLOCK);
    struct gemm_matrix a = {ceil_div(g->m, SCALE_BLOCK), k_blocks, g->batch, g->a_scales},
                       b = {k_blocks, g->n, g->batch, g->b_scales};
    if (g->scaling == SCALING_BLOCK) {
        scales.layout = logical_layout(gemm, is_a ? a : b, false);
        return scales;
    }
    if (g->batch > 1)
        layout_append(&scales.layout, g->batch, (is_a ? a : b).steps.batch);
    layout_append(&scales.layout, is_a ? g->m : g->n, 1);
    return scales;
}

void gemm_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors) {
    const struct gemm *gemm = gemm_of(problem);
    struct gemm_maths g = gemm_maths_of(gemm);
    struct gemm_types types = gemm_types_of(gemm);
    bool swapped = gemm->order == ORDER_ROW;
    const struct {
        const char *name;
        enum tensor_role role;
        int dtype;
        struct gemm_matrix matrix;
    } matrices[] = {
        [GEMM_A] = {swapped ? "b" : "a", TENSOR_INPUT, types.a, {g.m, g.k, g.batch, g.a}},
        [GEMM_B] = {swapped ? "a" : "b", TENSOR_INPUT, types.b, {g.k, g.n, g.batch, g.b}},
        [GEMM_C] = {"c",
                    g.beta != 0 ? TENSOR_PRIOR : TENSOR_ABSENT,
                    types.d,
                    {g.m, g.n, g.batch, g.d}},
        [GEMM_D] = {"d", TENSOR_OUTPUT, types.d, {g.m, g.n, g.batch, g.d}},
    };
    for (size_t i = 0; i < COUNT_OF(matrices); i++) {
        int dtype = matrices[i].dtype;
        tensors[i] = (struct tensor){
            .name = matrices[i].name,
            .role = matrices[i].role,
            .dtype = dtype,
            .is_complex = g.is_complex,
            .alignment = (int)(GREATER(gemm->align, gemm_element_bytes(&types, dtype)) % 256),
            .layout = logical_layout(gemm, matrices[i].matrix, g.is_complex),
            .fill = fill_for(dtype, data, g.k),
        };
    }
    tensors[GEMM_D].tolerance = tolerance(gemm, &types, data);
    fill_operand(gemm, &types, data, GEMM_A, &tensors[GEMM_A]);
    fill_operand(gemm, &types, data, GEMM_B, &tensors[GEMM_B]);
    if (g.scaling != SCALING_TENSOR) {
        tensors[GEMM_A_SCALES] = scales_tensor(gemm, &g, true, data);
        tensors[GEMM_B_SCALES] = scales_tensor(gemm, &g, false, data);
    }
    if (g.bias) {
        int dtype = gemm_bias_dtype(&types);
        tensors[GEMM_BIAS] =
            (struct tensor){"bias", TENSOR_INPUT, dtype, .fill = fill_for(dtype, data, g.k)};
        layout_append(&tensors[GEMM_BIAS].layout, g.m, 1);
    }
    if (g.activation == ACTIVATION_PRELU) {
        struct gemm_matrix slopes = {g.slopes.row ? g.m : 1, g.slopes.column ? g.n : 1,
                                     g.slopes.batch ? g.batch : 1, g.slopes};
        tensors[GEMM_SLOPES] = (struct tensor){
            "weights", TENSOR_INPUT, DTYPE_F32, .layout = logical_layout(gemm, slopes, false),
            .fill = {data_is_whole(data) ? FILL_POWERS : FILL_UNIFORM, .amplitude = 1}};
    }
}
