/* What cuBLAS and cuBLASLt have in common: handles, type codes, scalars and statuses. */
#ifndef KERNRANK_BACKEND_CUDA_GEMM_LIBRARIES_H
#define KERNRANK_BACKEND_CUDA_GEMM_LIBRARIES_H

#include <cublasLt.h>
#include <cublas_v2.h>

#include "backend/cuda/gpu.h"
#include "backend/provider.h"

struct libraries {
    cublasHandle_t blas;
    cublasLtHandle_t lt;
    float *scales; /* on the device: of an fp8 A at [0], of B at [FP8_SCALE_STEP] */
};
enum { FP8_SCALE_STEP = 4 };

/* Makes the handles at the first call. */
struct libraries *libraries_get(struct gpu *gpu, struct error *error);
void libraries_close(struct gpu *gpu);

/* alpha or beta, in the type that the library reads. */
union scalar {
    double f64[2];
    float f32[2];
    int i32;
    unsigned short f16;
};

/* A column-major GEMM in the libraries' terms. */
struct library_types {
    cudaDataType_t a, b, d, scale;
    cublasComputeType_t compute;
    cublasOperation_t ta, tb;
    union scalar alpha, beta;
};

struct library_types library_types_of(const struct gemm *g);
cudaDataType_t library_type(int dtype, bool is_complex);

/* A refusal is NOT_SUPPORTED, with the rule that the problem breaks where one is known. */
enum readiness library_status(cublasStatus_t status, const struct gemm *g, struct error *error);

#endif
