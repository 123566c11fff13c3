/* The kernels that run before and after a library's GEMM (support/panels.cu), compiled for one
 * problem: one copies part of an operand to an aligned panel, the other turns a panel of products
 * into part of the result. */
#ifndef KERNRANK_BACKEND_CUDA_GEMM_PANELS_H
#define KERNRANK_BACKEND_CUDA_GEMM_PANELS_H

#include "backend/cuda/gpu.h"
#include "backend/cuda/support/panel_arguments.h"
#include "backend/provider.h"

struct panels {
    const struct bench *bench;
    struct module module;
    cudaKernel_t pack, finish, finish_wide;
};

void panels_open(struct panels *panels, const struct bench *bench);
/* Compiles and loads the kernels at the first call. */
bool panels_load(struct panels *panels, struct error *error);
void panels_close(struct panels *panels);

enum readiness panels_pack(const struct panels *panels, struct pack_arguments arguments,
                           struct error *error);
/* `wide`: the products are in the accumulator's type, not the result's. Fills in the operands. */
enum readiness panels_finish(const struct panels *panels, struct finish_arguments arguments,
                             bool wide, struct error *error);
/* Applies the problem's epilogue to the whole result, in place. */
enum readiness panels_apply_epilogue(const struct panels *panels, struct error *error);

#endif
