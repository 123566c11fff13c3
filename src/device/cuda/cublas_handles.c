#include "device/cuda/cublas_handles.h"

struct cublas_handles *cublas_handles_get(struct gpu *gpu, struct error *error) {
    if (gpu->cublas)
        return gpu->cublas;
    if (!loader_open(error))
        return NULL;
    struct cublas_handles made = {.functions = RUNTIME_CUBLASLT_IN(cublas.)};
    cublasStatus_t status = cublas.cublasCreate(&made.blas);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublas.cublasSetStream(made.blas, gpu->stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublas.cublasLtCreate(&made.lt);
    if (status == CUBLAS_STATUS_SUCCESS &&
        cudaMalloc((void **)&made.scales, sizeof(float[2][FP8_SCALE_STEP])) != cudaSuccess)
        status = CUBLAS_STATUS_ALLOC_FAILED;
    if (status == CUBLAS_STATUS_SUCCESS)
        return gpu->cublas = xmemdup(&made, sizeof made);
    error_set(error, "cuBLAS does not start: %s", cublas.cublasGetStatusString(status));
    return NULL;
}
