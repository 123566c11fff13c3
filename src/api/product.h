/* What only the plan of a GEMM has: cuBLASLt, its scalars, and the heuristic's algorithm. */
#ifndef KERNRANK_API_PRODUCT_H
#define KERNRANK_API_PRODUCT_H

#include "preload/library/call.h"

struct product_plan {
    union runtime_scalar alpha, beta;
    struct recipe heuristic; /* for operands that are aligned as the problem says; may be empty */
};

/* Gives the call its GEMM and scalars, which lie in the plan. */
void product_describe(const struct problem *problem, struct product_plan *plan, struct call *call);
/* Gives it cuBLASLt and a handle, on the current device. */
bool product_find_cublas(struct call *call, int device);
/* For a call that has its operands: sets C, and the alignment if theirs is worse. Fails if cuBLAS
 * takes no operands that are aligned so badly. */
bool product_take_operands(struct call *call);
/* Asks for the call's algorithm. The recipe is left empty if cuBLASLt has none. */
void product_ask_heuristic(const struct call *call, struct recipe *recipe);

#endif
