#include <cuda_bf16.h>

typedef __nv_bfloat16 bf16;

#define ROWS 4

__global__ void gemv(const bf16 *w, const bf16 *x, bf16 *y, int m, int k) {
    __shared__ float sums[ROWS];
    int row = blockIdx.x * ROWS + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; row < m && i < k; i += 32)
        sum += __bfloat162float(w[(size_t)row * k + i]) * __bfloat162float(x[i]);
    for (int mask = 16; mask > 0; mask /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, mask);
    if (threadIdx.x == 0)
        sums[threadIdx.y] = sum;
    __syncthreads();
    row = blockIdx.x * ROWS + threadIdx.x;
    if (threadIdx.y == 0 && threadIdx.x < ROWS && row < m)
        y[row] = __float2bfloat16(sums[threadIdx.x]);
}
