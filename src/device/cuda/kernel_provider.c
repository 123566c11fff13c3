/* Makes a provider of each kernel file, built in or a user's. */
#include "device/cuda/module.h"
#include "kernel/declared/floor.h"

struct loaded_file {
    struct loaded_file *next;
    struct kernel_file *file;
    struct user_file user; /* all zeros for a built-in file */
};

/* A recipe whose source is being compiled. */
struct requested {
    char *config;
    struct recipe recipe;
};

struct kernel_search {
    struct gpu *gpu;
    const struct workload *workload;
    const struct loaded_file *loaded;
    struct kernel_target target;
    struct kernel_space *space; /* NULL if only the named candidates can run */
    size_t listed;              /* how far down the list of configurations the proposals have got */
    struct VEC_OF(struct requested) requested;
};

static void *open_search(const struct provider *provider, const struct workload *workload,
                         struct error *error) {
    struct kernel_search search = {gpu_of(workload->device), workload, provider->data,
                                   gpu_target_for(workload)};
    const struct kernel_file *file = search.loaded->file;
    if (workload->capacity.count && provider->kind != PROVIDER_FLOOR)
        search.space =
            kernel_space_open(file, workload->problem, &workload->capacity, &search.target, error);
    if (!search.space)
        search.space = kernel_space_open(file, workload->problem, NULL, &search.target, error);
    return search.space || workload_names(workload, provider->name)
               ? xmemdup(&search, sizeof search)
               : NULL;
}

static void requested_free(struct requested *requested) {
    free(requested->config);
    recipe_free(&requested->recipe);
}

static void close_search(void *state) {
    struct kernel_search *search = state;
    modules_drop_unused(search->gpu);
    kernel_space_close(search->space);
    VEC_FREE_WITH(&search->requested, requested_free);
    free(search);
}

/* The first configuration, with all sizes compiled in. */
static void propose_baseline(const struct kernel_search *search, struct proposals *proposals) {
    SCOPED(strings) first = {0};
    struct error ignored;
    struct kernel_space *exact = kernel_space_open(search->loaded->file, search->workload->problem,
                                                   NULL, &search->target, &ignored);
    if (exact && kernel_space_is_baseline(exact)) {
        kernel_space_list(exact, 0, 1, &first);
        proposals_add(proposals, first.items[0]);
    }
    kernel_space_close(exact);
}

static void propose_from_list(struct kernel_search *search, struct proposals *proposals,
                              size_t until) {
    SCOPED(strings) next = {0};
    while (proposals->configs.count < until && search->listed < kernel_space_size(search->space)) {
        kernel_space_list(search->space, search->listed++, 1, &next);
        proposals_add(proposals, next.items[next.count - 1]);
    }
}

static void propose(void *state, struct proposals *proposals) {
    struct kernel_search *search = state;
    if (proposals->round == 0 && kernel_file_role(search->loaded->file) == ROLE_BASELINE)
        propose_baseline(search, proposals);
    if (proposals->round == 0 || !search->space)
        return;
    /* A part of each batch goes on down the list, so that a local best does not hold the search. */
    propose_from_list(search, proposals,
                      proposals->round == 1 ? proposals->wanted : proposals->wanted / 4);
    for (size_t i = 0; i < proposals->leaders->count && !proposals_full(proposals); i++) {
        SCOPED(strings) near = {0};
        kernel_space_neighbours(search->space, proposals->leaders->items[i], &near);
        for (size_t j = 0; j < near.count && !proposals_full(proposals); j++)
            proposals_add(proposals, near.items[j]);
    }
    propose_from_list(search, proposals, proposals->wanted);
}

static bool build(const struct kernel_search *search, const char *config, struct recipe *recipe,
                  struct error *error) {
    return kernel_file_build(search->loaded->file, search->workload->problem, &search->target,
                             config, recipe, error);
}

static void request(void *state, const char *config) {
    struct kernel_search *search = state;
    struct recipe recipe;
    struct error ignored; /* prepare meets it again */
    if (!build(search, config, &recipe, &ignored))
        return;
    module_expect(search->gpu, recipe.source, recipe.folder);
    VEC_PUSH(&search->requested, (struct requested){xstrdup(config), recipe});
}

static bool take_requested(struct kernel_search *search, const char *config,
                           struct recipe *recipe) {
    for (size_t i = 0; i < search->requested.count; i++) {
        struct requested *requested = &search->requested.items[i];
        if (strcmp(requested->config, config) == 0) {
            *recipe = requested->recipe;
            free(requested->config);
            VEC_REMOVE(&search->requested, i);
            return true;
        }
    }
    return false;
}

static enum readiness prepare(void *state, const char *config, struct candidate *candidate,
                              struct error *error) {
    const struct loaded_file *loaded = ((const struct kernel_search *)state)->loaded;
    struct recipe *recipe = &candidate->recipe;
    if (!take_requested(state, config, recipe) && !build(state, config, recipe, error))
        return NOT_SUPPORTED;
    candidate->workspace_bytes = recipe->plain.workspace_bytes;
    candidate->method = recipe->capacity.count ? METHOD_ANY_SIZE : 0;
    /* A race passes none, so only the built-in files are relied on for it. */
    if (!loaded->user.path && kernel_file_takes_optional_operands(loaded->file))
        candidate->method |= METHOD_CALLERS_SCALES;
    return READY;
}

static double space(void *state, bool *exact) {
    const struct kernel_search *search = state;
    *exact = true;
    return search->space ? (double)kernel_space_size(search->space) : 0;
}

static const struct provider_ops ops = {open_search, close_search,       propose,
                                        prepare,     .request = request, space};

static struct loaded_file *new_file(struct gpu *gpu) {
    struct loaded_file *loaded = xcalloc(1, sizeof *loaded);
    loaded->next = gpu->kernel_files;
    return gpu->kernel_files = loaded;
}

static bool add_providers(const struct loaded_file *loaded, const char *path,
                          struct providers *providers, struct error *error) {
    if (!loaded->file)
        return false;
    const struct user_file *user = loaded->user.path ? &loaded->user : NULL;
    enum kernel_role role = kernel_file_role(loaded->file);
    struct provider provider = {.name = kernel_file_name(loaded->file),
                                .kind = role == ROLE_FLOOR ? PROVIDER_FLOOR
                                        : user             ? PROVIDER_USER
                                                           : PROVIDER_OWN,
                                .ops = &ops,
                                .data = loaded,
                                .is_kernel_file = true,
                                .user_file = user,
                                .is_reference = kernel_file_declared(loaded->file) != NULL,
                                .is_replaceable = !user && role == ROLE_CANDIDATE};
    for (size_t i = 0; operation_at(i); i++) {
        provider.operation = operation_at(i);
        if (kernel_file_serves(loaded->file, provider.operation) &&
            !providers_add(providers, provider, error))
            return error_prefix(error, "%s", path);
    }
    return true;
}

static bool add_builtin(struct gpu *gpu, const char *path, struct providers *providers,
                        struct error *error) {
    struct loaded_file *loaded = new_file(gpu);
    loaded->file = kernel_file_parse(path, builtin_kernel_text(path), error);
    return add_providers(loaded, path, providers, error);
}

static bool add_users(struct gpu *gpu, const char *path, struct providers *providers,
                      struct error *error) {
    struct loaded_file *loaded = new_file(gpu);
    if (user_file_read(path, &loaded->user, error))
        loaded->file = kernel_file_load(NULL, path, &loaded->user, error);
    if (!add_providers(loaded, path, providers, error))
        return false;
    const struct operation *declared = kernel_file_declared(loaded->file);
    if (!declared)
        return true;
    struct loaded_file *floor = new_file(gpu);
    floor->file = declared_floor(declared, error);
    return add_providers(floor, path, providers, error);
}

/* The users' files are read afresh. */
bool gpu_providers(struct device *device, const struct strings *kernel_paths,
                   struct providers *providers, struct error *error) {
    struct gpu *gpu = gpu_of(device);
    modules_drop_user_files(gpu);
    while (gpu->kernel_files) {
        struct loaded_file *stale = gpu->kernel_files;
        gpu->kernel_files = stale->next;
        kernel_file_free(stale->file);
        user_file_free(&stale->user);
        free(stale);
    }
    for (size_t i = 0; library_providers[i]; i++)
        VEC_PUSH(providers, *library_providers[i]);
    bool ok = true;
    for (size_t i = 0; ok && builtin_kernel_path(i); i++)
        ok = add_builtin(gpu, builtin_kernel_path(i), providers, error);
    for (size_t i = 0; ok && i < kernel_paths->count; i++)
        ok = add_users(gpu, kernel_paths->items[i], providers, error);
    return ok;
}
