/* From the arguments of cuBLAS to a problem, and what that shares with cuBLASLt's. */
#include "base/integer.h"
#include "operations/gemm/library_types.h"
#include "preload/library/call.h"
#include "preload/library/environment.h"

#define LARGEST_SCALAR 1e30 /* as in the grammar */

static enum verdict read_types(const struct classic_arguments *given, bool allows_tf32,
                               struct gemm *gemm) {
    struct gemm_types types;
    bool complex_b, complex_d, pedantic;
    if (!library_type_read(given->a.type, &types.a, &types.is_complex) ||
        !library_type_read(given->b.type, &types.b, &complex_b) ||
        !library_type_read(given->c.type, &types.d, &complex_d) || complex_b != types.is_complex ||
        complex_d != types.is_complex)
        return VERDICT_ODD_TYPES;
    if (!library_compute_read(given->compute, &types, &pedantic) ||
        (types.shortcut && gemm->math == MATH_PEDANTIC))
        return VERDICT_ODD_MODE;
    if (pedantic)
        gemm->math = MATH_PEDANTIC;
    else if (allows_tf32 && !types.shortcut)
        types.shortcut = SHORTCUT_TF32;
    if (types.shortcut == SHORTCUT_TF32 && environment_forbids_tf32())
        types.shortcut = SHORTCUT_NONE;
    if (gemm->math == MATH_STRICT && !library_result_is_narrow(types))
        gemm->math = MATH_DEFAULT; /* there is no narrower type to sum in */
    gemm->types = gemm_types_find(types);
    return gemm->types < 0 ? VERDICT_ODD_TYPES : VERDICT_SEEN;
}

enum verdict describe_product(const struct classic_arguments *given, enum gemm_math math,
                              bool allows_tf32, struct call *call) {
    call->gemm = (struct gemm){given->m,
                               given->n,
                               given->k,
                               given->batch,
                               given->a.ld,
                               given->b.ld,
                               given->c.ld,
                               given->a.stride,
                               given->b.stride,
                               given->c.stride,
                               .ta = (int)given->ta,
                               .tb = (int)given->tb,
                               .order = ORDER_COL,
                               .math = (int)math};
    call->handle = (cublasLtHandle_t)given->handle; /* which cuBLAS documents as one */
    call->alpha = given->alpha;
    call->beta = given->beta;
    call->data[GEMM_A] = given->a.data;
    call->data[GEMM_B] = given->b.data;
    call->data[GEMM_C] = call->data[GEMM_D] = given->c.data;
    return read_types(given, allows_tf32, &call->gemm);
}

static bool read_scalar(const struct gemm_types *types, const void *scalar, double *value) {
    *value = element_load(types->accumulator, scalar, 0) + 0.0; /* -0 becomes 0 */
    return fabs(*value) <= LARGEST_SCALAR &&
           (!types->is_complex || element_load(types->accumulator, scalar, 1) == 0);
}

static int64_t alignment_class(const struct call *call) {
    uintptr_t bits = 0;
    for (int slot = GEMM_A; slot <= GEMM_D; slot++)
        bits |= (uintptr_t)call->data[slot];
    int64_t alignment =
        alignment_of((int64_t)(bits % RUNTIME_FULL_ALIGNMENT), RUNTIME_FULL_ALIGNMENT);
    return alignment == RUNTIME_FULL_ALIGNMENT ? alignment : LESSER(alignment, VECTOR_BYTES);
}

enum verdict describe_finish(struct call *call, bool scalars_on_host) {
    struct gemm *g = &call->gemm;
    struct gemm_types types = gemm_types_of(g);
    if (g->m < 1 || g->n < 1 || g->k < 1 || g->batch < 1 || !call->alpha || !call->beta ||
        !call->data[GEMM_A] || !call->data[GEMM_B] || !call->data[GEMM_D])
        return VERDICT_EMPTY;
    /* cuBLAS promises nothing here, but small products do come out right and programs rely on it.
     */
    if (call->data[GEMM_D] == call->data[GEMM_A] || call->data[GEMM_D] == call->data[GEMM_B])
        return VERDICT_ODD_LAYOUT;
    g->alpha = g->scale_a = g->scale_b = 1;
    if (scalars_on_host && (!read_scalar(&types, call->alpha, &g->alpha) ||
                            !read_scalar(&types, call->beta, &g->beta)))
        return VERDICT_ODD_SCALARS;
    if (g->alpha == 0)
        return VERDICT_EMPTY;
    call->reads_result = g->beta != 0;
    if (!call->reads_result)
        call->data[GEMM_C] = call->data[GEMM_D];
    if (g->batch == 1)
        g->stride_a = g->stride_b = g->stride_c = 0;
    if (!types.is_complex) {
        g->ta = LESSER(g->ta, TRANSPOSE_T);
        g->tb = LESSER(g->tb, TRANSPOSE_T);
    }
    g->align = alignment_class(call);
    return scalars_on_host ? VERDICT_SEEN : VERDICT_DEVICE_SCALARS;
}

static bool has_emulation_strategy(const struct blas *blas, cublasHandle_t handle) {
    int strategy = 0;
    return blas->get_emulation_strategy && !blas->get_emulation_strategy(handle, &strategy) &&
           strategy;
}

enum verdict describe_classic(const struct classic_arguments *given, struct call *call) {
    const struct blas *blas = call->blas;
    cublasPointerMode_t pointers;
    cublasMath_t mode;
    int multiprocessors;
    if ((unsigned)given->ta > CUBLAS_OP_C || (unsigned)given->tb > CUBLAS_OP_C ||
        blas->cublasGetPointerMode_v2(given->handle, &pointers) ||
        blas->cublasGetMathMode(given->handle, &mode) ||
        blas->cublasGetSmCountTarget(given->handle, &multiprocessors) ||
        blas->cublasGetStream_v2(given->handle, &call->site.stream))
        return VERDICT_REFUSED;
    unsigned base = (unsigned)mode & ~(unsigned)CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    /* The old tensor-op requests leave it to the library how far f32 operands are rounded. */
    bool vague = (base == CUBLAS_TENSOR_OP_MATH || (given->algo >= CUBLAS_GEMM_DEFAULT_TENSOR_OP &&
                                                    given->algo <= CUBLAS_GEMM_ALGO15_TENSOR_OP)) &&
                 (given->a.type == CUDA_R_32F || given->a.type == CUDA_C_32F) &&
                 given->compute == CUBLAS_COMPUTE_32F && base != CUBLAS_TF32_TENSOR_OP_MATH;
    if (multiprocessors || vague || base > CUBLAS_TF32_TENSOR_OP_MATH ||
        has_emulation_strategy(blas, given->handle))
        return VERDICT_ODD_MODE;

    enum gemm_math math = base != (unsigned)mode ? MATH_STRICT : MATH_DEFAULT;
    enum verdict verdict =
        describe_product(given, base == CUBLAS_PEDANTIC_MATH ? MATH_PEDANTIC : math,
                         base == CUBLAS_TF32_TENSOR_OP_MATH, call);
    if (verdict == VERDICT_SEEN && dtype_is_fp8(gemm_types_of(&call->gemm).a))
        return VERDICT_ODD_TYPES;
    return verdict ? verdict : describe_finish(call, pointers == CUBLAS_POINTER_MODE_HOST);
}
