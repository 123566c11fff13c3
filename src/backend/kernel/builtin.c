#include "backend/embedded.h"
#include "backend/kernel/contract.h"
#include "base/text.h"

#define KERNELS_FOLDER "backend/cuda/kernels/"

static bool is_kernel(const char *path) {
    const char *extension = strrchr(path, '.');
    return text_starts_with(path, KERNELS_FOLDER) && extension && !strcmp(extension, ".cu");
}

const char *builtin_kernel_path(size_t index) {
    for (int baselines = 1; baselines >= 0; baselines--)
        for (const struct embedded_source *file = embedded_sources; file->path; file++)
            if (is_kernel(file->path) &&
                (strstr(file->text, "\n//kr role baseline") != NULL) == baselines && !index--)
                return file->path;
    return NULL;
}

const char *builtin_kernel_named(const char *provider) {
    char *path = xasprintf(KERNELS_FOLDER "%s.cu", provider);
    const struct embedded_source *file = embedded_sources;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    free(path);
    return file->path;
}

const char *builtin_kernel_text(const char *path) {
    for (const struct embedded_source *file = embedded_sources; file->path; file++)
        if (!strcmp(file->path, path))
            return file->text;
    return NULL;
}
