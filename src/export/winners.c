#include "export/winners.h"

bool winner_recipe(const struct ranking *ranking, const struct row *row,
                   const struct strings *kernel_paths, struct recipe *recipe, struct error *error) {
    (void)kernel_paths;
    const struct conditions *conditions = ranking->conditions;
    struct recipe_order order = {
        &ranking->problem,
        kernel_target_of(&conditions->device, conditions->settings.workspace_mib << 20),
        row->candidate,
        row->lt_algo,
        row->epilogue_apart,
        row->workspace_bytes,
    };
    return recipe_make(&order, recipe, error);
}
