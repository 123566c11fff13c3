/* A problem of any operation in the form by which calls are matched with winners. */
#ifndef KERNRANK_PRELOAD_CALLED_H
#define KERNRANK_PRELOAD_CALLED_H

#include "preload/ledger.h"
#include "runtime/recipe.h"

bool called_is_gemm(const struct problem *problem);
/* As a call of cuBLAS shows it: column-major, with its scalars in the accumulator's type and its
 * scales, which are on the device, at 1. All zeros for another operation. */
struct gemm called_gemm(const struct problem *problem);
/* For another operation the sizes are those of its fields, in their order, and the last is a hash
 * of the operation's name and all else that a winner depends on. The hash is never 0, and a GEMM
 * has 0 in that place. */
struct runtime_problem called_problem(const struct problem *problem);
/* Of another operation than GEMM. A list of counts cannot go to another process, so its field takes
 * the default. */
struct ledger_problem called_for_ledger(const struct problem *problem);
/* The entry as a problem, with its count. Fails if the grammar has no such problem. */
bool called_from_ledger(const struct ledger_entry *entry, struct problem *problem);

#endif
