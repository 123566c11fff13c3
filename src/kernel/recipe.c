#include "kernel/recipe.h"

#include <string.h>

#include "base/text.h"

bool recipe_begin(struct recipe *recipe, const struct problem *problem,
                  const struct capacity *capacity, struct problem *largest, struct error *error) {
    recipe->capacity = *capacity;
    capacity_values(capacity, problem, recipe->sizes);
    return capacity_resize(capacity, capacity->most, problem, largest, error) ||
           error_prefix(error, "at its capacity");
}

void recipe_find_alignments(const struct problem *problem, int alignments[MAX_TENSORS]) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        int alignment = tensors[slot].alignment ? tensors[slot].alignment : RUNTIME_FULL_ALIGNMENT;
        bool is_passed =
            problem->operation->kernel_operands[slot] && tensors[slot].role != TENSOR_ABSENT;
        alignments[slot] = is_passed ? alignment : 0;
    }
}

struct runtime_step *recipe_add_step(struct recipe *recipe, struct runtime_step step) {
    VEC_PUSH(&recipe->steps, step);
    recipe->plain.steps = recipe->steps.items;
    return &recipe->steps.items[recipe->plain.step_count++];
}

void recipe_pass_pointers(struct runtime_step *step, const struct operation *operation,
                          unsigned taken) {
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (operation->kernel_operands[slot] &&
            !((operation->optional_operands & ~taken) >> slot & 1))
            step->arguments[step->argument_count++] =
                (struct runtime_argument){RUNTIME_OPERAND, slot};
    step->arguments[step->argument_count++].kind = RUNTIME_WORKSPACE;
    step->arguments[step->argument_count++].kind = RUNTIME_COUNTERS;
}

struct runtime_step *recipe_add_launch(struct recipe *recipe, const struct operation *operation,
                                       const char *kernel, struct runtime_geometry geometry) {
    struct runtime_step step = {.geometry = geometry};
    while (step.kernel < recipe->plain.kernel_count &&
           strcmp(recipe->kernels[step.kernel].text, kernel) != 0)
        step.kernel++;
    if (step.kernel == recipe->plain.kernel_count) {
        TEXT_COPY(recipe->kernels[step.kernel].text, kernel);
        recipe->plain.kernel_count++;
    }
    recipe_pass_pointers(&step, operation, 0);
    return recipe_add_step(recipe, step);
}

char *recipe_symbol(const struct recipe *recipe, int kernel, const struct strbuf *binary) {
    return source_is_standalone(recipe->source) ? source_find_symbol(binary, kernel)
                                                : xstrdup(recipe->kernels[kernel].text);
}

static bool check_target(const struct kernel_target *target, struct error *error) {
    return target->shared_bytes ||
           error_set(error, "the results do not give the GPU's limits; rank it again");
}

bool recipe_of_file(const char *path, const char *text, const struct problem *problem,
                    const struct kernel_target *target, const char *config, struct recipe *recipe,
                    struct error *error) {
    *recipe = (struct recipe){0};
    struct kernel_file *file =
        check_target(target, error) ? kernel_file_parse(path, text, error) : NULL;
    bool ok = file && kernel_file_build(file, problem, target, config, recipe, error);
    kernel_file_free(file);
    return ok;
}

static bool from_provider(const struct recipe_order *order, const char *provider,
                          const char *config, struct recipe *recipe, struct error *error) {
    const struct operation *operation = order->problem->operation;
    if (order->workspace_bytes < 0 || order->workspace_bytes > order->target.workspace_bytes)
        return error_set(error, "its workspace is not within the one that it was ranked with");
    if (order->file)
        return check_target(&order->target, error) &&
               kernel_file_build(order->file, order->problem, &order->target, config, recipe,
                                 error);
    for (const struct recipe_maker *maker = operation->recipe_makers; maker && maker->provider;
         maker++)
        if (strcmp(provider, maker->provider) == 0)
            return maker->make(order, config, recipe, error);
    const char *path = builtin_kernel_named(operation, provider);
    return path ? recipe_of_file(path, builtin_kernel_text(path), order->problem, &order->target,
                                 config, recipe, error)
                : error_set(error, "there is no kernel file called %.64s", provider);
}

static bool resolve(const struct recipe *recipe, int *expression, int64_t *number) {
    bool resolved = runtime_resolve(&recipe->plain, *expression, recipe->sizes, number);
    *expression = 0;
    return resolved;
}

static bool fix_step(const struct recipe *recipe, struct runtime_step *step) {
    bool ok = true;
    for (size_t i = 0; step->kernel != RUNTIME_MATMUL && i < COUNT_OF(step->geometry.grid); i++) {
        int64_t side = step->geometry.grid[i];
        ok &= resolve(recipe, &step->grid_expressions[i], &side) && side > 0 && side <= UINT32_MAX;
        step->geometry.grid[i] = (unsigned)side;
    }
    for (int i = 0; i < step->argument_count; i++)
        ok &= resolve(recipe, &step->arguments[i].expression, &step->arguments[i].value);
    return ok;
}

static bool fix_map(const struct recipe *recipe, struct runtime_map *map) {
    bool ok = resolve(recipe, &map->start.expression, &map->start.value);
    for (struct runtime_map_side *side = map->sides; side < map->sides + map->rank; side++)
        ok = ok && resolve(recipe, &side->size_expression, &side->size) &&
             resolve(recipe, &side->step_expression, &side->step_bytes);
    return ok;
}

/* Puts their values in place of all expressions. */
static bool fix_sizes(struct recipe *recipe, struct error *error) {
    struct runtime_matmul *matmul = &recipe->plain.matmul;
    size_t kept = 0;
    bool ok = true;
    for (int i = 0; i < RUNTIME_MATMUL_SIZES; i++)
        ok &= resolve(recipe, &matmul->size_expressions[i], runtime_matmul_size(matmul, i));
    for (size_t i = 0; i < recipe->maps.count; i++)
        ok &= fix_map(recipe, &recipe->maps.items[i]);
    for (size_t i = 0; ok && i < recipe->steps.count; i++) {
        struct runtime_step step = recipe->steps.items[i];
        int64_t wanted = 1;
        ok = resolve(recipe, &step.condition, &wanted) && (!wanted || fix_step(recipe, &step));
        if (wanted)
            recipe->steps.items[kept++] = step;
    }
    recipe->steps.count = kept;
    recipe->plain.step_count = (int)kept;
    VEC_FREE(&recipe->nodes);
    recipe->plain.nodes = NULL;
    recipe->plain.node_count = recipe->capacity.count = 0;
    return ok || error_set(error, "a grid or an argument is out of range at these sizes");
}

static bool check_capacity(const struct capacity *own, const struct capacity *wanted,
                           struct error *error) {
    return capacity_has_sizes_of(own, wanted) ||
           error_set(error,
                     own->count ? "it takes other sizes at run time" : "it was made for one size");
}

bool recipe_make(const struct recipe_order *order, struct recipe *recipe, struct error *error) {
    size_t length = strcspn(order->candidate, ":");
    SCOPED_PTR char *provider = xstrndup(order->candidate, length);
    const char *config = order->candidate + length + (order->candidate[length] == ':');
    *recipe = (struct recipe){0};
    bool ok = from_provider(order, provider, config, recipe, error) &&
              (order->capacity ? check_capacity(&recipe->capacity, order->capacity, error)
                               : fix_sizes(recipe, error));
    if (!ok)
        recipe_free(recipe);
    return ok;
}

void recipe_free(struct recipe *recipe) {
    free(recipe->source);
    free(recipe->folder);
    free(recipe->path);
    free(recipe->description);
    VEC_FREE(&recipe->steps);
    VEC_FREE(&recipe->maps);
    VEC_FREE(&recipe->nodes);
    *recipe = (struct recipe){0};
}
