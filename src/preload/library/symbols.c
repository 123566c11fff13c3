#include "preload/library/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "preload/library/process.h"

enum { MOST_COPIES = 15, CALLERS = 4096, CALLER_PROBES = 8 };

static struct blas copies[1 + MOST_COPIES]; /* the first stands for none */
static unsigned copy_count;
static atomic_uint_least64_t callers[CALLERS]; /* a caller's key, above its copy's number */

struct object_search {
    uintptr_t address;  /* find the object that holds this, */
    const char *prefix; /* or else the first whose file name starts so */
    const char *path;
};

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_named(const char *path, const char *prefix) {
    return strncmp(file_name(path), prefix, strlen(prefix)) == 0;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct object_search *search = data;
    bool found = search->prefix && is_named(object->dlpi_name, search->prefix);
    for (int i = 0; !search->prefix && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        found |= part->p_type == PT_LOAD &&
                 search->address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz;
    }
    if (found)
        search->path = object->dlpi_name;
    return found;
}

/* Empty for the program itself, and if there is no such object. */
static const char *object_path(const void *address, const char *prefix) {
    struct object_search search = {(uintptr_t)address, prefix, ""};
    dl_iterate_phdr(visit_object, &search);
    return search.path;
}

static void *symbol_from(const char *path, const char *name) {
    void *object = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = object ? dlsym(object, name) : NULL;
    if (object)
        dlclose(object);
    return symbol;
}

/* A plug-in's libraries are not in the global scope, and may be of another version than those. */
static const char *copy_path(const void *caller, bool is_lt) {
    const char *name = is_lt ? "cublasLtGetVersion" : "cublasGetMathMode";
    void *symbol = symbol_from(object_path(caller, NULL), name);
    if (!symbol)
        symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        symbol = symbol_from(object_path(NULL, is_lt ? "libcublasLt." : "libcublas."), name);
    return symbol ? object_path(symbol, NULL) : "";
}

/* Another preloaded library that stands in for the function keeps its turn. */
static void *covered_symbol(void *handle, const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next && !is_named(object_path(next, NULL), "libcublas") ? next : dlsym(handle, name);
}

/* ISO C has no cast from an object pointer to a function pointer. */
static bool store(void *function_pointer, void *symbol) {
    memcpy(function_pointer, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static void resolve(struct blas *copy, bool is_lt) {
#define FIND_COVERED(name, ...) store((void *)&copy->name, covered_symbol(copy->handle, #name));
#define FIND_HELPER(name, ...) \
    copy->can_describe &=      \
        store((void *)&copy->name, dlsym(copy->handle, #name)) || (is_lt && !strstr(#name, "Lt"));
    copy->can_describe = true;
    COVERED_FUNCTIONS(FIND_COVERED)
    HELPER_FUNCTIONS(FIND_HELPER)
    size_t version = copy->cublasLtGetVersion ? copy->cublasLtGetVersion() : 0;
    copy->major = (unsigned)version / 10000;
    snprintf(copy->version, sizeof copy->version, "%u.%u.%u", copy->major,
             (unsigned)version / 100 % 100, (unsigned)version % 100);
}

static unsigned find_copy(const void *caller, bool is_lt) {
    struct blas copy = {.path = copy_path(caller, is_lt)};
    /* The handle is never closed, so that the copy stays loaded. */
    copy.handle = *copy.path ? dlopen(copy.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (copy.handle)
        resolve(&copy, is_lt);
    (void)dlerror();
    if (!copy.handle)
        return 0;
    process_lock();
    unsigned number = 1;
    while (number <= copy_count && copies[number].handle != copy.handle)
        number++;
    if (number > copy_count && number <= MOST_COPIES)
        copies[++copy_count] = copy;
    process_unlock();
    return number <= MOST_COPIES ? number : 0;
}

const struct blas *blas_for(const void *caller, bool is_lt) {
    uint64_t key = ((uint64_t)(uintptr_t)caller << 1 | is_lt) << 4;
    size_t first = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32), at = first;
    for (uint64_t held; (held = callers[at % CALLERS]); at++) {
        if ((held & ~(uint64_t)MOST_COPIES) == key)
            return &copies[held & MOST_COPIES];
        if (at == first + CALLER_PROBES)
            break;
    }
    unsigned number = find_copy(caller, is_lt);
    if (number)
        callers[at % CALLERS] = key | number;
    return &copies[number];
}

/* Whether it has every function. */
static bool resolve_driver(void *handle, struct driver *driver) {
    bool whole = store((void *)&driver->capture_info, dlsym(handle, "cuStreamGetCaptureInfo_v2"));
#define FIND_DRIVER(name, ...) whole = whole && store((void *)&driver->name, dlsym(handle, #name));
    DRIVER_FUNCTIONS(FIND_DRIVER)
    (void)dlerror();
    return whole;
}

const struct driver *driver_get(void) {
    static struct driver driver;
    static bool whole;
    static atomic_bool known;
    void *handle = known ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        struct driver found = {0};
        bool found_whole = resolve_driver(handle, &found);
        process_lock();
        if (!known) {
            driver = found;
            whole = found_whole;
        }
        known = true;
        process_unlock();
    }
    return known && whole ? &driver : NULL;
}
