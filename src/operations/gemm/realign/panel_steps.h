/* The steps around a library's GEMM. Their kernels are in operations/gemm/realign/panels.cu: one
 * copies part of an operand to an aligned panel, two turn a panel of products into part of
 * the result, and one computes the edges of a staggered GEMM. Every GEMM here is in column-major
 * form. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_STEPS_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_STEPS_H

#include "operations/gemm/realign/piece_sizes.h"

#define PANELS_PATH "operations/gemm/realign/panels.cu"

/* A recipe whose steps are being added. */
struct panel_plan {
    struct recipe *recipe;
    struct gemm g; /* at the capacity */
    struct gemm_sizes sizes;
    struct runtime_step model; /* a launch of panels.cu, for its arguments */
    bool overlaps;
};

/* Gives an empty recipe the source of the kernels, for the capacity that `config` ends in. */
bool panel_plan_begin(struct panel_plan *plan, const struct problem *problem,
                      const struct kernel_target *target, const char *config, struct recipe *recipe,
                      struct error *error);

/* These append steps. The first is one call of cuBLASLt on the whole of the operands. */
void add_product_step(struct recipe *recipe);
/* Applies the epilogue to the whole result, in place. */
void add_epilogue_step(const struct panel_plan *plan);
/* A whole call of realign, with pieces of those sizes. */
void add_realign_steps(const struct panel_plan *plan, const struct tiling *tiling,
                       const struct gemm_sizes *piece);

#endif
