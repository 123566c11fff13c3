/* cuBLAS and cuBLASLt are loaded at first use, since merely linking them costs every command
 * 245 MB. Their functions are called through a table; to call another, add it to the list. */
#ifndef KERNRANK_DEVICE_CUDA_CUBLAS_LOADER_H
#define KERNRANK_DEVICE_CUDA_CUBLAS_LOADER_H

#include <cublasLt.h>
#include <cublas_v2.h>

#include "base/text.h"
#include "device/cuda/gpu.h"
#include "runtime/matmul.h"

/* The toolkit's macros turn some of these names into their _v2 symbols. */
#define CUBLAS_FUNCTIONS(X)                 \
    X(cublasCreate)                         \
    X(cublasGemmEx_64)                      \
    X(cublasGemmStridedBatchedEx_64)        \
    X(cublasGetStatusName)                  \
    X(cublasGetStatusString)                \
    X(cublasLtCreate)                       \
    X(cublasLtGetVersion)                   \
    X(cublasLtMatmul)                       \
    X(cublasLtMatmulAlgoCapGetAttribute)    \
    X(cublasLtMatmulAlgoCheck)              \
    X(cublasLtMatmulAlgoConfigGetAttribute) \
    X(cublasLtMatmulAlgoConfigSetAttribute) \
    X(cublasLtMatmulAlgoGetHeuristic)       \
    X(cublasLtMatmulAlgoGetIds)             \
    X(cublasLtMatmulAlgoInit)               \
    X(cublasLtMatmulDescCreate)             \
    X(cublasLtMatmulDescDestroy)            \
    X(cublasLtMatmulDescSetAttribute)       \
    X(cublasLtMatmulPreferenceCreate)       \
    X(cublasLtMatmulPreferenceDestroy)      \
    X(cublasLtMatmulPreferenceSetAttribute) \
    X(cublasLtMatrixLayoutCreate)           \
    X(cublasLtMatrixLayoutDestroy)          \
    X(cublasLtMatrixLayoutSetAttribute)     \
    X(cublasSetMathMode)                    \
    X(cublasSetStream)                      \
    X(cublasSetWorkspace)
#define CUBLAS_POINTER(name) __typeof__(name) *(name);

/* To be used only after loader_open has succeeded. */
extern struct cublas_functions {
    CUBLAS_FUNCTIONS(CUBLAS_POINTER)
    CUBLAS_POINTER(cublasGemmGroupedBatchedEx_64) /* NULL before cuBLAS 12.5 */
} cublas;

/* Loads the copy that $KERNRANK_CUBLAS names, else the toolkit's. It tries once, and later calls
 * give the same answer. Any thread may call it. */
bool loader_open(struct error *error);
/* "13.1.0"; empty if loader_open fails. */
struct label loader_version(void);

/* An open GPU's handles, which all providers share. */
struct cublas_handles {
    cublasHandle_t blas;
    cublasLtHandle_t lt;
    struct runtime_cublaslt functions;
    float *scales; /* on the device: of an fp8 A at [0], of B at [FP8_SCALE_STEP] */
};
enum { FP8_SCALE_STEP = 4 };

/* Loads the libraries and makes the handles at the first call. */
struct cublas_handles *cublas_handles_get(struct gpu *gpu, struct error *error);

#endif
