/* Matrix multiplication: its fields, its type combinations and its column-major form. */
#ifndef KERNRANK_OPERATIONS_GEMM_GEMM_H
#define KERNRANK_OPERATIONS_GEMM_GEMM_H

#include "operations/gemm/reference.h"
#include "problem/problem.h"

enum transpose { TRANSPOSE_N, TRANSPOSE_T, TRANSPOSE_C };
enum gemm_math { MATH_DEFAULT, MATH_STRICT, MATH_PEDANTIC };
enum accumulation { ACCUMULATE_FULL, ACCUMULATE_FAST };
enum { EPILOGUE_BIAS = 4 };     /* added to an enum activation */
enum { SCALES_ALIGNMENT = 16 }; /* bytes, as cuBLASLt needs */
enum { MASK_BATCH = 1, MASK_M = 2, MASK_N = 4 };

/* The first ten are numbered as cuGemmProf numbers them. */
enum gemm_types_id {
    TYPES_F16_ACC16,
    TYPES_I8,
    TYPES_F16,
    TYPES_I8_F32,
    TYPES_F16_F32,
    TYPES_F32,
    TYPES_F64,
    TYPES_CI8,
    TYPES_C32,
    TYPES_C64,
    TYPES_BF16,
    TYPES_BF16_F32,
    TYPES_TF32,
    TYPES_F32_VIA_F16,
    TYPES_F32_VIA_BF16,
    TYPES_E4M3,
    TYPES_E4M3_F16,
    TYPES_E4M3_F32,
    TYPES_E5M2,
    TYPES_E4M3_E5M2,
    TYPES_COUNT
};

/* To what f32 operands may be rounded before they are multiplied. */
enum shortcut { SHORTCUT_NONE, SHORTCUT_TF32, SHORTCUT_F16, SHORTCUT_BF16 };

struct gemm_types {
    int a, b, d, accumulator; /* enum dtype */
    enum shortcut shortcut;
    bool is_complex;
};

struct gemm {
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc, stride_a, stride_b, stride_c;
    int64_t align;
    double alpha, beta, scale_a, scale_b;
    int ta, tb, types, order, math, epilogue, mask, scaling, accumulate;
};

extern const struct operation gemm_operation;

static inline const struct gemm *gemm_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

static inline struct gemm *gemm_to_edit(struct problem *problem) {
    return (void *)problem->parameters;
}

extern const struct choice gemm_types_choices[]; /* indexed by enum gemm_types_id */
extern const struct choice gemm_scalings[];

/* The same computation as cuBLAS takes it. For order=row the operands change places; the tensor
 * slots GEMM_A and GEMM_B, and so all providers, always follow this form. */
struct gemm gemm_column_major(const struct gemm *gemm);
/* The types of the column-major form. */
struct gemm_types gemm_types_of(const struct gemm *gemm);
/* The enum gemm_types_id of that combination, or -1. */
int gemm_types_find(struct gemm_types wanted);
struct gemm_maths gemm_maths_of(const struct gemm *gemm);
/* Bytes of one element of type `dtype`, both parts of a complex one. */
int gemm_element_bytes(const struct gemm_types *types, int dtype);
int gemm_bias_dtype(const struct gemm_types *types);
/* Block scales are applied to partial sums, so those are promoted whatever the problem allows. */
static inline bool gemm_may_skip_promotions(const struct gemm *g) {
    return g->accumulate == ACCUMULATE_FAST && g->scaling != SCALING_BLOCK;
}
/* The error of fp8 tensor cores' sums, as a share of their scale; see docs/method.md. */
double gemm_fp8_error(const struct gemm *g, bool of_small_whole_numbers);
/* GEMM_A, GEMM_B or GEMM_D of a column-major GEMM, as it lies in memory. */
struct gemm_storage {
    int64_t rows, columns, ld, stride;
};
struct gemm_storage gemm_storage_of(const struct gemm *gemm, enum gemm_tensor tensor);
/* The power of two, up to 256, that divides the byte address of every column of GEMM_A, GEMM_B
 * or GEMM_D. */
int gemm_alignment(const struct gemm *gemm, enum gemm_tensor tensor);

/* Whatever has the reference of a GEMM can use these for its descriptor. */
void gemm_fill_maths(const struct gemm_maths *g, struct maths *out);
/* Adds the constants of the sizes, the types, the steps, the alignments and the scales. */
void gemm_operand_constants(const struct gemm *gemm, const struct gemm_maths *m,
                            struct constants *out);

/* Members of the descriptor. */
void gemm_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors);
unsigned gemm_designed_inputs(const struct problem *problem);
void gemm_constants(const struct problem *problem, struct constants *out);
bool gemm_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                     struct error *error);
int gemm_variants(const struct problem *problem, struct variant *variants);
double gemm_flops_per_clock(const struct problem *problem, int64_t arch);
bool gemm_peak(const struct problem *problem, int64_t size, struct problem *peak);
void gemm_hints(const struct problem *problem, struct strings *hints);
extern const struct loop gemm_loops[];
extern const struct recipe_maker gemm_recipe_makers[];
extern const struct selftest_group gemm_selftests[];

#endif
