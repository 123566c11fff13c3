/* A stand-in for cuBLAS and cuBLASLt that works on host memory, and prints each product that it is
 * asked for. It computes only unbatched f32 ones. Its version is STANDIN_VERSION, and an
 * algorithm's first word chooses how it behaves. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef STANDIN_VERSION
#define STANDIN_VERSION 130100
#endif

enum { WRONG_ALGO = 13, UNFIT_ALGO = 14, FAILING_ALGO = 15, ATTRIBUTES = 64 };
enum { EVEN_ALGO = 16 /* is unfit for an odd n */, HEURISTIC_ALGO = 100 /* plus A's alignment */ };
enum { BATCH_INVARIANCE = 41, INVARIANCE_UNSET = 0x8000 }; /* as in cuBLAS 13.11 */

struct cublasContext {
    const void *maker;
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    int sm_count;
    unsigned strategy;
};

struct attributes {
    int64_t at[ATTRIBUTES];
};

static void *new_attributes(void) {
    return calloc(1, sizeof(struct attributes));
}

#define VALUE(object, attribute) (((struct attributes *)(object))->at[attribute])
#define LAYOUT(layout, name) VALUE(layout, CUBLASLT_MATRIX_LAYOUT_##name)
#define OPERATION(name) VALUE(operation, CUBLASLT_MATMUL_DESC_##name)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
size_t cublasLtGetVersion(void) {
    return STANDIN_VERSION;
}

/* A real copy would misread another's handle. */
static const char this_copy;

static void expect_own(const void *handle) {
    if (handle && ((const struct cublasContext *)handle)->maker != &this_copy) {
        fprintf(stderr, "version %d was given another copy's handle\n", STANDIN_VERSION);
        exit(EXIT_FAILURE);
    }
}

#define LIFETIME(create, destroy, type)                       \
    cublasStatus_t create(type *handle) {                     \
        struct cublasContext *made = calloc(1, sizeof *made); \
        made->maker = &this_copy;                             \
        *handle = (type)made;                                 \
        return CUBLAS_STATUS_SUCCESS;                         \
    }                                                         \
    cublasStatus_t destroy(type handle) {                     \
        expect_own(handle);                                   \
        free(handle);                                         \
        return CUBLAS_STATUS_SUCCESS;                         \
    }
LIFETIME(cublasCreate_v2, cublasDestroy_v2, cublasHandle_t)
LIFETIME(cublasLtCreate, cublasLtDestroy, cublasLtHandle_t)

#define HANDLE_MEMBER(name, type, member)                                      \
    cublasStatus_t cublasSet##name(cublasHandle_t handle, type value) {        \
        expect_own(handle);                                                    \
        handle->member = value;                                                \
        return CUBLAS_STATUS_SUCCESS;                                          \
    }                                                                          \
    cublasStatus_t cublasGet##name(cublasHandle_t handle, type *value) {       \
        expect_own(handle);                                                    \
        if (handle)                                                            \
            *value = handle->member;                                           \
        return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED; \
    }
HANDLE_MEMBER(Stream_v2, cudaStream_t, stream)
HANDLE_MEMBER(PointerMode_v2, cublasPointerMode_t, pointer_mode)
HANDLE_MEMBER(MathMode, cublasMath_t, math_mode)
HANDLE_MEMBER(SmCountTarget, int, sm_count)
#if CUBLAS_VERSION >= 120900
HANDLE_MEMBER(EmulationStrategy, cublasEmulationStrategy_t, strategy)
#endif

#define DESCRIPTOR(name)                                                                         \
    cublasStatus_t name##SetAttribute(name##_t object, name##ATTRIBUTE which, const void *value, \
                                      size_t bytes) {                                            \
        VALUE(object, which) = 0;                                                                \
        memcpy(&VALUE(object, which), value, bytes);                                             \
        return CUBLAS_STATUS_SUCCESS;                                                            \
    }                                                                                            \
    cublasStatus_t name##GetAttribute(name##_t object, name##ATTRIBUTE which, void *value,       \
                                      size_t bytes, size_t *written) {                           \
        if ((int)which >= ATTRIBUTES)                                                            \
            return CUBLAS_STATUS_INVALID_VALUE;                                                  \
        *written = bytes ? bytes : sizeof(int64_t);                                              \
        if (bytes)                                                                               \
            memcpy(value, &VALUE(object, which), bytes);                                         \
        return CUBLAS_STATUS_SUCCESS;                                                            \
    }                                                                                            \
    cublasStatus_t name##Destroy(name##_t object) {                                              \
        free(object);                                                                            \
        return CUBLAS_STATUS_SUCCESS;                                                            \
    }
typedef cublasLtMatmulDescAttributes_t cublasLtMatmulDescATTRIBUTE;
typedef cublasLtMatrixLayoutAttribute_t cublasLtMatrixLayoutATTRIBUTE;
typedef cublasLtMatmulPreferenceAttributes_t cublasLtMatmulPreferenceATTRIBUTE;
DESCRIPTOR(cublasLtMatmulPreference)
DESCRIPTOR(cublasLtMatmulDesc)
DESCRIPTOR(cublasLtMatrixLayout)

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
    cublasLtMatmulDesc_t operation = *made = new_attributes();
    OPERATION(COMPUTE_TYPE) = compute;
    OPERATION(SCALE_TYPE) = scale;
    OPERATION(FILL_MODE) = CUBLAS_FILL_MODE_FULL;
    OPERATION(EPILOGUE) = CUBLASLT_EPILOGUE_DEFAULT;
    OPERATION(BIAS_DATA_TYPE) = -1;
    VALUE(operation, BATCH_INVARIANCE) = INVARIANCE_UNSET;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t ld) {
    *made = new_attributes();
    LAYOUT(*made, TYPE) = type;
    LAYOUT(*made, ROWS) = (int64_t)rows;
    LAYOUT(*made, COLS) = (int64_t)columns;
    LAYOUT(*made, LD) = ld;
    LAYOUT(*made, BATCH_COUNT) = 1;
    return CUBLAS_STATUS_SUCCESS;
}

/* The only attribute that is asked for is the reduction scheme, which is the second word. */
cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t *algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t which,
                                                    void *value, size_t bytes, size_t *written) {
    (void)which;
    memcpy(value, &algo->data[1], *written = bytes);
    return CUBLAS_STATUS_SUCCESS;
}

void (*standin_during_check)(void), (*standin_during_product)(void); /* for a test to set */

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algo,
                                       cublasLtMatmulHeuristicResult_t *result) {
    (void)handle, (void)operation, (void)a, (void)b, (void)c;
    if (standin_during_check)
        standin_during_check();
    result->workspaceSize = 0;
    return algo->data[0] == UNFIT_ALGO || (algo->data[0] == EVEN_ALGO && LAYOUT(d, COLS) % 2)
               ? CUBLAS_STATUS_NOT_SUPPORTED
               : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made) {
    *made = new_attributes();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *count) {
    (void)operation, (void)a, (void)b, (void)c, (void)d, (void)wanted;
    expect_own(handle);
    int64_t alignment = VALUE(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
    results[0] = (cublasLtMatmulHeuristicResult_t){{{(uint64_t)(HEURISTIC_ALGO + alignment)}}};
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

static int64_t offset_in(cublasLtMatrixLayout_t layout, bool transposed, int64_t row,
                         int64_t column) {
    bool by_rows = LAYOUT(layout, ORDER) == CUBLASLT_ORDER_ROW;
    return by_rows != transposed ? row * LAYOUT(layout, LD) + column
                                 : row + column * LAYOUT(layout, LD);
}

/* So that a product is a node of the stand-in driver's graph. */
static void tell_driver(cudaStream_t stream) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = driver ? dlsym(driver, "standin_enqueue") : NULL;
    int (*enqueue)(cudaStream_t);
    memcpy((void *)&enqueue, (void *)&symbol, sizeof symbol);
    if (symbol)
        enqueue(stream);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    int64_t m = LAYOUT(d_layout, ROWS), n = LAYOUT(d_layout, COLS),
            k = OPERATION(TRANSA) ? LAYOUT(a_layout, ROWS) : LAYOUT(a_layout, COLS);
    int number = algo ? (int)algo->data[0] : 0;
    expect_own(handle);
    if (!handle || number == FAILING_ALGO)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    printf("matmul version=%d algo=%d m=%d stream=%zu workspace=%zu workspace_bytes=%zu bias=%zu\n",
           STANDIN_VERSION, number, (int)m, (size_t)stream, (size_t)workspace, workspace_bytes,
           (size_t)OPERATION(BIAS_POINTER));
    if (LAYOUT(a_layout, TYPE) == CUDA_R_8F_E4M3)
        printf("scales a=%zu b=%zu modes=%d%d fast=%d\n", (size_t)OPERATION(A_SCALE_POINTER),
               (size_t)OPERATION(B_SCALE_POINTER), (int)OPERATION(A_SCALE_MODE),
               (int)OPERATION(B_SCALE_MODE), (int)OPERATION(FAST_ACCUM));
    fflush(stdout);
    if (standin_during_product)
        standin_during_product();
    tell_driver(stream);
    if (LAYOUT(a_layout, TYPE) != CUDA_R_32F || LAYOUT(d_layout, BATCH_COUNT) > 1)
        return CUBLAS_STATUS_SUCCESS;
    for (int64_t i = 0; i < m * n; i++) {
        float sum = number == WRONG_ALGO ? 1.0F : 0.0F, factor = *(const float *)beta;
        for (int64_t j = 0; j < k; j++)
            sum += ((const float *)a)[offset_in(a_layout, OPERATION(TRANSA), i % m, j)] *
                   ((const float *)b)[offset_in(b_layout, OPERATION(TRANSB), j, i / m)];
        ((float *)d)[offset_in(d_layout, false, i % m, i / m)] =
            *(const float *)alpha * sum +
            (factor != 0 ? factor * ((const float *)c)[offset_in(c_layout, false, i % m, i / m)]
                         : 0);
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* Like the real one, it hands its work to cuBLASLt by the public name. */
static cublasStatus_t multiply(cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb,
                               const int sizes[4], const void *scalars[2], const void *data[3],
                               const int lds[3], cudaDataType type) {
    int m = sizes[0], n = sizes[1], k = sizes[2];
    expect_own(handle);
    if (!handle || lds[2] < m)
        return handle ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_NOT_INITIALIZED;
    struct attributes operation = {.at[CUBLASLT_MATMUL_DESC_TRANSA] = ta,
                                   .at[CUBLASLT_MATMUL_DESC_TRANSB] = tb};
    /* Type, order, rows, columns, leading dimension and batch. */
    struct attributes a = {{type, 0, ta ? k : m, ta ? m : k, lds[0], sizes[3]}},
                      b = {{type, 0, tb ? n : k, tb ? k : n, lds[1], sizes[3]}},
                      c = {{type, 0, m, n, lds[2], sizes[3]}};
    return cublasLtMatmul((cublasLtHandle_t)handle, (void *)&operation, scalars[0], data[0],
                          (void *)&a, data[1], (void *)&b, scalars[1], data[2], (void *)&c,
                          (void *)data[2], (void *)&c, NULL, NULL, 0, handle->stream);
}

#define MULTIPLY(batch, type)                                                        \
    multiply(handle, ta, tb, (int[]){m, n, k, batch}, (const void *[]){alpha, beta}, \
             (const void *[]){a, b, c}, (int[]){lda, ldb, ldc}, type)

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb,
                              int m, int n, int k, const float *alpha, const float *a, int lda,
                              const float *b, int ldb, const float *beta, float *c, int ldc) {
    return MULTIPLY(1, CUDA_R_32F);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb,
                            int m, int n, int k, const void *alpha, const void *a,
                            cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                            int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algo) {
    (void)b_type, (void)c_type, (void)compute, (void)algo;
    return MULTIPLY(1, a_type);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t ta,
                                         cublasOperation_t tb, int m, int n, int k,
                                         const float *alpha, const float *a, int lda,
                                         long long stride_a, const float *b, int ldb,
                                         long long stride_b, const float *beta, float *c, int ldc,
                                         long long stride_c, int batch) {
    (void)stride_a, (void)stride_b, (void)stride_c;
    return MULTIPLY(batch, CUDA_R_32F);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
