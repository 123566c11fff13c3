/* A GEMM in the terms of cuBLAS and cuBLASLt. Their codes are part of their binary interface, and
 * stand here as numbers so that exporting needs no CUDA. The preloaded library links this too. */
#ifndef KERNRANK_OPERATIONS_GEMM_LIBRARY_TYPES_H
#define KERNRANK_OPERATIONS_GEMM_LIBRARY_TYPES_H

#include "operations/gemm/gemm.h"
#include "runtime/recipe.h"

/* cuBLASLt does not say where the scales of a batch's later products lie. */
static inline bool library_takes_scales_of(const struct gemm *g) {
    return g->scaling == SCALING_TENSOR || g->batch == 1;
}
/* Of a column-major GEMM, without an algorithm. */
struct runtime_matmul library_matmul_of(const struct gemm *g);
/* What a call must share with a recipe. The macro initialises one from any structure that has a
 * GEMM's members, and an exported header holds its text. */
/* clang-format off */
#define LIBRARY_PROBLEM(g, ta, tb, math) \
    {{g->m, g->n, g->k, g->batch, g->lda, g->ldb, g->ldc, g->stride_a, g->stride_b, g->stride_c, \
      ta, tb, g->types, g->epilogue, g->mask, math, g->beta != 0, g->scaling, g->accumulate}, \
     {g->alpha, g->beta, g->scale_a, g->scale_b}}
/* clang-format on */
struct runtime_problem library_problem_of(const struct gemm *g);
/* Whether the result's type is narrower than the sum's, so that a library may round partial sums.
 */
bool library_result_is_narrow(struct gemm_types types);
/* A cudaDataType_t. */
unsigned library_type(int dtype, bool is_complex);
/* The other way. The second sets `accumulator` and `shortcut`. Both fail if no problem has it. */
bool library_type_read(unsigned code, int *dtype, bool *is_complex);
bool library_compute_read(unsigned code, struct gemm_types *types, bool *pedantic);
/* The enum scaling that these scale modes of A and B stand for, or -1. */
int library_scaling_read(unsigned a_mode, unsigned b_mode);
/* The cublasLtEpilogue_t of the part of the epilogue that cuBLASLt has: all but a PReLU. */
unsigned library_epilogue(int epilogue);

#endif
