/* The last step of a norm's backward pass. Each group of threads has added up the gradients of the
 * weights and the bias over its own rows, and this adds up the groups, in a fixed order. */
#ifndef KERNRANK_NORM_GRADIENTS_CUH
#define KERNRANK_NORM_GRADIENTS_CUH

#include "operations/shared/kernels/row_summary.cuh"

/* In the workspace, as [gradient][group][PITCH]. Gradient 0 is the weights', and 1 the bias's. */
struct GradientSums {
    float *start;
    long long groups;

    __device__ __forceinline__ float *of(int gradient, long long group) const {
        return start + (gradient * groups + group) * PITCH;
    }
};

KR_DEVICE void write_gradient(const Operands &operands, int gradient, long long column, float sum) {
    (gradient ? operands.diff_bias : operands.diff_weights)[column] = kr_cast<kr_weight_t>(sum);
}

/* The body of a kernel with Readers threads for each column, and the gradients along the grid's y.
 * Neighbouring threads take neighbouring columns. */
template <int Readers, int Block>
KR_DEVICE void finish_gradients(const Operands &operands, GradientSums sums) {
    constexpr int width = Block / Readers;
    __shared__ float by_reader[Readers][width];
    unsigned reader = threadIdx.x / width, within = threadIdx.x % width;
    long long column = (long long)blockIdx.x * width + within;
    bool exists = column < operands.sizes.columns;
    constexpr int at_once = 8;
    float sum = 0;
    for (long long first = reader; exists && first < sums.groups; first += at_once * Readers) {
        float terms[at_once];
        UNROLLED(i, at_once) {
            long long group = first + i * Readers;
            terms[i] = group < sums.groups ? sums.of(blockIdx.y, group)[column] : 0;
        }
        UNROLLED(i, at_once)
            sum += terms[i];
    }
    by_reader[reader][within] = sum;
    __syncthreads();
    if (reader || !exists)
        return;
    UNROLLED(other, Readers - 1)
        sum += by_reader[other + 1][within];
    write_gradient(operands, blockIdx.y, column, sum);
}

#endif
