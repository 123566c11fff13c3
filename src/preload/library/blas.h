/* The application's own copies of cuBLAS, and their functions. Neither library of ours links one.
 */
#ifndef KERNRANK_PRELOAD_LIBRARY_BLAS_H
#define KERNRANK_PRELOAD_LIBRARY_BLAS_H

#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdbool.h>

#include "preload/library/attributes.h"
#include "preload/library/copies.h"
#include "preload/library/objects.h"
#include "runtime/run.h"

enum { LAYOUT_BATCH_MODE = 8 }; /* an attribute that headers before 12.9 lack */

/* X(name, integer type, element type, its code, compute type) for each typed function. */
#define WITH_64(X, name, ...) X(name, int, __VA_ARGS__) X(name##_64, int64_t, __VA_ARGS__)
#define TYPED(X, suffix, half_suffix)                                              \
    WITH_64(X, cublasHgemm##half_suffix, uint16_t, CUDA_R_16F, CUBLAS_COMPUTE_16F) \
    WITH_64(X, cublasSgemm##suffix, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)         \
    WITH_64(X, cublasDgemm##suffix, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)        \
    WITH_64(X, cublasCgemm##suffix, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)     \
    WITH_64(X, cublasZgemm##suffix, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)
#define TYPED_GEMMS(X) TYPED(X, _v2, )
#define TYPED_STRIDED_GEMMS(X) TYPED(X, StridedBatched, StridedBatched)

#define GEMM_SIZES(integer)                                                                  \
    cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb, integer m, integer n, \
        integer k
#define TYPED_PARAMETERS(integer, element)                                                      \
    GEMM_SIZES(integer), const element *alpha, const element *a, integer lda, const element *b, \
        integer ldb, const element *beta, element *c, integer ldc
#define TYPED_STRIDED_PARAMETERS(integer, element)                                                \
    GEMM_SIZES(integer), const element *alpha, const element *a, integer lda, long long stride_a, \
        const element *b, integer ldb, long long stride_b, const element *beta, element *c,       \
        integer ldc, long long stride_c, integer batch

/* cuBLAS declares these for C++ alone. */
cublasStatus_t cublasHgemm(TYPED_PARAMETERS(int, uint16_t));
cublasStatus_t cublasHgemm_64(TYPED_PARAMETERS(int64_t, uint16_t));
cublasStatus_t cublasHgemmStridedBatched(TYPED_STRIDED_PARAMETERS(int, uint16_t));
cublasStatus_t cublasHgemmStridedBatched_64(TYPED_STRIDED_PARAMETERS(int64_t, uint16_t));

/* The functions that the library stands in for. */
#define GEMM_FUNCTIONS(X)      \
    TYPED_GEMMS(X)             \
    TYPED_STRIDED_GEMMS(X)     \
    WITH_64(X, cublasGemmEx, ) \
    WITH_64(X, cublasSgemmEx, ) WITH_64(X, cublasGemmStridedBatchedEx, ) X(cublasLtMatmul, )
#define COVERED_FUNCTIONS(X) \
    X(cublasCreate_v2, )     \
    X(cublasDestroy_v2, )    \
    X(cublasLtCreate, )      \
    X(cublasLtDestroy, )     \
    GEMM_FUNCTIONS(X)

#define HELPER_FUNCTIONS(X)               \
    X(cublasGetStream_v2, )               \
    X(cublasGetPointerMode_v2, )          \
    X(cublasGetMathMode, )                \
    X(cublasGetSmCountTarget, )           \
    X(cublasLtGetVersion, )               \
    X(cublasLtMatmulDescCreate, )         \
    X(cublasLtMatmulDescDestroy, )        \
    X(cublasLtMatmulDescGetAttribute, )   \
    X(cublasLtMatmulDescSetAttribute, )   \
    X(cublasLtMatrixLayoutCreate, )       \
    X(cublasLtMatrixLayoutDestroy, )      \
    X(cublasLtMatrixLayoutGetAttribute, ) \
    X(cublasLtMatrixLayoutSetAttribute, ) \
    X(cublasLtMatmulAlgoCheck, )          \
    X(cublasLtMatmulAlgoConfigGetAttribute, )

/* Only libkernrank calls these, so a copy may lack them. */
#define HEURISTIC_FUNCTIONS(X)                \
    X(cublasLtMatmulPreferenceCreate, )       \
    X(cublasLtMatmulPreferenceSetAttribute, ) \
    X(cublasLtMatmulPreferenceDestroy, )      \
    X(cublasLtMatmulAlgoGetHeuristic, )

/* One copy of cuBLAS with its cuBLASLt, or of cuBLASLt alone. What it lacks is NULL. */
struct blas {
    const char *path;
    struct blas *next; /* among those that are known */
    char version[24];
    unsigned version_number;
    bool can_describe; /* it has the helper functions */
    COVERED_FUNCTIONS(FUNCTION_POINTER)
    HELPER_FUNCTIONS(FUNCTION_POINTER)
    HEURISTIC_FUNCTIONS(FUNCTION_POINTER)
    bool has_heuristic;
    struct runtime_cublaslt lt; /* some of the same, for the runtime */
    cublasStatus_t (*get_emulation_strategy)(cublasHandle_t, int *); /* from 12.9 */
    struct attribute_defaults unread[DESCRIPTOR_KINDS];
};

/* The copy that is the object of this path, as objects.h gives it; NULL if memory runs out. */
const struct blas *blas_at(const char *path);
/* If no copy is loaded, the path and all the functions are NULL. */
const struct blas *blas_called_from(struct origin origin);

#endif
