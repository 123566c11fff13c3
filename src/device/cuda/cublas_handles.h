/* An open GPU's handles for cuBLAS and cuBLASLt, which all providers share. */
#ifndef KERNRANK_DEVICE_CUDA_CUBLAS_HANDLES_H
#define KERNRANK_DEVICE_CUDA_CUBLAS_HANDLES_H

#include "device/cuda/cublas_loader.h"
#include "device/cuda/gpu.h"
#include "runtime/matmul.h"

struct cublas_handles {
    cublasHandle_t blas;
    cublasLtHandle_t lt;
    struct runtime_cublaslt functions;
    float *scales; /* on the device: of an fp8 A at [0], of B at [FP8_SCALE_STEP] */
};
enum { FP8_SCALE_STEP = 4 };

/* Makes the handles at the first call. */
struct cublas_handles *cublas_handles_get(struct gpu *gpu, struct error *error);

#endif
