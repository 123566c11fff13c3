/* What other tools say of a GEMM's types and scales, in our terms. */
#ifndef KERNRANK_IMPORT_GEMM_TERMS_H
#define KERNRANK_IMPORT_GEMM_TERMS_H

#include "operations/gemm/gemm.h"

struct element_type {
    int dtype;
    bool is_complex;
    enum shortcut shortcut; /* as in tf32 */
};

/* Reads a type as PyTorch, CUDA, ROCm or CUTLASS spell it: torch.half, c10::Half, CUDA_R_16F,
 * f16_r, h. The error is a reason for leaving a problem out. */
bool element_type_parse(const char *name, struct element_type *type, struct error *error);
/* The types of A times B with the usual result and accumulator: fp8 gives bf16, and i8 gives i32.
 */
struct gemm_types gemm_usual_types(struct element_type a, struct element_type b);
/* Changes the result's type, and the accumulator's if that follows from it. */
void gemm_types_set_result(struct gemm_types *types, int dtype);
/* Sets the problem's `types` to the combination that matches. */
bool gemm_choose_types(struct gemm *gemm, struct gemm_types wanted, struct error *error);

/* Which elements of one operand share a scale. */
enum scale_extent { SCALE_OF_TENSOR, SCALE_OF_ROW, SCALE_OF_1X128, SCALE_OF_128X128, SCALE_OTHER };
/* For a number of PyTorch's ScalingType. */
enum scale_extent scale_extent_of_torch(double number);
/* The enum scaling for the extents of cuBLAS's A and B, which are the weights and the tokens. */
bool gemm_choose_scaling(enum scale_extent weights, enum scale_extent tokens, int *scaling,
                         struct error *error);

#endif
