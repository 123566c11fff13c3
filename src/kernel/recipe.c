#include "kernel/recipe.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

struct runtime_step *recipe_add_step(struct recipe *recipe, struct runtime_step step) {
    VEC_PUSH(&recipe->steps, step);
    recipe->plain.steps = recipe->steps.items;
    return &recipe->steps.items[recipe->plain.step_count++];
}

struct runtime_step *recipe_add_launch(struct recipe *recipe, const struct operation *operation,
                                       const struct kernel_launch *launch) {
    struct runtime_step step = {.geometry = launch->geometry};
    while (step.kernel < recipe->plain.kernel_count &&
           strcmp(recipe->kernels[step.kernel].text, launch->name.text) != 0)
        step.kernel++;
    if (step.kernel == recipe->plain.kernel_count)
        recipe->kernels[recipe->plain.kernel_count++] = launch->name;
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (operation->kernel_operands[slot])
            step.arguments[step.argument_count++] =
                (struct runtime_argument){RUNTIME_OPERAND, slot};
    step.arguments[step.argument_count++].kind = RUNTIME_WORKSPACE;
    step.arguments[step.argument_count++].kind = RUNTIME_COUNTERS;
    return recipe_add_step(recipe, step);
}

struct recipe recipe_of_build(const struct operation *operation, struct kernel_build *build) {
    struct recipe recipe = {.source = build->source};
    build->source = NULL;
    recipe.plain.workspace_bytes = build->workspace_bytes;
    recipe.plain.counter_bytes = build->counters * (int64_t)sizeof(unsigned);
    for (int i = 0; i < build->launch_count; i++)
        recipe_add_launch(&recipe, operation, &build->launches[i]);
    return recipe;
}

static bool from_kernel_file(const struct recipe_order *order, const char *path, const char *text,
                             const char *config, struct recipe *recipe, struct error *error) {
    struct kernel_build build;
    if (!kernel_build_once(path, text, order->problem, &order->target, config, &build, error))
        return false;
    *recipe = recipe_of_build(order->problem->operation, &build);
    recipe->folder = order->user_path ? file_folder_of(path) : NULL;
    kernel_build_free(&build);
    return true;
}

static bool from_provider(const struct recipe_order *order, const char *provider,
                          const char *config, struct recipe *recipe, struct error *error) {
    const struct operation *operation = order->problem->operation;
    if (order->workspace_bytes < 0 || order->workspace_bytes > order->target.workspace_bytes)
        return error_set(error, "its workspace is not within the one that it was ranked with");
    if (order->user_path)
        return from_kernel_file(order, order->user_path, order->user_text, config, recipe, error);
    for (const struct recipe_maker *maker = operation->recipe_makers; maker && maker->provider;
         maker++)
        if (strcmp(provider, maker->provider) == 0)
            return maker->make(order, config, recipe, error);
    const char *path = builtin_kernel_named(operation, provider);
    return path ? from_kernel_file(order, path, builtin_kernel_text(path), config, recipe, error)
                : error_set(error, "there is no kernel file called %.64s", provider);
}

bool recipe_make(const struct recipe_order *order, struct recipe *recipe, struct error *error) {
    size_t length = strcspn(order->candidate, ":");
    char *provider = xstrndup(order->candidate, length);
    const char *config = order->candidate + length + (order->candidate[length] == ':');
    *recipe = (struct recipe){0};
    bool ok = from_provider(order, provider, config, recipe, error);
    if (!ok)
        recipe_free(recipe);
    free(provider);
    return ok;
}

void recipe_free(struct recipe *recipe) {
    free(recipe->source);
    free(recipe->folder);
    VEC_FREE(&recipe->steps);
    *recipe = (struct recipe){0};
}
