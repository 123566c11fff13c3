/* Stands in for the functions that make and destroy handles, to learn whose each handle is.
 *
 * cuBLAS gives its symbols the name of its major version, and the linker matches those. So each
 * function is here once for each version in versions.map, and knows which its caller asked for. A
 * caller of any other version reaches its own copy unseen. */
#include <dlfcn.h>
#include <stdio.h>

#include "preload/library/environment.h"
#include "preload/library/handles.h"
#include "preload/library/objects.h"
#include "preload/library/process.h"

enum { OLDEST_MAJOR = 11, NEWEST_MAJOR = 14 }; /* as in versions.map */

/* Globally, so that the program finds its other functions in the same copy. */
static void *load(const char *soname, const char *function) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_GLOBAL);
    return library ? dlsym(library, function) : NULL;
}

static void *load_cublas(struct origin origin) {
    if (origin.version && *origin.version)
        return load(origin.version, origin.function);
    void *symbol = NULL;
    for (int major = NEWEST_MAJOR; !symbol && major >= OLDEST_MAJOR; major--) {
        char soname[32];
        snprintf(soname, sizeof soname, "libcublas%s.so.%d",
                 is_lt_function(origin.function) ? "Lt" : "", major);
        symbol = load(soname, origin.function);
    }
    return symbol;
}

/* For a call that comes before any cuBLAS is loaded: the program's own stub of the function.
 * Without one, the program took kernrank's function for a sign that cuBLAS is loaded, so it is
 * loaded now. */
static void *find_unloaded(struct origin origin) {
    void *symbol = dlsym(RTLD_NEXT, origin.function);
    if (!symbol) /* a plug-in's stub is not in the global scope */
        symbol = object_symbol(object_holding(origin.caller), origin.function);
    if (!symbol)
        symbol = load_cublas(origin);
    (void)dlerror();
    return symbol;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIFETIME(create, destroy, type)                                                      \
    static cublasStatus_t do_##create(type *handle, struct origin origin) {                  \
        const struct blas *blas = blas_called_from(origin);                                  \
        __typeof__(create) *function = blas->create;                                         \
        if (process_mapping())                                                               \
            environment_read();                                                              \
        if (!function)                                                                       \
            symbol_store((void *)&function, find_unloaded(origin));                          \
        cublasStatus_t status = function ? function(handle) : CUBLAS_STATUS_NOT_INITIALIZED; \
        if (status == CUBLAS_STATUS_SUCCESS)                                                 \
            handle_set_owner(*handle, blas->create ? blas : NULL);                           \
        return status;                                                                       \
    }                                                                                        \
    static cublasStatus_t do_##destroy(type handle, struct origin origin) {                  \
        __typeof__(destroy) *function = handle_owner(handle, &origin)->destroy;              \
        handle_set_owner(handle, NULL); /* before another thread can get the address */      \
        if (!function)                                                                       \
            symbol_store((void *)&function, find_unloaded(origin));                          \
        return function ? function(handle) : CUBLAS_STATUS_NOT_INITIALIZED;                  \
    }

LIFETIME(cublasCreate_v2, cublasDestroy_v2, cublasHandle_t)
LIFETIME(cublasLtCreate, cublasLtDestroy, cublasLtHandle_t)

#define VERSION(name, type, suffix, version, node)                                               \
    __attribute__((visibility("default"))) cublasStatus_t versioned_##name##suffix(type handle); \
    cublasStatus_t versioned_##name##suffix(type handle) {                                       \
        return do_##name(handle, (struct origin){__builtin_return_address(0), #name, version});  \
    }                                                                                            \
    __asm__(".symver versioned_" #name #suffix ", " #name "@" node);

#define MAJOR(name, type, library, major) \
    VERSION(name, type, major, library ".so." #major, library ".so." #major)

/* The first is the default, for dlsym and for references that name no version. */
#define EVERY_VERSION(name, type, library) \
    VERSION(name, type, , "", "@KERNRANK") \
    MAJOR(name, type, library, 11)         \
    MAJOR(name, type, library, 12)         \
    MAJOR(name, type, library, 13)         \
    MAJOR(name, type, library, 14)

EVERY_VERSION(cublasCreate_v2, cublasHandle_t *, "libcublas")
EVERY_VERSION(cublasDestroy_v2, cublasHandle_t, "libcublas")
EVERY_VERSION(cublasLtCreate, cublasLtHandle_t *, "libcublasLt")
EVERY_VERSION(cublasLtDestroy, cublasLtHandle_t, "libcublasLt")
/* NOLINTEND(bugprone-macro-parentheses) */
