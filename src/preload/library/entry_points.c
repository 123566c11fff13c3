/* The functions of cuBLAS that the application finds here first. Each offers its call to route.h,
 * and otherwise hands it on exactly as it came. */
#include "preload/library/entry_points.h"

#include "preload/library/handles.h"
#include "preload/library/objects.h"
#include "preload/library/route.h"

static _Atomic(const struct blas *) looked_up[2]; /* for the functions of cuBLAS, and of cuBLASLt */

#define ROUTE(copy, offer, arguments, name, ...)                              \
    struct call call;                                                         \
    cublasStatus_t status;                                                    \
    if (offer(arguments, copy, &call, &status))                               \
        return status;                                                        \
    return route_passed(&call, call.blas->name ? call.blas->name(__VA_ARGS__) \
                                               : CUBLAS_STATUS_NOT_INITIALIZED)

/* The linker binds references to the first function, whose handle tells which copy is meant. dlsym
 * gives out the second in place of one copy's. */
#define ENTRY_POINT(name, parameters, offer, arguments, ...)                          \
    __attribute__((visibility("default"))) cublasStatus_t name parameters {           \
        struct origin origin = {__builtin_return_address(0), #name};                  \
        ROUTE(handle_owner(handle, &origin), offer, arguments, name, __VA_ARGS__);    \
    }                                                                                 \
    static cublasStatus_t looked_up_##name parameters {                               \
        ROUTE(looked_up[is_lt_function(#name)], offer, arguments, name, __VA_ARGS__); \
    }

#define CLASSIC(...) \
    (&(struct classic_arguments){handle, ta, tb, m, n, k, alpha, beta, __VA_ARGS__})

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define TYPED_GEMM(name, integer, element, type, compute)                                        \
    ENTRY_POINT(name, (TYPED_PARAMETERS(integer, element)), route_classic,                       \
                CLASSIC({a, type, lda}, {b, type, ldb}, {c, type, ldc}, 1, compute), handle, ta, \
                tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)

#define TYPED_STRIDED_GEMM(name, integer, element, type, compute)                                 \
    ENTRY_POINT(name, (TYPED_STRIDED_PARAMETERS(integer, element)), route_classic,                \
                CLASSIC({a, type, lda, stride_a}, {b, type, ldb, stride_b},                       \
                        {c, type, ldc, stride_c}, batch, compute),                                \
                handle, ta, tb, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, \
                stride_c, batch)

#define SGEMM_EX(name, integer, ...)                                                               \
    ENTRY_POINT(                                                                                   \
        name,                                                                                      \
        (GEMM_SIZES(integer), const float *alpha, const void *a, cudaDataType a_type, integer lda, \
         const void *b, cudaDataType b_type, integer ldb, const float *beta, void *c,              \
         cudaDataType c_type, integer ldc),                                                        \
        route_classic,                                                                             \
        CLASSIC({a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}, 1, CUBLAS_COMPUTE_32F),      \
        handle, ta, tb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc)

#define GEMM_EX(name, integer, ...)                                                              \
    ENTRY_POINT(name,                                                                            \
                (GEMM_SIZES(integer), const void *alpha, const void *a, cudaDataType a_type,     \
                 integer lda, const void *b, cudaDataType b_type, integer ldb, const void *beta, \
                 void *c, cudaDataType c_type, integer ldc, cublasComputeType_t compute,         \
                 cublasGemmAlgo_t algo),                                                         \
                route_classic,                                                                   \
                CLASSIC({a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}, 1, compute, algo), \
                handle, ta, tb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, \
                ldc, compute, algo)

#define STRIDED_GEMM_EX(name, integer, ...)                                                        \
    ENTRY_POINT(name,                                                                              \
                (GEMM_SIZES(integer), const void *alpha, const void *a, cudaDataType a_type,       \
                 integer lda, long long stride_a, const void *b, cudaDataType b_type, integer ldb, \
                 long long stride_b, const void *beta, void *c, cudaDataType c_type, integer ldc,  \
                 long long stride_c, integer batch, cublasComputeType_t compute,                   \
                 cublasGemmAlgo_t algo),                                                           \
                route_classic,                                                                     \
                CLASSIC({a, a_type, lda, stride_a}, {b, b_type, ldb, stride_b},                    \
                        {c, c_type, ldc, stride_c}, batch, compute, algo),                         \
                handle, ta, tb, m, n, k, alpha, a, a_type, lda, stride_a, b, b_type, ldb,          \
                stride_b, beta, c, c_type, ldc, stride_c, batch, compute, algo)

TYPED_GEMMS(TYPED_GEMM)
TYPED_STRIDED_GEMMS(TYPED_STRIDED_GEMM)
WITH_64(SGEMM_EX, cublasSgemmEx, )
WITH_64(GEMM_EX, cublasGemmEx, )
WITH_64(STRIDED_GEMM_EX, cublasGemmStridedBatchedEx, )

ENTRY_POINT(cublasLtMatmul,
            (cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void *alpha,
             const void *a, cublasLtMatrixLayout_t a_layout, const void *b,
             cublasLtMatrixLayout_t b_layout, const void *beta, const void *c,
             cublasLtMatrixLayout_t c_layout, void *d, cublasLtMatrixLayout_t d_layout,
             const cublasLtMatmulAlgo_t *algo, void *workspace, size_t workspace_bytes,
             cudaStream_t stream),
            route_lt,
            (&(struct lt_arguments){handle,
                                    operation,
                                    alpha,
                                    beta,
                                    {a, a_layout},
                                    {b, b_layout},
                                    {c, c_layout},
                                    {d, d_layout},
                                    algo,
                                    stream}),
            handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout,
            algo, workspace, workspace_bytes, stream)
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

#define LOOKED_UP(name, ...) {#name, offsetof(struct blas, name), (void (*)(void))looked_up_##name},

static const struct entry_point {
    const char *name;
    size_t member; /* of struct blas */
    void (*function)(void);
} entry_points[] = {GEMM_FUNCTIONS(LOOKED_UP)};

const struct entry_point *entry_point_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(entry_points); i++)
        if (strcmp(entry_points[i].name, name) == 0)
            return &entry_points[i];
    return NULL;
}

void *entry_point_in_place_of(const struct entry_point *entry, const struct blas *copy,
                              void *symbol) {
    const struct blas *taken = NULL;
    if (memcmp((const char *)copy + entry->member, (const void *)&symbol, sizeof symbol) == 0 &&
        (atomic_compare_exchange_strong(&looked_up[is_lt_function(entry->name)], &taken, copy) ||
         taken->path == copy->path))
        memcpy((void *)&symbol, (const void *)&entry->function, sizeof symbol);
    return symbol;
}
