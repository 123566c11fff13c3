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
/* Those of a call of the recipe, from the problem at its capacity. */
bool gemm_sizes_of_call(const struct problem *largest, struct recipe *recipe,
                        struct gemm_sizes *sizes, struct error *error);
/* As gemm_alignment, for a column-major GEMM with these sizes in place of its own. */
struct formula gemm_sizes_alignment(const struct gemm *g, const struct gemm_sizes *sizes,
                                    enum gemm_tensor tensor);
/* In floats, as in struct steps; 0 where the scales do not differ. */
struct scale_steps {
    struct formula a_row, a_k, a_batch, b_column, b_k, b_batch;
};
/* The scales lie as cuBLASLt takes them. Each product of a batch has its own. */
struct scale_steps gemm_scale_steps(int scaling, const struct gemm_sizes *sizes);
/* In constants.c: adds the constants of the operands' steps and alignments. */
void gemm_operand_sizes(const struct gemm *g, const struct gemm_sizes *s,
                        const struct scale_steps *scales, struct call_sizes *out);
/* Writes the sizes, with their expressions, into a recipe's cuBLASLt call. */
void gemm_sizes_store(const struct gemm_sizes *sizes, struct runtime_matmul *matmul);

#endif
