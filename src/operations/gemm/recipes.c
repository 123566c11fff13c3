/* The recipes of the GEMM candidates that call cuBLASLt. */
#include "base/integer.h"
#include "operations/gemm/library_types.h"
#include "operations/gemm/realign/panel_steps.h"
#include "operations/gemm/sizes.h"

static bool set_matmul(const struct recipe_order *order, const struct gemm *g, int64_t workspace_at,
                       struct recipe *recipe, struct error *error) {
    struct library_algo algo;
    if (!order->lt_algo || !library_algo_parse(order->lt_algo, &algo))
        return error_set(error, "the results do not hold its cuBLASLt algorithm; rank it again");
    recipe->plain.matmul = library_matmul_of(g);
    memcpy(recipe->plain.matmul.algo, algo.words, sizeof algo.words);
    recipe->plain.workspace_bytes =
        round_up(GREATER(order->workspace_bytes, workspace_at), RUNTIME_FULL_ALIGNMENT);
    return true;
}

static bool from_cublaslt(const struct recipe_order *order, const char *config,
                          struct recipe *recipe, struct error *error) {
    if (order->capacity && (order->epilogue_apart || strcmp(config, "default") == 0))
        return error_set(error, "it was made for one size");
    struct gemm_sizes sizes;
    if (!gemm_sizes_within(order->problem,
                           order->capacity ? order->capacity : &(struct capacity){0}, recipe,
                           &sizes, error))
        return false;
    struct gemm g = gemm_column_major(gemm_of(order->problem)), product = g;
    add_product_step(recipe);
    if (order->epilogue_apart) {
        product.epilogue = 0;
        recipe->rounds_early =
            library_result_is_narrow(gemm_types_of(&g)) && g.epilogue & EPILOGUE_BIAS;
        add_epilogue_step(&g, recipe);
    }
    if (!set_matmul(order, &product, 0, recipe, error))
        return false;
    gemm_sizes_ask(&sizes, &recipe->plain.matmul);
    return !order->epilogue_apart ||
           add_panel_kernels(order->problem, &order->target, recipe, error);
}

static bool from_realign(const struct recipe_order *order, const char *config,
                         struct recipe *recipe, struct error *error) {
    struct gemm g = gemm_column_major(gemm_of(order->problem));
    struct tiling tiling;
    if (!tiling_applies(&g, error) ||
        !tiling_parse(&config, &g, order->target.workspace_bytes, &tiling, error))
        return false;
    add_realign_steps(&g, &tiling, recipe);
    recipe->rounds_early = tiling.rounds_early;
    return set_matmul(order, &tiling.piece, tiling.library_at, recipe, error) &&
           add_panel_kernels(order->problem, &order->target, recipe, error);
}

const struct recipe_maker gemm_recipe_makers[] = {
    {"cublaslt", from_cublaslt},
    {"realign", from_realign},
    {0},
};
