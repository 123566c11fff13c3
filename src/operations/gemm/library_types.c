#include "operations/gemm/library_types.h"

enum { CODE_DEFAULT = 1, CODE_RELU = 2, CODE_BIAS = 4, CODE_GELU = 32 }; /* of epilogues */

static const struct {
    unsigned code;
    int dtype;
    bool is_complex;
} data_types[] = {
    {14, DTYPE_BF16},    {2, DTYPE_F16},       {0, DTYPE_F32},       {1, DTYPE_F64},
    {28, DTYPE_E4M3},    {29, DTYPE_E5M2},     {3, DTYPE_I8},        {10, DTYPE_I32},
    {7, DTYPE_I8, true}, {4, DTYPE_F32, true}, {5, DTYPE_F64, true},
};

static const struct {
    unsigned code, pedantic_code; /* the same for a shortcut */
    int accumulator;
    enum shortcut shortcut;
} compute_types[] = {
    {68, 69, DTYPE_F32},
    {64, 65, DTYPE_F16},
    {70, 71, DTYPE_F64},
    {72, 73, DTYPE_I32},
    {77, 77, DTYPE_F32, SHORTCUT_TF32},
    {74, 74, DTYPE_F32, SHORTCUT_F16},
    {75, 75, DTYPE_F32, SHORTCUT_BF16},
};

static const struct {
    unsigned a, b;
} scale_modes[] = {
    [SCALING_TENSOR] = {RUNTIME_SCALE_SCALAR, RUNTIME_SCALE_SCALAR},
    [SCALING_ROW] = {RUNTIME_SCALE_OUTER_VEC, RUNTIME_SCALE_OUTER_VEC},
    [SCALING_BLOCK] = {RUNTIME_SCALE_BLK128X128, RUNTIME_SCALE_VEC128},
};

int library_scaling_read(unsigned a_mode, unsigned b_mode) {
    for (int scaling = 0; scaling < (int)COUNT_OF(scale_modes); scaling++)
        if (scale_modes[scaling].a == a_mode && scale_modes[scaling].b == b_mode)
            return scaling;
    return -1;
}

bool library_result_is_narrow(struct gemm_types types) {
    return dtype_bytes(types.d) < dtype_bytes(types.accumulator);
}

unsigned library_type(int dtype, bool is_complex) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(data_types) &&
           (data_types[i].dtype != dtype || data_types[i].is_complex != is_complex))
        i++;
    return data_types[i].code;
}

bool library_type_read(unsigned code, int *dtype, bool *is_complex) {
    for (size_t i = 0; i < COUNT_OF(data_types); i++) {
        *dtype = data_types[i].dtype;
        *is_complex = data_types[i].is_complex;
        if (data_types[i].code == code)
            return true;
    }
    return false;
}

static unsigned compute_type(const struct gemm_types *types, bool pedantic) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(compute_types) && (compute_types[i].accumulator != types->accumulator ||
                                               compute_types[i].shortcut != types->shortcut))
        i++;
    return pedantic ? compute_types[i].pedantic_code : compute_types[i].code;
}

bool library_compute_read(unsigned code, struct gemm_types *types, bool *pedantic) {
    for (size_t i = 0; i < COUNT_OF(compute_types); i++) {
        types->accumulator = compute_types[i].accumulator;
        types->shortcut = compute_types[i].shortcut;
        *pedantic = code != compute_types[i].code;
        if (!*pedantic || code == compute_types[i].pedantic_code)
            return true;
    }
    return false;
}

unsigned library_epilogue(int epilogue) {
    int activation = epilogue & ~EPILOGUE_BIAS;
    int code = (epilogue & EPILOGUE_BIAS ? CODE_BIAS : 0) |
               (activation == ACTIVATION_RELU ? CODE_RELU : 0) |
               (activation == ACTIVATION_GELU ? CODE_GELU : 0);
    return code ? (unsigned)code : CODE_DEFAULT;
}

struct runtime_matmul library_matmul_of(const struct gemm *g) {
    struct gemm_types types = gemm_types_of(g);
    return (struct runtime_matmul){library_type(types.a, types.is_complex),
                                   library_type(types.b, types.is_complex),
                                   library_type(types.d, types.is_complex),
                                   library_type(types.accumulator, types.is_complex),
                                   compute_type(&types, g->math == MATH_PEDANTIC),
                                   (unsigned)g->ta, /* numbered as cublasOperation_t is */
                                   (unsigned)g->tb,
                                   library_epilogue(g->epilogue),
                                   g->m,
                                   g->n,
                                   g->k,
                                   g->batch,
                                   g->lda,
                                   g->ldb,
                                   g->ldc,
                                   g->stride_a,
                                   g->stride_b,
                                   g->stride_c,
                                   g->alpha,
                                   g->beta,
                                   .a_scale_mode = scale_modes[g->scaling].a,
                                   .b_scale_mode = scale_modes[g->scaling].b,
                                   .accumulates_fast = gemm_may_skip_promotions(g)};
}

struct runtime_problem library_problem_of(const struct gemm *g) {
    return (struct runtime_problem)LIBRARY_PROBLEM(g, g->ta, g->tb, g->math == MATH_PEDANTIC);
}
