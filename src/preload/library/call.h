/* One call of the application's, in column-major form. */
#ifndef KERNRANK_PRELOAD_LIBRARY_CALL_H
#define KERNRANK_PRELOAD_LIBRARY_CALL_H

#include "preload/exchange.h"
#include "preload/library/symbols.h"

struct call {
    const struct blas *blas;
    struct exchange *exchange; /* NULL if the call is none of our business */
    enum verdict verdict;
    struct gemm gemm;

    cublasLtHandle_t handle;
    CUstream stream;
    const void *alpha, *beta;
    const void *data[MAX_TENSORS]; /* by enum gemm_tensor; C is D unless it is another matrix */
    const void *scales[2];         /* of A and B */

    struct winner *winner;
    void *answer; /* the winner's, on the host, while the library's is awaited for a check */
};

/* The arguments that all of cuBLAS's GEMMs come to. */
struct classic_arguments {
    cublasHandle_t handle;
    cublasOperation_t ta, tb;
    int64_t m, n, k;
    const void *alpha, *beta;
    struct classic_matrix {
        const void *data;
        cudaDataType_t type;
        int64_t ld, stride;
    } a, b, c;
    int64_t batch;
    cublasComputeType_t compute;
    cublasGemmAlgo_t algo;
};

struct lt_arguments {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    const void *alpha, *beta;
    struct lt_matrix {
        const void *data;
        cublasLtMatrixLayout_t layout;
    } a, b, c, d;
    const cublasLtMatmulAlgo_t *algo;
    cudaStream_t stream;
};

/* These fill in the call, and give VERDICT_SEEN or the reason to pass it through. */
enum verdict describe_classic(const struct classic_arguments *arguments, struct call *call);
enum verdict describe_lt(const struct lt_arguments *arguments, struct call *call);
/* gemm_footprint of the call, at a tenth of the cost of describing it. */
uint64_t lt_footprint(const struct lt_arguments *arguments, const struct blas *blas);

/* What the two have in common. */
struct call_types {
    cudaDataType_t a, b, d;
    cublasComputeType_t compute;
    bool allows_tf32; /* by the handle's math mode */
};
enum verdict describe_types(struct call_types codes, struct gemm *gemm);
/* Reads the scalars, unless they are on the device, and gives every field its canonical value. */
enum verdict describe_finish(struct call *call, bool scalars_on_host);

#endif
