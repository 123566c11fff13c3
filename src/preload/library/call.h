/* One call, and the stages that route.c and libkernrank take it through: it is described, matched
 * with a winner, launched or checked, and counted. */
#ifndef KERNRANK_PRELOAD_LIBRARY_CALL_H
#define KERNRANK_PRELOAD_LIBRARY_CALL_H

#include "preload/library/blas.h"
#include "preload/library/mapping.h"
#include "preload/library/scratch.h"

/* Between VECTOR_BYTES and RUNTIME_FULL_ALIGNMENT no kernel cares how a pointer is aligned. */
enum { VECTOR_BYTES = 16, BIAS_ALIGNMENT = 16 };

/* An operation other than GEMM leaves whatever concerns cuBLAS zero. */
struct call {
    const struct blas *blas;
    const struct mapping *mapping;
    struct exchange *exchange; /* the mapping's; NULL if the call is none of our business */
    enum verdict verdict;
    struct gemm gemm;  /* column-major */
    bool is_lt;        /* it came through cublasLtMatmul */
    bool is_traced;    /* the tracer has been told of its problem */
    bool is_rehearsal; /* the caller is timing the winner, and weighs the host's time itself */

    cublasLtHandle_t handle;
    struct launch_site site;
    const void *alpha, *beta;
    /* By slot. A GEMM's C is D unless it is another matrix, and its slots for scales also hold the
     * single scales of whole operands. */
    const void *data[MAX_TENSORS];
    bool reads_result; /* its old value, as with a beta that is not 0 */

    struct runtime_machine machine; /* its GPU is NULL until it has been found */
    struct winner *winner;
    int64_t key[RUNTIME_SPAN_KEYS]; /* in the winner's table */
    void *answer; /* the winner's, on the host, while the library's is awaited for a check */
};

static inline bool call_has_aligned_scales(const struct call *call) {
    return ((uintptr_t)call->data[GEMM_A_SCALES] | (uintptr_t)call->data[GEMM_B_SCALES]) %
               SCALES_ALIGNMENT ==
           0;
}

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
/* Gives m, n and k, or n, m and k, at a tenth of the cost of describing the call. */
void lt_leading_sizes(const struct lt_arguments *arguments, const struct blas *blas,
                      int64_t sizes[LEADING_SIZES]);

/* What the two have in common. The first fills in the call but for its stream and its epilogue;
 * `allows_tf32` is by the handle's math mode. */
enum verdict describe_product(const struct classic_arguments *given, enum gemm_math math,
                              bool allows_tf32, struct call *call);
/* Reads the scalars, unless they are on the device, and gives every field its canonical value. */
enum verdict describe_finish(struct call *call, bool scalars_on_host);

/* Where some winner might take a call of these m, n and k, or n, m and k, that is not described
 * yet. */
enum prospect { PROSPECT_NONE, PROSPECT_IN_GRAPH, PROSPECT_ANYWHERE };
enum prospect match_prospect(const struct call *call, const int64_t sizes[LEADING_SIZES]);
/* The first finds the machine. The second finds the state of the stream too, and gives VERDICT_SEEN
 * if it can. */
bool call_find_gpu(struct call *call);
enum verdict call_locate(struct call *call);
/* VERDICT_SEEN, with call->winner and the call located; or the reason for none. The problem is as
 * called.h gives it. */
enum verdict match_winner(struct call *call, const struct runtime_problem *problem);
/* For a call that is VERDICT_NOT_RANKED: VERDICT_PAST_SPAN, with the table's first entry as the
 * winner, if only the keys' values keep it out of a table. */
enum verdict match_past_span(struct call *call, const struct runtime_problem *problem);
enum { EXPLANATION_BYTES = 1536 };
/* Writes what to do about VERDICT_OTHER_LIBRARY or VERDICT_OTHER_GPU. */
void match_explain(const struct call *call, char text[EXPLANATION_BYTES]);

/* Any verdict but VERDICT_REPLACED leaves the call for the library to do. The status is a failure
 * only if a step failed after others had begun to overwrite an old result that is read. The
 * thread's capture mode must be relaxed, since another thread's capture would forbid loading and
 * allocating, though neither disturbs it. */
enum verdict launch_winner(const struct call *call, cublasStatus_t *status);
/* As launch_winner, for a recipe that is one call of cuBLASLt. */
enum verdict launch_product(const struct call *call, const struct runtime_recipe *recipe,
                            cublasStatus_t *status);

/* Counts the call under its verdict, and gives its entry if it has one. `problem` is NULL for a
 * GEMM. */
struct ledger_entry *call_count(const struct call *call, const struct ledger_problem *problem);

/* Whether this call is the one to check. A call that is being captured never is. */
bool check_claim(const struct call *call);
/* As launch_winner, but keeps the answer in call->answer and puts the old result back. */
enum verdict check_begin(struct call *call, cublasStatus_t *status);
/* After the library has had the call. */
void check_end(struct call *call, bool succeeded);

#endif
