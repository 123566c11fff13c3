/* Describes a product to cuBLASLt. */
#ifndef RUNTIME_MATMUL_H
#define RUNTIME_MATMUL_H

#include <cublasLt.h>
#include <string.h>

#include "runtime/recipe.h"

/* A program may hold several copies of the library, so it is called through pointers. */
struct runtime_cublaslt {
    __typeof__(cublasLtMatmul) *multiply;
    __typeof__(cublasLtMatmulDescCreate) *create_operation;
    __typeof__(cublasLtMatmulDescSetAttribute) *set_operation;
    __typeof__(cublasLtMatmulDescDestroy) *destroy_operation;
    __typeof__(cublasLtMatrixLayoutCreate) *create_layout;
    __typeof__(cublasLtMatrixLayoutSetAttribute) *set_layout;
    __typeof__(cublasLtMatrixLayoutDestroy) *destroy_layout;
};

/* Initialises one from the functions' own names, with `holder` written before each. */
/* clang-format off */
#define RUNTIME_CUBLASLT_IN(holder) \
    {holder cublasLtMatmul, holder cublasLtMatmulDescCreate, \
     holder cublasLtMatmulDescSetAttribute, holder cublasLtMatmulDescDestroy, \
     holder cublasLtMatrixLayoutCreate, holder cublasLtMatrixLayoutSetAttribute, \
     holder cublasLtMatrixLayoutDestroy}
/* clang-format on */

RUNTIME_FUNCTION const struct runtime_cublaslt *runtime_linked_cublaslt(void) {
    static const struct runtime_cublaslt linked = RUNTIME_CUBLASLT_IN(&);
    return &linked;
}

/* alpha or beta, in the type that the library reads. */
union runtime_scalar {
    cuDoubleComplex c64; /* for its alignment, which the library relies on */
    double f64[2];
    float f32[2];
    int32_t i32;
    uint16_t f16;
};

struct runtime_descriptors {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, d;
    union runtime_scalar alpha, beta;
};

RUNTIME_FUNCTION uint16_t runtime_half_of(double value) {
    double steps = (value < 0 ? -value : value) * 16777216; /* of the smallest half */
    unsigned bits = 0;
    for (; steps >= 2048 && bits < 0x7c00; bits += 1024)
        steps /= 2;
    unsigned whole = steps < 2048 ? (unsigned)steps : 2048;
    bits += whole + (steps - whole > 0.5 || (steps - whole >= 0.5 && whole % 2));
    return (uint16_t)((value < 0 ? 0x8000U : 0) | (bits < 0x7c00 ? bits : 0x7c00));
}

RUNTIME_FUNCTION void runtime_set_scalar(union runtime_scalar *scalar, unsigned type,
                                         double value) {
    memset(scalar, 0, sizeof *scalar);
    if (type == CUDA_R_16F)
        scalar->f16 = runtime_half_of(value);
    else if (type == CUDA_R_32I)
        scalar->i32 = (int32_t)value;
    else if (type == CUDA_R_32F || type == CUDA_C_32F)
        scalar->f32[0] = (float)value;
    else
        scalar->f64[0] = value;
}

/* `rows` and `columns` count after the transpose. These helpers say whether they succeeded. */
RUNTIME_FUNCTION int runtime_make_layout(const struct runtime_cublaslt *lt,
                                         cublasLtMatrixLayout_t *layout, unsigned type,
                                         unsigned transpose, int64_t rows, int64_t columns,
                                         int64_t ld, int32_t batch, int64_t stride) {
    return !lt->create_layout(layout, (cudaDataType_t)type, (uint64_t)(transpose ? columns : rows),
                              (uint64_t)(transpose ? rows : columns), ld) &&
           !lt->set_layout(*layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch) &&
           !lt->set_layout(*layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                           sizeof stride);
}

RUNTIME_FUNCTION int runtime_set_code(const struct runtime_cublaslt *lt, cublasLtMatmulDesc_t of,
                                      cublasLtMatmulDescAttributes_t attribute, uint32_t code) {
    return !lt->set_operation(of, attribute, &code, sizeof code);
}

RUNTIME_FUNCTION int runtime_set_pointer(const struct runtime_cublaslt *lt, cublasLtMatmulDesc_t of,
                                         cublasLtMatmulDescAttributes_t attribute, const void *to) {
    return !to || !lt->set_operation(of, attribute, (const void *)&to, sizeof to);
}

/* Defaults are left alone, since an older library has no scale modes. */
RUNTIME_FUNCTION int runtime_describe_fp8(const struct runtime_cublaslt *lt,
                                          const struct runtime_matmul *g,
                                          const void *const scales[2], cublasLtMatmulDesc_t of) {
    const int a_mode = 31, b_mode = 32; /* CUBLASLT_MATMUL_DESC_A_SCALE_MODE, and that of B */
    const int8_t yes = 1;
    return runtime_set_pointer(lt, of, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scales[0]) &&
           runtime_set_pointer(lt, of, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scales[1]) &&
           (!g->accumulates_fast ||
            !lt->set_operation(of, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &yes, sizeof yes)) &&
           (!g->a_scale_mode ||
            (runtime_set_code(lt, of, (cublasLtMatmulDescAttributes_t)a_mode, g->a_scale_mode) &&
             runtime_set_code(lt, of, (cublasLtMatmulDescAttributes_t)b_mode, g->b_scale_mode)));
}

/* `scales` are those of fp8 operands, on the device; other types ignore them. Call runtime_forget
 * whether or not it succeeds. */
RUNTIME_FUNCTION int runtime_describe(const struct runtime_cublaslt *lt,
                                      const struct runtime_matmul *g, const void *bias,
                                      const void *const scales[2],
                                      struct runtime_descriptors *out) {
    int is_fp8 = g->a_type == CUDA_R_8F_E4M3 || g->a_type == CUDA_R_8F_E5M2;
    int32_t batch = (int32_t)g->batch;
    memset(out, 0, sizeof *out);
    runtime_set_scalar(&out->alpha, g->scale_type, g->alpha);
    runtime_set_scalar(&out->beta, g->scale_type, g->beta);
    if (lt->create_operation(&out->operation, (cublasComputeType_t)g->compute_type,
                             (cudaDataType_t)g->scale_type))
        return 0;
    cublasLtMatmulDesc_t of = out->operation;
    return runtime_set_code(lt, of, CUBLASLT_MATMUL_DESC_TRANSA, g->ta) &&
           runtime_set_code(lt, of, CUBLASLT_MATMUL_DESC_TRANSB, g->tb) &&
           runtime_set_code(lt, of, CUBLASLT_MATMUL_DESC_EPILOGUE, g->epilogue) &&
           runtime_set_pointer(lt, of, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                               g->epilogue & CUBLASLT_EPILOGUE_BIAS ? bias : NULL) &&
           (!is_fp8 || runtime_describe_fp8(lt, g, scales, of)) &&
           runtime_make_layout(lt, &out->a, g->a_type, g->ta, g->m, g->k, g->lda, batch,
                               g->stride_a) &&
           runtime_make_layout(lt, &out->b, g->b_type, g->tb, g->k, g->n, g->ldb, batch,
                               g->stride_b) &&
           runtime_make_layout(lt, &out->d, g->d_type, 0, g->m, g->n, g->ldc, batch, g->stride_c);
}

RUNTIME_FUNCTION void runtime_forget(const struct runtime_cublaslt *lt,
                                     const struct runtime_descriptors *descriptors) {
    const cublasLtMatrixLayout_t layouts[] = {descriptors->a, descriptors->b, descriptors->d};
    for (int i = 0; i < 3; i++)
        if (layouts[i])
            lt->destroy_layout(layouts[i]);
    if (descriptors->operation)
        lt->destroy_operation(descriptors->operation);
}

#endif
