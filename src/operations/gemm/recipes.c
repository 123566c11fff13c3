/* The recipes of the GEMM candidates that call cuBLASLt. */
#include "base/integer.h"
#include "operations/gemm/library_types.h"
#include "operations/gemm/realign/panel_steps.h"

static bool set_matmul(const struct recipe_order *order, const struct gemm *g,
                       const struct gemm_sizes *sizes, int64_t workspace_at, struct recipe *recipe,
                       struct error *error) {
    struct library_algo algo;
    if (!order->lt_algo || !library_algo_parse(order->lt_algo, &algo))
        return error_set(error, "the results do not hold its cuBLASLt algorithm; rank it again");
    recipe->plain.matmul = library_matmul_of(g);
    gemm_sizes_store(sizes, &recipe->plain.matmul);
    memcpy(recipe->plain.matmul.algo, algo.words, sizeof algo.words);
    recipe->plain.workspace_bytes =
        round_up(GREATER(order->workspace_bytes, workspace_at), RUNTIME_FULL_ALIGNMENT);
    return true;
}

/* One algorithm with nothing around it takes any sizes, whatever its name says. */
static bool from_algorithm(const struct recipe_order *order, const char *config,
                           struct recipe *recipe, struct error *error) {
    struct capacity capacity = {0};
    struct problem largest;
    struct gemm_sizes sizes;
    if (order->capacity && !text_starts_with(config, "default"))
        capacity = *order->capacity;
    if (!recipe_begin(recipe, order->problem, &capacity, &largest, error) ||
        !gemm_sizes_of_call(&largest, recipe, &sizes, error))
        return false;
    struct gemm g = gemm_column_major(gemm_of(&largest));
    add_product_step(recipe);
    return set_matmul(order, &g, &sizes, 0, recipe, error);
}

static bool from_cublaslt(const struct recipe_order *order, const char *config,
                          struct recipe *recipe, struct error *error) {
    struct panel_plan plan;
    if (!order->epilogue_apart)
        return from_algorithm(order, config, recipe, error);
    if (!panel_plan_begin(&plan, order->problem, &order->target, config, recipe, error))
        return false;
    struct gemm product = plan.g;
    product.epilogue = 0;
    recipe->rounds_early =
        library_result_is_narrow(gemm_types_of(&plan.g)) && plan.g.epilogue & EPILOGUE_BIAS;
    add_product_step(recipe);
    add_epilogue_step(&plan);
    return set_matmul(order, &product, &plan.sizes, 0, recipe, error);
}

static bool from_realign(const struct recipe_order *order, const char *config,
                         struct recipe *recipe, struct error *error) {
    struct gemm g;
    struct tiling tiling;
    struct panel_plan plan;
    if (!tiling_of_config(order->problem, order->target.workspace_bytes, config, &g, &tiling, NULL,
                          error) ||
        !panel_plan_begin(&plan, order->problem, &order->target, config, recipe, error))
        return false;
    struct gemm_sizes piece = tiling_piece_sizes(&g, &tiling, &plan.sizes);
    add_realign_steps(&plan, &tiling, &piece);
    recipe->rounds_early = tiling.rounds_early;
    if (!formula_require(recipe, tiling_suits(&g, &tiling, &plan.sizes)))
        return error_set(error, TILING_UNSUITED);
    return set_matmul(order, &tiling.piece, &piece, tiling.library_at, recipe, error);
}

const struct recipe_maker gemm_recipe_makers[] = {
    {"cublaslt", from_cublaslt},
    {"realign", from_realign},
    {0},
};
