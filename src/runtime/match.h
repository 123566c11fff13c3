/* Whether a recipe may take a call. */
#ifndef RUNTIME_MATCH_H
#define RUNTIME_MATCH_H

#include <string.h>

#include "runtime/recipe.h"

enum runtime_mismatch {
    RUNTIME_OTHER_SIZES = 1,
    RUNTIME_OTHER_SCALARS = 2,
    RUNTIME_MISALIGNED = 4, /* or an operand is null */
    RUNTIME_OTHER_GPU = 8,
    RUNTIME_FEWER_SMS = 16,
    RUNTIME_OTHER_LIBRARY = 32
};

/* These two give every mismatch as a bit. This one compares where a recipe was ranked, whose
 * kernels may count on all those SMs, with where it is to run. */
RUNTIME_FUNCTION unsigned runtime_match_machine(const struct runtime_machine *ranked,
                                                const struct runtime_machine *here) {
    return (strcmp(ranked->gpu, here->gpu) != 0 ? (unsigned)RUNTIME_OTHER_GPU : 0) |
           (ranked->sm_count > here->sm_count ? (unsigned)RUNTIME_FEWER_SMS : 0) |
           (ranked->cublaslt != here->cublaslt ? (unsigned)RUNTIME_OTHER_LIBRARY : 0);
}

RUNTIME_FUNCTION unsigned runtime_match(const struct runtime_recipe *recipe,
                                        const struct runtime_problem *problem,
                                        const void *const *operands) {
    unsigned found = 0;
    if (memcmp(recipe->problem.sizes, problem->sizes, sizeof problem->sizes) != 0)
        found |= RUNTIME_OTHER_SIZES;
    for (int i = 0; i < RUNTIME_MAX_SCALARS; i++)
        if (recipe->problem.scalars[i] != problem->scalars[i])
            found |= RUNTIME_OTHER_SCALARS;
    for (int i = 0; i < RUNTIME_MAX_OPERANDS; i++) {
        uintptr_t alignment = (uintptr_t)recipe->alignments[i];
        if (alignment && (!operands[i] || (uintptr_t)operands[i] & (alignment - 1)))
            found |= RUNTIME_MISALIGNED;
    }
    return found;
}

#endif
