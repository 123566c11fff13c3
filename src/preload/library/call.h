/* One call of the application's, in column-major form, and the stages that route.c takes it
 * through: it is described, matched with a winner, and launched or checked. */
#ifndef KERNRANK_PRELOAD_LIBRARY_CALL_H
#define KERNRANK_PRELOAD_LIBRARY_CALL_H

#include "preload/exchange.h"
#include "preload/library/scratch.h"

struct call {
    const struct blas *blas;
    struct exchange *exchange; /* NULL if the call is none of our business */
    enum verdict verdict;
    struct gemm gemm;

    cublasLtHandle_t handle;
    struct launch_site site;
    const void *alpha, *beta;
    const void *data[MAX_TENSORS]; /* by enum gemm_tensor; C is D unless it is another matrix */
    const void *scales[2];         /* of A and B */

    struct winner *winner;
    void *answer; /* the winner's, on the host, while the library's is awaited for a check */
};

/* The arguments that all of cuBLAS's GEMMs come to, and those of cuBLASLt once they are read. */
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

/* What the two have in common. The first fills in the call but for its stream and its epilogue;
 * `allows_tf32` is by the handle's math mode. */
enum verdict describe_product(const struct classic_arguments *given, enum gemm_math math,
                              bool allows_tf32, struct call *call);
/* Reads the scalars, unless they are on the device, and gives every field its canonical value. */
enum verdict describe_finish(struct call *call, bool scalars_on_host);

/* False if no winner with something to run has this footprint. */
bool match_is_possible(struct exchange *exchange, uint64_t footprint);
/* VERDICT_SEEN, with call->winner and the site's device; or the reason for none. */
enum verdict match_winner(struct call *call);

/* Any verdict but VERDICT_REPLACED leaves the call for the library to do. The status is a failure
 * only if a step failed after others had begun to overwrite the old result, which beta needs. */
enum verdict launch_winner(const struct call *call, cublasStatus_t *status);

/* Whether this call is the one to check. A call that is being captured never is. */
bool check_claim(const struct call *call);
/* As launch_winner, but keeps the answer in call->answer and puts the old result back. */
enum verdict check_begin(struct call *call, cublasStatus_t *status);
/* After the library has had the call. */
void check_end(struct call *call, bool succeeded);

#endif
