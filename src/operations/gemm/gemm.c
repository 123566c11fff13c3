/* A GEMM as the libraries take it: its column-major form, types and alignment. The preloaded
 * library links this file too, so it calls nothing else. */
#include "operations/gemm/gemm.h"
#include "base/integer.h"

static const struct gemm_types types_table[TYPES_COUNT] = {
    [TYPES_F16_ACC16] = {DTYPE_F16, DTYPE_F16, DTYPE_F16, DTYPE_F16},
    [TYPES_I8] = {DTYPE_I8, DTYPE_I8, DTYPE_I32, DTYPE_I32},
    [TYPES_F16] = {DTYPE_F16, DTYPE_F16, DTYPE_F16, DTYPE_F32},
    [TYPES_I8_F32] = {DTYPE_I8, DTYPE_I8, DTYPE_F32, DTYPE_F32},
    [TYPES_F16_F32] = {DTYPE_F16, DTYPE_F16, DTYPE_F32, DTYPE_F32},
    [TYPES_F32] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_F32},
    [TYPES_F64] = {DTYPE_F64, DTYPE_F64, DTYPE_F64, DTYPE_F64},
    [TYPES_CI8] = {DTYPE_I8, DTYPE_I8, DTYPE_F32, DTYPE_F32, .is_complex = true},
    [TYPES_C32] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_F32, .is_complex = true},
    [TYPES_C64] = {DTYPE_F64, DTYPE_F64, DTYPE_F64, DTYPE_F64, .is_complex = true},
    [TYPES_BF16] = {DTYPE_BF16, DTYPE_BF16, DTYPE_BF16, DTYPE_F32},
    [TYPES_BF16_F32] = {DTYPE_BF16, DTYPE_BF16, DTYPE_F32, DTYPE_F32},
    [TYPES_TF32] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_F32, SHORTCUT_TF32},
    [TYPES_F32_VIA_F16] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_F32, SHORTCUT_F16},
    [TYPES_F32_VIA_BF16] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_F32, SHORTCUT_BF16},
    [TYPES_E4M3] = {DTYPE_E4M3, DTYPE_E4M3, DTYPE_BF16, DTYPE_F32},
    [TYPES_E4M3_F16] = {DTYPE_E4M3, DTYPE_E4M3, DTYPE_F16, DTYPE_F32},
    [TYPES_E4M3_F32] = {DTYPE_E4M3, DTYPE_E4M3, DTYPE_F32, DTYPE_F32},
    [TYPES_E5M2] = {DTYPE_E5M2, DTYPE_E4M3, DTYPE_BF16, DTYPE_F32},
    [TYPES_E4M3_E5M2] = {DTYPE_E4M3, DTYPE_E5M2, DTYPE_BF16, DTYPE_F32},
};

struct gemm gemm_column_major(const struct gemm *gemm) {
    struct gemm g = *gemm;
    if (gemm->order == ORDER_COL)
        return g;
    /* A row-major matrix is its transpose stored by columns, and (AB)' = B'A'. */
    g.order = ORDER_COL;
    g.m = gemm->n;
    g.n = gemm->m;
    g.ta = gemm->tb;
    g.tb = gemm->ta;
    g.lda = gemm->ldb;
    g.ldb = gemm->lda;
    g.stride_a = gemm->stride_b;
    g.stride_b = gemm->stride_a;
    g.scale_a = gemm->scale_b;
    g.scale_b = gemm->scale_a;
    g.mask = (gemm->mask & MASK_BATCH) | (gemm->mask & MASK_M ? MASK_N : 0) |
             (gemm->mask & MASK_N ? MASK_M : 0);
    if (g.types == TYPES_E5M2 || g.types == TYPES_E4M3_E5M2)
        g.types = g.types == TYPES_E5M2 ? TYPES_E4M3_E5M2 : TYPES_E5M2;
    return g;
}

struct gemm_types gemm_types_of(const struct gemm *gemm) {
    return types_table[gemm_column_major(gemm).types];
}

int gemm_types_find(struct gemm_types wanted) {
    if (wanted.a != DTYPE_F32) /* only f32 has a shortcut to take */
        wanted.shortcut = SHORTCUT_NONE;
    for (int id = 0; id < TYPES_COUNT; id++) {
        const struct gemm_types *types = &types_table[id];
        if (types->a == wanted.a && types->b == wanted.b && types->d == wanted.d &&
            types->accumulator == wanted.accumulator && types->shortcut == wanted.shortcut &&
            types->is_complex == wanted.is_complex)
            return id;
    }
    return -1;
}

int gemm_element_bytes(const struct gemm_types *types, int dtype) {
    return dtype_bytes(dtype) * (types->is_complex ? 2 : 1);
}

int gemm_bias_dtype(const struct gemm_types *types) {
    return dtype_is_fp8(types->a) && types->d == DTYPE_F32 ? DTYPE_BF16 : types->d;
}

double gemm_fp8_error(const struct gemm *g, bool of_small_whole_numbers) {
    /* They keep about 13 bits between promotions to f32. One block's scales may outweigh the rest,
     * and then the errors of different blocks do not even out. */
    double k = (double)g->k, error = g->scaling == SCALING_BLOCK ? 0x1p-8 : 0x1p-9;
    if (!gemm_may_skip_promotions(g) || (of_small_whole_numbers && 16 * sqrt(k) < 0x1p13))
        return error;
    /* Each product is cut to 13 bits of the running sum, and so is that sum after 32 products. */
    return error + 0x1p-13 * (4 * sqrt(k) + k / 32);
}

struct gemm_storage gemm_storage_of(const struct gemm *g, enum gemm_tensor tensor) {
    if (tensor == GEMM_A)
        return (struct gemm_storage){g->ta ? g->k : g->m, g->ta ? g->m : g->k, g->lda, g->stride_a};
    if (tensor == GEMM_B)
        return (struct gemm_storage){g->tb ? g->n : g->k, g->tb ? g->k : g->n, g->ldb, g->stride_b};
    return (struct gemm_storage){g->m, g->n, g->ldc, g->stride_c};
}

int gemm_alignment(const struct gemm *gemm, enum gemm_tensor tensor) {
    struct gemm g = gemm_column_major(gemm);
    struct gemm_types types = gemm_types_of(&g);
    struct gemm_storage stored = gemm_storage_of(&g, tensor);
    int64_t bytes = gemm_element_bytes(&types, tensor == GEMM_A   ? types.a
                                               : tensor == GEMM_B ? types.b
                                                                  : types.d);
    return (int)alignment_of((stored.ld | stored.stride) * bytes, GREATER(g.align, bytes));
}
