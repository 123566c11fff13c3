/* The GEMM providers that rest on NVIDIA's libraries. */
#ifndef KERNRANK_BACKEND_CUDA_GEMM_PROVIDERS_H
#define KERNRANK_BACKEND_CUDA_GEMM_PROVIDERS_H

#include "backend/provider.h"

extern const struct provider cublas_provider;   /* cublasGemmEx */
extern const struct provider cublaslt_provider; /* cublasLtMatmul */
extern const struct provider realign_provider;  /* cublasLtMatmul on aligned copies */

#endif
