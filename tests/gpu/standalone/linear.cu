// A whole program, as it might be before it meets kernrank: y = x w^T in f32.
//kr op gemm
//kr varies n, steps
//kr applies KR_TA && !KR_TB && KR_BATCH == 1 && KR_LDA == KR_K && KR_LDB == KR_K && KR_LDC == KR_M
//kr include headers
//kr options -O3 --use_fast_math -DLANES=32 -Xptxas -O3
//kr tune WARPS = 4, 8
//kr launch layers::linear<float, WARPS> grid(ceil_div(KR_M, WARPS), sizes.n) block(32 * WARPS) \
//kr     args(a, b, d, KR_M, sizes.n, KR_K, KR_ALPHA)
#include <cstdint>
#include <cstdio>
#include <cuda_runtime.h>
#include <iostream>
#include <vector>

#include <warp_sum.cuh>

namespace layers {
template <typename T, int WARPS>
static __global__ void linear(const T *__restrict__ w, const T *__restrict__ x, T *y, int m,
                              uint16_t n, size_t k, float scale) {
    uint32_t row = blockIdx.x * WARPS + threadIdx.x / LANES, token = blockIdx.y;
    if (row >= m || token >= n)
        return;
    T sum = 0;
    for (size_t i = threadIdx.x % LANES; i < k; i += LANES)
        sum += w[row * k + i] * x[token * k + i];
    sum = warp_sum(sum);
    if (threadIdx.x % LANES == 0)
        y[(size_t)token * m + row] = scale * sum;
}
} // namespace layers

int main() {
    std::vector<float> ones(64, 1.0f);
    float *data;
    CHECK(cudaMalloc(&data, 65 * sizeof(float)));
    CHECK(cudaMemcpy(data, ones.data(), 64 * sizeof(float), cudaMemcpyHostToDevice));
    layers::linear<float, 4><<<1, 128>>>(data, data, data + 64, 1, 1, 64, 1.0f);
    CHECK(cudaMemcpy(ones.data(), data + 64, sizeof(float), cudaMemcpyDeviceToHost));
    std::cout << ones[0] << std::endl;
}
