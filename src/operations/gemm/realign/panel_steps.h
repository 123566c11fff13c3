/* The steps around a library's GEMM. Their kernels are in operations/gemm/realign/panels.cu: one
 * copies part of an operand to an aligned panel, two turn a panel of products into part of
 * the result, and one computes the edges of a staggered GEMM. Every GEMM here is in column-major
 * form. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_STEPS_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_STEPS_H

#include "kernel/recipe.h"
#include "operations/gemm/realign/tiling.h"

#define PANELS_PATH "operations/gemm/realign/panels.cu"

/* These append steps. The first is one call of cuBLASLt on the whole of the operands. */
void add_product_step(struct recipe *recipe);
/* Applies the epilogue to the whole result, in place. */
void add_epilogue_step(const struct gemm *g, struct recipe *recipe);
/* A whole call of realign. */
void add_realign_steps(const struct gemm *g, const struct tiling *tiling, struct recipe *recipe);
/* After the steps: gives the recipe the source of their kernels. */
bool add_panel_kernels(const struct problem *problem, const struct kernel_target *target,
                       struct recipe *recipe, struct error *error);

#endif
