/* One GEMM described to cuBLASLt: its heuristics, and which configurations it accepts. */
#ifndef KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_MATMUL_H
#define KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_MATMUL_H

#include "operations/gemm/cublas/lt_config.h"
#include "operations/gemm/cublas/status.h"

enum { LT_HEURISTICS = 16 };
_Static_assert(sizeof(cublasLtMatmulAlgo_t) == sizeof(struct library_algo),
               "results keep it whole");

/* A configuration that passed the library's check. */
struct lt_kernel {
    struct lt_config config;
    union {
        cublasLtMatmulAlgo_t algo;
        struct library_algo saved;
    };
    int64_t workspace_bytes;
    double waves;
    unsigned traits;
};

struct lt_matmul {
    struct gpu *gpu;
    struct gemm g; /* column-major; its epilogue is the part that the library does */
    struct runtime_matmul codes;
    int64_t workspace_bytes;
    bool full_precision; /* no partial sums in a narrower type */
    struct runtime_descriptors described;

    struct lt_kernel heuristics[LT_HEURISTICS]; /* the library's default comes first */
    int heuristic_count;
    cublasStatus_t heuristic_status;
};

/* The workload gives the device, the bias, the scales and the exclusions; cublas_handles_get must
 * have succeeded. */
void lt_matmul_open(struct lt_matmul *matmul, const struct workload *workload, const struct gemm *g,
                    int64_t workspace_bytes);
void lt_matmul_close(struct lt_matmul *matmul);

cublasStatus_t lt_algo_init(const struct lt_matmul *matmul, int id, cublasLtMatmulAlgo_t *algo);
/* One that is an int; 0 if the library does not say. */
int lt_algo_capability(const cublasLtMatmulAlgo_t *algo, cublasLtMatmulAlgoCapAttributes_t which);

/* Takes about a microsecond. `error` may be NULL. Passing is no promise that the call succeeds. */
bool lt_matmul_check(const struct lt_matmul *matmul, const struct lt_config *config,
                     struct lt_kernel *kernel, struct error *error);
/* Completes a candidate that calls the kernel, and makes its recipe as from a saved row. Its
 * workspace so far is what it needs beside the kernel's. The description is left to the caller. */
bool lt_kernel_candidate(const struct workload *workload, const char *provider, const char *config,
                         const struct lt_kernel *kernel, struct candidate *candidate,
                         struct error *error);
void lt_kernel_describe(const struct lt_kernel *kernel, struct strbuf *out);

#endif
