/* A GEMM's types and scalars as cuBLAS and cuBLASLt name them. It calls neither. */
#ifndef KERNRANK_BACKEND_CUDA_GEMM_LIBRARY_TYPES_H
#define KERNRANK_BACKEND_CUDA_GEMM_LIBRARY_TYPES_H

#include <cublasLt.h>

#include "problem/gemm.h"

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
/* The other way. The second sets `accumulator` and `shortcut`. Both fail if no problem has it. */
bool library_type_read(cudaDataType_t code, int *dtype, bool *is_complex);
bool library_compute_read(cublasComputeType_t code, struct gemm_types *types, bool *pedantic);
/* The part of the epilogue that cuBLASLt has: all but a PReLU. */
cublasLtEpilogue_t library_epilogue(int epilogue);

#endif
