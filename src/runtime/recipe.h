/* A recipe is a candidate as plain data: the steps of one call, and the conditions under which they
 * hold. The race, `apply` and an exported header all run it with the same code. That code is C11
 * and C++17 at once, needs nothing else of kernrank, and never prints or aborts. */
#ifndef RUNTIME_RECIPE_H
#define RUNTIME_RECIPE_H

#include "runtime/expression.h"

enum {
    RUNTIME_MAX_OPERANDS = 10,
    RUNTIME_MAX_SIZES = 20,
    RUNTIME_MAX_SCALARS = 4,
    RUNTIME_MAX_KERNELS = 4,
    RUNTIME_MAX_ARGUMENTS = 36,
    RUNTIME_MAX_MAPS = 4,
    RUNTIME_MAP_RANK = 5,
    RUNTIME_MAP_BYTES = 128, /* once it is encoded */
    RUNTIME_MATMUL_SIZES = 10,
    RUNTIME_FULL_ALIGNMENT = 256 /* of the workspace, and of operands by default */
};

enum runtime_argument_type {
    RUNTIME_CONSTANT,  /* `value` itself */
    RUNTIME_OPERAND,   /* operand number `which`, plus `value` bytes */
    RUNTIME_WORKSPACE, /* the workspace, plus `value` bytes */
    RUNTIME_COUNTERS,
    RUNTIME_MAP /* tensor map number `which`, by value */
};

/* Every argument but a map is 64 bits wide, and a narrower parameter takes the low ones. A
 * kernel's last parameter may be a structure of several.
 *
 * Here and below, an expression that is not 0 gives a number from the sizes of the call. The number
 * that stands beside it is then its value at the largest sizes that the recipe takes. */
struct runtime_argument {
    int kind, which;
    int64_t value;
    int expression; /* of `value` */
};

/* A step that calls cuBLASLt has these arguments. It reads the old result from D. */
enum {
    RUNTIME_A,
    RUNTIME_B,
    RUNTIME_D,
    RUNTIME_BIAS,
    RUNTIME_LIBRARY_WORKSPACE,
    RUNTIME_A_SCALES,
    RUNTIME_B_SCALES,
    RUNTIME_MATMUL_ARGUMENTS
};
/* Values of cublasLtMatmulMatrixScale_t, which older headers lack. */
enum {
    RUNTIME_SCALE_SCALAR,
    RUNTIME_SCALE_OUTER_VEC = 3,
    RUNTIME_SCALE_VEC128,
    RUNTIME_SCALE_BLK128X128
};
enum { RUNTIME_MATMUL = -1 };

struct runtime_geometry {
    unsigned grid[3], block[3];
    unsigned cluster[3];   /* in blocks; all zeros for none */
    unsigned shared_bytes; /* dynamic */
    int overlaps; /* may start before the previous launch ends, and waits for it by itself */
};

struct runtime_step {
    int kernel; /* its number among the recipe's, or RUNTIME_MATMUL */
    struct runtime_geometry geometry;
    int grid_expressions[3]; /* of the sides of the grid */
    int condition;           /* an expression; the step is left out of a call in which it gives 0 */
    int spares_result;       /* it is known to write the workspace alone */
    int argument_count;
    struct runtime_argument arguments[RUNTIME_MAX_ARGUMENTS];
    int maps_parameter; /* the place of the kernel's parameter for all the maps; 0 for none */
};

/* The first side's elements adjoin, so it has no step. */
struct runtime_map_side {
    int64_t size, step_bytes;
    int size_expression, step_expression;
};

/* A tensor map, through which the TMA unit copies boxes of an operand or of the workspace. */
struct runtime_map {
    unsigned rank; /* 0 for a map that keeps its place but is not encoded */
    unsigned element_bytes, swizzle_bytes, promote_bytes;
    unsigned rounds_to_tf32;
    uint32_t box[RUNTIME_MAP_RANK];
    struct runtime_argument start;
    struct runtime_map_side sides[RUNTIME_MAP_RANK];
};

/* A column-major product. The first eight members are cuBLASLt's own codes. */
struct runtime_matmul {
    unsigned a_type, b_type, d_type, scale_type, compute_type, ta, tb, epilogue;
    int64_t m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c;
    double alpha, beta;
    uint64_t algo[8];                           /* the words of a cublasLtMatmulAlgo_t */
    int size_expressions[RUNTIME_MATMUL_SIZES]; /* of the members from `m` to `stride_c` */
    unsigned a_scale_mode, b_scale_mode, accumulates_fast;
};

RUNTIME_FUNCTION int64_t *runtime_matmul_size(struct runtime_matmul *g, int index) {
    int64_t *const sizes[RUNTIME_MATMUL_SIZES] = {&g->m,        &g->n,       &g->k,   &g->batch,
                                                  &g->lda,      &g->ldb,     &g->ldc, &g->stride_a,
                                                  &g->stride_b, &g->stride_c};
    return sizes[index];
}

struct runtime_machine {
    const char *gpu; /* its name */
    int sm_count;
    int64_t cublaslt; /* as cublasLtGetVersion gives it */
};

/* The entry point that a call comes through decides what its sizes and scalars are. The sizes also
 * stand for whatever else must agree, such as types and transposes. */
struct runtime_problem {
    int64_t sizes[RUNTIME_MAX_SIZES];
    double scalars[RUNTIME_MAX_SCALARS];
};

struct runtime_recipe {
    struct runtime_problem problem;
    int alignments[RUNTIME_MAX_OPERANDS]; /* powers of two; 0 for an operand that is not used */
    int64_t workspace_bytes;              /* holds anything at the start of a call */
    int64_t counter_bytes;                /* zero at the start of a call, which leaves them so */

    const struct runtime_step *steps;
    int step_count, kernel_count;
    const struct runtime_node *nodes; /* of all its expressions */
    int node_count;
    struct runtime_matmul matmul; /* what its steps ask of cuBLASLt; all zeros if none does */
    const struct runtime_map *maps;
    int map_count;
};

RUNTIME_FUNCTION int runtime_has_matmul(const struct runtime_recipe *recipe) {
    return recipe->matmul.m > 0;
}

/* Sets the number from its expression, if it has one. Says whether that could be evaluated. */
RUNTIME_FUNCTION int runtime_resolve(const struct runtime_recipe *recipe, int expression,
                                     const int64_t *sizes, int64_t *number) {
    return !expression || runtime_evaluate(recipe->nodes, expression, sizes, number);
}

/* What the recipe asks of cuBLASLt in a call with these sizes. */
RUNTIME_FUNCTION int runtime_resolve_matmul(const struct runtime_recipe *recipe,
                                            const int64_t *sizes, struct runtime_matmul *g) {
    *g = recipe->matmul;
    for (int i = 0; i < RUNTIME_MATMUL_SIZES; i++)
        if (!runtime_resolve(recipe, g->size_expressions[i], sizes, runtime_matmul_size(g, i)))
            return 0;
    return 1;
}

#endif
