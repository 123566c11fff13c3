#include "base/text.h"
#include "kernel/contract.h"
#include "kernel/embedded.h"

static bool is_kernel(const char *path) {
    const char *extension = strrchr(path, '.');
    return strstr(path, "/kernels/") && extension && !strcmp(extension, ".cu");
}

const char *builtin_kernel_path(size_t index) {
    for (int baselines = 1; baselines >= 0; baselines--)
        for (int i = 0; i < embedded_count; i++)
            if (is_kernel(embedded_paths[i]) &&
                (strstr(embedded_texts[i], "\n//kr role baseline") != NULL) == baselines &&
                !index--)
                return embedded_paths[i];
    return NULL;
}

/* Its place, or embedded_count. */
static int find(const char *path) {
    int place = 0;
    while (place < embedded_count && strcmp(embedded_paths[place], path) != 0)
        place++;
    return place;
}

static const char *kernel_in(const char *folder, const char *provider) {
    char path[256];
    TEXT_FORMAT(path, "operations/%s/kernels/%s.cu", folder, provider);
    return embedded_paths[find(path)];
}

const char *builtin_kernel_named(const struct operation *operation, const char *provider) {
    const char *own = kernel_in(operation->name, provider);
    return own ? own : kernel_in("shared", provider);
}

const char *builtin_kernel_text(const char *path) {
    return embedded_texts[find(path)];
}

char *builtin_support_source(const struct operation *operation) {
    return operation ? xasprintf("#include \"operations/%s/reference.cu\"\n", operation->name)
                     : xstrdup("#include \"device/cuda/support/tools.cu\"\n");
}
