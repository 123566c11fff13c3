/* Decides what becomes of a call, and counts it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_ROUTE_H
#define KERNRANK_PRELOAD_LIBRARY_ROUTE_H

#include "preload/library/call.h"

/* True, with the status, if a winner took the call. Otherwise the caller hands it to call->blas,
 * and then gives that one's status to route_passed. */
bool route_classic(const struct classic_arguments *arguments, const struct blas *blas,
                   struct call *call, cublasStatus_t *status);
bool route_lt(const struct lt_arguments *arguments, const struct blas *blas, struct call *call,
              cublasStatus_t *status);
cublasStatus_t route_passed(struct call *call, cublasStatus_t status);

/* How many calls this thread has made. kernrank.torch learns from it which of PyTorch's functions
 * end in cuBLAS. */
unsigned kernrank_cublas_calls(void);

#endif
