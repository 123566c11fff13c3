/* What the tests of kernel files share. */
#ifndef KERNRANK_TESTS_UNIT_KERNEL_FILES_H
#define KERNRANK_TESTS_UNIT_KERNEL_FILES_H

#include "base/file.h"
#include "kernel/recipe.h"
#include "tests/unit/checks.h"

static const struct kernel_target hopper = {90, 132, 2048, 232448, 50 << 20, 32 << 20};
static const struct kernel_target ampere = {80, 108, 2048, 166912, 40 << 20, 32 << 20};

static inline struct kernel_file *parsed_kernel(const char *path, const char *source) {
    struct error error;
    struct kernel_file *file = kernel_file_parse(path, source, &error);
    assert_succeeds(file != NULL, &error);
    return file;
}

static inline struct recipe built(const struct kernel_space *space, const char *config) {
    struct recipe build;
    struct error error;
    assert_succeeds(kernel_space_build(space, config, &build, &error), &error);
    return build;
}

/* A file of the source tree; the caller frees it. */
static inline char *source_file(const char *name) {
    char *path = xasprintf(SOURCE_FOLDER "/%s", name);
    struct strbuf text = {0};
    struct error error;
    assert_succeeds(file_read(path, 1 << 20, &text, &error), &error);
    free(path);
    return strbuf_take(&text);
}

#endif
