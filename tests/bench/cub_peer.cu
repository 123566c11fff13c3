/* CUB's reduction of each row of a matrix, as a library for peers.py. Compiled with -DELEMENT=TYPE
 * and one of -DFUNC_sum, -DFUNC_max, -DFUNC_norm1, -DFUNC_norm2 and -DFUNC_argmax. */
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

using element = ELEMENT;
using wide = cuda::std::conditional_t<sizeof(element) == 8, double, float>;

/* Offsets are computed, so that reading them costs CUB nothing. */
struct row_start {
    int length;
    __host__ __device__ int operator()(int row) const {
        return row * length;
    }
};

static auto starts(int length) {
    return thrust::make_transform_iterator(thrust::make_counting_iterator(0), row_start{length});
}

struct term {
    __host__ __device__ wide operator()(wide x) const {
#ifdef FUNC_norm2
        return x * x;
#else
        return x < 0 ? -x : x;
#endif
    }
};

struct result {
    __host__ __device__ element operator()(wide x) const {
#ifdef FUNC_norm2
        x = sqrt(x);
#endif
        return element(x);
    }
};

/* As in CUB, a call without scratch memory only says how much it needs. The answers of argmax are
 * pairs of a 32-bit index and a value; the others are elements. */
extern "C" int cub_reduce(void *scratch, size_t *bytes, const element *matrix, void *answers,
                          int rows, int length) {
    auto begin = starts(length);
#ifdef FUNC_argmax
    auto *out = static_cast<cub::KeyValuePair<int, element> *>(answers);
    return rows == 1
               ? cub::DeviceReduce::ArgMax(scratch, *bytes, matrix, &out->value, &out->key, length)
               : cub::DeviceSegmentedReduce::ArgMax(scratch, *bytes, matrix, out, rows, begin,
                                                    begin + 1);
#else
#if defined FUNC_norm1 || defined FUNC_norm2
    auto in = thrust::make_transform_iterator(matrix, term{});
#else
    auto in = matrix; /* from a plain pointer CUB loads vectors */
#endif
#ifdef FUNC_max
    cuda::maximum<wide> fold;
    wide start = -INFINITY;
#else
    cuda::std::plus<wide> fold;
    wide start = 0;
#endif
    auto out = thrust::make_transform_output_iterator(static_cast<element *>(answers), result{});
    return rows == 1 ? cub::DeviceReduce::Reduce(scratch, *bytes, in, out, length, fold, start)
                     : cub::DeviceSegmentedReduce::Reduce(scratch, *bytes, in, out, rows, begin,
                                                          begin + 1, fold, start);
#endif
}
