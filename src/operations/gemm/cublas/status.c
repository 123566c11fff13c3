#include "operations/gemm/cublas/status.h"

static const char *broken_rule_of_scales(const struct gemm *g) {
    if (!library_takes_scales_of(g))
        return "cuBLASLt has no documented layout for the row or block scales of a batch";
    if (g->scaling == SCALING_BLOCK && (g->m % 4 || g->n % 4))
        return "with block scales m and n must be multiples of 4";
    return "row and block scales need cuBLAS 12.9 or later, compute capability 9.0, and sizes that "
           "keep 16-byte alignment";
}

static const char *broken_rule(const struct gemm *g) {
    struct gemm_types types = gemm_types_of(g);
    int operands = gemm_alignment(g, GEMM_A) | gemm_alignment(g, GEMM_B);
    bool tn = g->ta != TRANSPOSE_N && g->tb == TRANSPOSE_N;
    if (dtype_is_fp8(types.a)) {
        if ((operands | gemm_alignment(g, GEMM_D)) % 16)
            return "fp8 needs every pointer and leading dimension aligned to 16 bytes";
        if (tn && g->scaling != SCALING_TENSOR)
            return broken_rule_of_scales(g);
        return tn ? "fp8 needs compute capability 8.9 or later, and sizes that keep 16-byte "
                    "alignment"
                  : "on most GPUs fp8 needs ta=t tb=n (column-major)";
    }
    if (types.a == DTYPE_I8 && operands % 4)
        return "int8 needs lda, ldb and the pointers to be multiples of 4";
    if (types.accumulator == DTYPE_I32 &&
        ((g->alpha != 0 && g->alpha != 1) || (g->beta != 0 && g->beta != 1)))
        return "with an i32 result alpha and beta must be 0 or 1";
    if (types.a == DTYPE_I8 && !types.is_complex)
        return "int8 mostly needs ta=t tb=n, and m, k and ldc that are multiples of 4";
    return "the library has no kernel for these types, sizes and alignments on this GPU";
}

enum readiness library_status(cublasStatus_t status, const struct gemm *g, struct error *error) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return READY;
    cudaGetLastError();
    bool refused = status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
                   status == CUBLAS_STATUS_INVALID_VALUE;
    error_set(error, "%s (%s)", refused ? broken_rule(g) : cublas.cublasGetStatusString(status),
              cublas.cublasGetStatusName(status));
    return refused ? NOT_SUPPORTED : BROKEN;
}
