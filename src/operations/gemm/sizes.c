#include "operations/gemm/sizes.h"

#include "base/integer.h"

struct gemm_sizes gemm_sizes_of(const struct gemm *g) {
    return (struct gemm_sizes){{g->m},   {g->n},   {g->k},        {g->batch},    {g->lda},
                               {g->ldb}, {g->ldc}, {g->stride_a}, {g->stride_b}, {g->stride_c}};
}

bool gemm_sizes_of_call(const struct problem *largest, struct recipe *recipe,
                        struct gemm_sizes *sizes, struct error *error) {
    struct problem marked = formula_mark_sizes(recipe, largest);
    struct gemm g = gemm_column_major(gemm_of(&marked));
#define SIZE(member) formula_of_marked(recipe, g.member)
    *sizes =
        (struct gemm_sizes){SIZE(m),   SIZE(n),   SIZE(k),        SIZE(batch),    SIZE(lda),
                            SIZE(ldb), SIZE(ldc), SIZE(stride_a), SIZE(stride_b), SIZE(stride_c)};
#undef SIZE
    return g.align > 0 || error_set(error, "align cannot be given at run time");
}

struct formula gemm_sizes_alignment(const struct gemm *g, const struct gemm_sizes *sizes,
                                    enum gemm_tensor tensor) {
    struct gemm_types types = gemm_types_of(g);
    int64_t bytes = gemm_element_bytes(&types, tensor == GEMM_D ? types.d : types.a);
    struct formula steps =
        tensor == GEMM_A   ? formula_apply(RUNTIME_BIT_OR, sizes->lda, sizes->stride_a)
        : tensor == GEMM_B ? formula_apply(RUNTIME_BIT_OR, sizes->ldb, sizes->stride_b)
                           : formula_apply(RUNTIME_BIT_OR, sizes->ldc, sizes->stride_c);
    return formula_gcd(formula_multiply(steps, formula_of(bytes)),
                       formula_of(GREATER(g->align, bytes)));
}

struct scale_steps gemm_scale_steps(int scaling, const struct gemm_sizes *sizes) {
    enum { PADDED_TO = 4 }; /* the scales of a block of rows */
    struct formula none = formula_of(0), one = formula_of(1), block = formula_of(SCALE_BLOCK);
    struct scale_steps steps = {0};
    if (scaling == SCALING_ROW)
        steps = (struct scale_steps){one, none, sizes->m, one, none, sizes->n};
    if (scaling == SCALING_BLOCK) {
        struct formula k_blocks = formula_ceil_div(sizes->k, block);
        struct formula row = formula_round_up(k_blocks, formula_of(PADDED_TO));
        steps = (struct scale_steps){
            row, one,      formula_multiply(row, formula_ceil_div(sizes->m, block)),
            one, sizes->n, formula_multiply(sizes->n, k_blocks)};
    }
    if (sizes->batch.value == 1)
        steps.a_batch = steps.b_batch = none;
    return steps;
}

void gemm_sizes_store(const struct gemm_sizes *sizes, struct runtime_matmul *matmul) {
    const struct formula all[RUNTIME_MATMUL_SIZES] = {
        sizes->m,   sizes->n,   sizes->k,        sizes->batch,    sizes->lda,
        sizes->ldb, sizes->ldc, sizes->stride_a, sizes->stride_b, sizes->stride_c};
    for (int i = 0; i < RUNTIME_MATMUL_SIZES; i++) {
        *runtime_matmul_size(matmul, i) = all[i].value;
        matmul->size_expressions[i] = all[i].expression;
    }
}
