#include "export/winners.h"

#include "base/file.h"
#include "kernel/user_file.h"

static bool provides(const char *path, const char *candidate) {
    SCOPED_PTR char *provider = file_stem(path);
    return candidate_is_from(candidate, provider);
}

static bool read_verified(const struct row *row, const struct strings *kernel_paths,
                          struct user_file *file, struct error *error) {
    const char *path = row->kernel_path;
    for (size_t i = 0; i < kernel_paths->count; i++)
        if (provides(kernel_paths->items[i], row->candidate))
            path = kernel_paths->items[i];
    if (!user_file_read(path, file, error))
        return error_set(error, "%s; if the file has moved, name it with --kernel", error->text);
    if (file->missing_folder)
        return error_set(error, "%s: an include folder is missing: %s", path, file->missing_folder);
    return (row->kernel_digest && strcmp(row->kernel_digest, file->digest) == 0) ||
           error_set(error,
                     "%s, or a header of it, has changed since it was verified; rank it again",
                     path);
}

bool winner_is_granted(const struct row *row, int granted, struct error *error) {
    int assumed = (int)row->traits & TRAIT_ASSUMPTIONS;
    for (const struct choice *trait = trait_choices; trait->name; trait++)
        if (assumed & trait->value & ~granted)
            return error_set(error, "it %s; --assume %s allows that", trait->help,
                             assumed == TRAIT_ASSUMPTIONS ? "both" : trait->name);
    return true;
}

int64_t winner_library_version(const struct device_info *device) {
    SCOPED(strings) parts = {0};
    int64_t version = 0, part;
    text_split(device->cublas, '.', &parts);
    bool ok = parts.count == 3;
    for (size_t i = 0; ok && i < parts.count; i++)
        if ((ok = text_to_integer(parts.items[i], &part) && part >= 0 && part < 100))
            version = 100 * version + part;
    return ok ? version : 0;
}

static bool make(const struct problem *problem, const struct capacity *capacity,
                 const struct conditions *conditions, const struct row *row,
                 const struct strings *kernel_paths, struct recipe *recipe, struct error *error) {
    struct user_file file = {0};
    struct kernel_file *parsed = NULL;
    *recipe = (struct recipe){0};
    if (device_is_cpu(&conditions->device))
        return error_set(error, "it was ranked on the CPU, whose loops run only within kernrank");
    const char *caveat = problem->operation->library_caveat;
    if (row->method & METHOD_OPAQUE)
        return error_set(error, "%s",
                         caveat ? caveat : "cublasGemmEx does not say which kernel it picks");
    bool ok = !row->kernel_path ||
              (read_verified(row, kernel_paths, &file, error) &&
               (parsed = kernel_file_load(problem->operation, file.path, &file, error)));
    struct recipe_order order = {
        problem,
        kernel_target_of(&conditions->device, conditions->settings.workspace_mib << 20),
        row->candidate,
        row->lt_algo,
        row->epilogue_apart,
        row->workspace_bytes,
        parsed,
        capacity,
    };
    ok = ok && (!row->candidate || recipe_make(&order, recipe, error));
    if (ok)
        recipe_find_alignments(problem, recipe->plain.alignments);
    kernel_file_free(parsed);
    user_file_free(&file);
    return ok;
}

bool winner_recipe(const struct ranking *ranking, const struct row *row,
                   const struct strings *kernel_paths, struct recipe *recipe, struct error *error) {
    return make(&ranking->problem, NULL, ranking->conditions, row, kernel_paths, recipe, error);
}

bool winner_range_recipe(const struct range_table *table, const struct range_entry *entry,
                         const struct strings *kernel_paths, struct recipe *recipe,
                         struct error *error) {
    struct capacity capacity = span_capacity(&table->span, entry->range.high);
    struct problem largest;
    *recipe = (struct recipe){0};
    return span_problem(&table->span, entry->range.high, &largest, error) &&
           make(&largest, &capacity, table->conditions, &entry->row, kernel_paths, recipe, error);
}
