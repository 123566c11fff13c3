/* The sizes of a column-major GEMM, as a recipe may take them at run time. */
#ifndef KERNRANK_OPERATIONS_GEMM_SIZES_H
#define KERNRANK_OPERATIONS_GEMM_SIZES_H

#include "kernel/formula.h"
#include "operations/gemm/gemm.h"

struct gemm_sizes {
    struct formula m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c;
};

/* All are constants. */
struct gemm_sizes gemm_sizes_of(const struct gemm *g);
/* Those of the problem's column-major form, of which the capacity's are the recipe's symbols. */
bool gemm_sizes_within(const struct problem *problem, const struct capacity *capacity,
                       struct recipe *recipe, struct gemm_sizes *sizes, struct error *error);
/* Gives them to what a recipe asks of cuBLASLt. */
void gemm_sizes_ask(const struct gemm_sizes *sizes, struct runtime_matmul *matmul);

#endif
