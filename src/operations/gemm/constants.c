/* The macros and the sizes through which a kernel file sees a GEMM; see kernrank-kernel(7). */
#include "kernel/constants.h"
#include "kernel/call_sizes.h"
#include "operations/gemm/sizes.h"

static void add_steps(struct constants *out, const char *tensor, struct steps steps) {
    constants_add_joined(out, tensor, "_ROW_STEP", steps.row);
    constants_add_joined(out, tensor, "_COLUMN_STEP", steps.column);
    constants_add_joined(out, tensor, "_BATCH_STEP", steps.batch);
}

void gemm_operand_constants(const struct gemm *gemm, const struct gemm_maths *m,
                            struct constants *out) {
    struct gemm_types types = gemm_types_of(gemm);
    constants_add(out, "M", m->m);
    constants_add(out, "N", m->n);
    constants_add(out, "K", m->k);
    add_steps(out, "A", m->a);
    add_steps(out, "B", m->b);
    add_steps(out, "D", m->d);
    constants_add_type(out, "A", types.a, types.is_complex);
    constants_add_type(out, "B", types.b, types.is_complex);
    constants_add_type(out, "D", types.d, types.is_complex);
    constants_add_type(out, "ACC", types.accumulator, types.is_complex);
    constants_add(out, "A_ALIGN", gemm_alignment(gemm, GEMM_A));
    constants_add(out, "B_ALIGN", gemm_alignment(gemm, GEMM_B));
    constants_add(out, "D_ALIGN", gemm_alignment(gemm, GEMM_D));
    constants_add_codes(out, "SCALING_", "TENSOR ROW BLOCK");
    constants_add(out, "SCALING", m->scaling);
    constants_add(out, "A_SCALE_ROW_STEP", m->a_scales.row);
    constants_add(out, "A_SCALE_K_STEP", m->a_scales.column);
    constants_add(out, "A_SCALE_BATCH_STEP", m->a_scales.batch);
    constants_add(out, "B_SCALE_COLUMN_STEP", m->b_scales.column);
    constants_add(out, "B_SCALE_K_STEP", m->b_scales.row);
    constants_add(out, "B_SCALE_BATCH_STEP", m->b_scales.batch);
}

void gemm_constants(const struct problem *problem, struct constants *out) {
    const struct gemm *gemm = gemm_of(problem);
    struct gemm g = gemm_column_major(gemm);
    struct gemm_maths m = gemm_maths_of(gemm);
    struct gemm_types types = gemm_types_of(gemm);
    gemm_operand_constants(gemm, &m, out);
    constants_add_codes(out, "ACTIVATION_", "NONE RELU GELU PRELU");
    constants_add_codes(out, "SHORTCUT_", "NONE TF32 F16 BF16");
    constants_add_codes(out, "MATH_", "DEFAULT STRICT PEDANTIC");
    constants_add(out, "BATCH", m.batch);
    constants_add(out, "TA", g.ta);
    constants_add(out, "TB", g.tb);
    constants_add(out, "LDA", g.lda);
    constants_add(out, "LDB", g.ldb);
    constants_add(out, "LDC", g.ldc);
    add_steps(out, "SLOPE", m.slopes);
    constants_add_type(out, "BIAS", gemm_bias_dtype(&types), false);
    constants_add(out, "COMPLEX", m.is_complex);
    constants_add(out, "SHORTCUT", types.shortcut);
    constants_add(out, "MATH", g.math);
    constants_add(out, "FAST_ACCUMULATE", g.accumulate == ACCUMULATE_FAST);
    constants_add(out, "BIAS", m.bias);
    constants_add(out, "ACTIVATION", m.activation);
    constants_add(out, "HAS_BETA", m.beta != 0);
    out->alpha = m.alpha;
    out->beta = m.beta;
}

void gemm_operand_sizes(const struct gemm *g, const struct gemm_sizes *s,
                        const struct scale_steps *scales, struct call_sizes *out) {
    struct formula one = formula_of(1);
    call_sizes_add(out, "a_row_step", "steps", g->ta ? s->lda : one);
    call_sizes_add(out, "a_column_step", "steps", g->ta ? one : s->lda);
    call_sizes_add(out, "a_batch_step", "steps", s->stride_a);
    call_sizes_add(out, "b_row_step", "steps", g->tb ? s->ldb : one);
    call_sizes_add(out, "b_column_step", "steps", g->tb ? one : s->ldb);
    call_sizes_add(out, "b_batch_step", "steps", s->stride_b);
    call_sizes_add(out, "d_row_step", "steps", one);
    call_sizes_add(out, "d_column_step", "steps", s->ldc);
    call_sizes_add(out, "d_batch_step", "steps", s->stride_c);
    call_sizes_add(out, "a_scale_row_step", "steps", scales->a_row);
    call_sizes_add(out, "a_scale_k_step", "steps", scales->a_k);
    call_sizes_add(out, "a_scale_batch_step", "steps", scales->a_batch);
    call_sizes_add(out, "b_scale_column_step", "steps", scales->b_column);
    call_sizes_add(out, "b_scale_k_step", "steps", scales->b_k);
    call_sizes_add(out, "b_scale_batch_step", "steps", scales->b_batch);
    call_sizes_add(out, "a_align", NULL, gemm_sizes_alignment(g, s, GEMM_A));
    call_sizes_add(out, "b_align", NULL, gemm_sizes_alignment(g, s, GEMM_B));
    call_sizes_add(out, "d_align", NULL, gemm_sizes_alignment(g, s, GEMM_D));
}

bool gemm_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                     struct error *error) {
    struct gemm g = gemm_column_major(gemm_of(largest));
    struct gemm_sizes s;
    if (!gemm_sizes_of_call(largest, recipe, &s, error))
        return false;
    struct formula none = formula_of(0), one = formula_of(1);
    struct formula slope_rows = g.mask & MASK_M ? s.m : one,
                   slope_columns = g.mask & MASK_N ? s.n : one;
    call_sizes_add(out, "m", "m", s.m);
    call_sizes_add(out, "n", "n", s.n);
    call_sizes_add(out, "k", "k", s.k);
    call_sizes_add(out, "batch", "batch", s.batch);
    struct scale_steps scales = gemm_scale_steps(g.scaling, &s);
    gemm_operand_sizes(&g, &s, &scales, out);
    call_sizes_add(out, "slope_column_step", "steps", g.mask & MASK_N ? slope_rows : none);
    call_sizes_add(out, "slope_batch_step", "steps",
                   g.mask & MASK_BATCH ? formula_multiply(slope_rows, slope_columns) : none);
    return true;
}
