#include "preload/library/blas.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { REMEMBERED_ORIGINS = 16 };

/* Another preloaded library that stands in for the function keeps its turn. */
static void *covered_symbol(void *handle, const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next && !copy_is(object_holding(next), name) ? next : dlsym(handle, name);
}

/* The objects are never closed, so that they stay loaded. */
static bool resolve(struct blas *copy, const char *path) {
    copy->path = path;
    const char *lt_path = copy_lt_of(copy->path);
    void *own = dlopen(copy->path, RTLD_LAZY | RTLD_NOLOAD);
    void *lt = lt_path ? dlopen(lt_path, RTLD_LAZY | RTLD_NOLOAD) : own;
    if (!own || !lt)
        return false;
#define HOME(name) (is_lt_function(#name) ? lt : own)
#define FIND_COVERED(name, ...) \
    symbol_store((void *)&copy->name, covered_symbol(HOME(name), #name));
#define FIND_HELPER(name, ...)                                                           \
    copy->can_describe &= symbol_store((void *)&copy->name, dlsym(HOME(name), #name)) || \
                          (own == lt && !is_lt_function(#name) && !copy_is(copy->path, #name));
#define FIND_HEURISTIC(name, ...) \
    copy->has_heuristic &= symbol_store((void *)&copy->name, dlsym(lt, #name));
    copy->can_describe = copy->has_heuristic = true;
    COVERED_FUNCTIONS(FIND_COVERED)
    HELPER_FUNCTIONS(FIND_HELPER)
    HEURISTIC_FUNCTIONS(FIND_HEURISTIC)
    symbol_store((void *)&copy->get_emulation_strategy, dlsym(own, "cublasGetEmulationStrategy"));
    copy->can_describe = copy->can_describe && attributes_learn(copy);
    unsigned version = copy->cublasLtGetVersion ? (unsigned)copy->cublasLtGetVersion() : 0;
    copy->version_number = version;
    copy->lt = (struct runtime_cublaslt)RUNTIME_CUBLASLT_IN(copy->);
    snprintf(copy->version, sizeof copy->version, "%u.%u.%u", version / 10000, version / 100 % 100,
             version % 100);
    return true;
}

/* Threads that meet here each add the copy, which does no harm. */
const struct blas *blas_at(const char *path) {
    static _Atomic(struct blas *) known_copies;
    for (const struct blas *known = known_copies; known; known = known->next)
        if (known->path == path)
            return known;
    struct blas *added = calloc(1, sizeof *added);
    if (!added || !resolve(added, path)) {
        free(added);
        return NULL;
    }
    while (!atomic_compare_exchange_weak(&known_copies, &added->next, added))
        continue;
    return added;
}

/* Finding a copy reads the caller's relocations, and a program may make a handle for each product.
 * So each thread remembers its latest answers, until the loaded objects change. */
const struct blas *blas_called_from(struct origin origin) {
    static struct blas none;
    static _Thread_local struct cached_lookup {
        struct origin origin;
        uint64_t revision;
        const struct blas *blas;
    } answers[REMEMBERED_ORIGINS];
    static _Thread_local unsigned answer_count;
    uint64_t revision = objects_revision();
    for (const struct cached_lookup *known = answers; known < answers + REMEMBERED_ORIGINS; known++)
        if (known->revision == revision && known->origin.caller == origin.caller &&
            known->origin.function == origin.function && known->origin.version == origin.version)
            return known->blas;
    const char *path = copy_called_from(origin);
    const struct blas *blas = path ? blas_at(path) : NULL;
    (void)dlerror();
    if (blas)
        answers[answer_count++ % REMEMBERED_ORIGINS] =
            (struct cached_lookup){origin, revision, blas};
    return blas ? blas : &none;
}
