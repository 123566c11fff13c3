#include "device/cuda/gpu.h"

bool gpu_check(struct gpu *gpu, cudaError_t result, const char *call) {
    if (result != cudaSuccess && !gpu->failure.text[0])
        error_set(&gpu->failure, "%s: %s", call, cudaGetErrorString(result));
    return result == cudaSuccess;
}
