#include "base/text.h"
#include "kernel/contract.h"
#include "kernel/embedded.h"

static bool is_kernel(const char *path) {
    const char *extension = strrchr(path, '.');
    return strstr(path, "/kernels/") && extension && !strcmp(extension, ".cu");
}

const char *builtin_kernel_path(size_t index) {
    for (int baselines = 1; baselines >= 0; baselines--)
        for (const struct embedded_source *file = embedded_sources; file->path; file++)
            if (is_kernel(file->path) &&
                (strstr(file->text, "\n//kr role baseline") != NULL) == baselines && !index--)
                return file->path;
    return NULL;
}

/* That file, or the entry that ends the table. */
static const struct embedded_source *find(const char *path) {
    const struct embedded_source *file = embedded_sources;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file;
}

static const char *kernel_in(const char *folder, const char *provider) {
    char path[256];
    TEXT_FORMAT(path, "operations/%s/kernels/%s.cu", folder, provider);
    return find(path)->path;
}

const char *builtin_kernel_named(const struct operation *operation, const char *provider) {
    const char *own = kernel_in(operation->name, provider);
    return own ? own : kernel_in("shared", provider);
}

const char *builtin_kernel_text(const char *path) {
    return find(path)->text;
}

char *builtin_support_source(const struct operation *operation) {
    return operation ? xasprintf("#include \"operations/%s/reference.cu\"\n", operation->name)
                     : xstrdup("#include \"device/cuda/support/tools.cu\"\n");
}
