#include "operations/gemm/sizes.h"

struct gemm_sizes gemm_sizes_of(const struct gemm *g) {
    return (struct gemm_sizes){{g->m},   {g->n},   {g->k},        {g->batch},    {g->lda},
                               {g->ldb}, {g->ldc}, {g->stride_a}, {g->stride_b}, {g->stride_c}};
}

bool gemm_sizes_within(const struct problem *problem, const struct capacity *capacity,
                       struct recipe *recipe, struct gemm_sizes *sizes, struct error *error) {
    /* Each listed size becomes its number, negated, and is found again wherever order=row puts it.
     */
    struct problem marked = *problem;
    for (int i = 0; i < capacity->count; i++)
        dimension_set_size(capacity->sizes[i], &marked, -1 - i);
    struct gemm g = gemm_column_major(gemm_of(&marked));
    *sizes = gemm_sizes_of(&g);
    struct formula *all[] = {&sizes->m,        &sizes->n,       &sizes->k,   &sizes->batch,
                             &sizes->lda,      &sizes->ldb,     &sizes->ldc, &sizes->stride_a,
                             &sizes->stride_b, &sizes->stride_c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i]->value < 0)
            *all[i] = formula_size(recipe, capacity, (int)(-1 - all[i]->value));
    return g.align > 0 || error_set(error, "align cannot be given at run time");
}

void gemm_sizes_ask(const struct gemm_sizes *sizes, struct runtime_matmul *matmul) {
    const struct formula all[RUNTIME_MATMUL_SIZES] = {
        sizes->m,   sizes->n,   sizes->k,        sizes->batch,    sizes->lda,
        sizes->ldb, sizes->ldc, sizes->stride_a, sizes->stride_b, sizes->stride_c};
    for (int i = 0; i < RUNTIME_MATMUL_SIZES; i++) {
        *runtime_matmul_size(matmul, i) = all[i].value;
        matmul->size_expressions[i] = all[i].expression;
    }
}
