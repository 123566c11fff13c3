/* Turns a status of cuBLAS or cuBLASLt into the reason why a GEMM's candidate does not run. */
#ifndef KERNRANK_OPERATIONS_GEMM_CUBLAS_STATUS_H
#define KERNRANK_OPERATIONS_GEMM_CUBLAS_STATUS_H

#include "device/cuda/cublas_loader.h"
#include "operations/gemm/library_types.h"

/* A refusal is NOT_SUPPORTED, with the rule that the problem breaks where one is known. */
enum readiness library_status(cublasStatus_t status, const struct gemm *g, struct error *error);

#endif
