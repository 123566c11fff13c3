#pragma once
#include <stdexcept>

inline void check(cudaError_t result) {
    if (result != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(result));
}
#define CHECK(call) check(call)

template <typename T> __device__ T warp_sum(T value) {
    for (int mask = 16; mask > 0; mask /= 2)
        value += __shfl_xor_sync(0xffffffff, value, mask);
    return value;
}
