#include "preload/library/driver.h"

#include <dlfcn.h>

#include "preload/library/process.h"

struct driver driver;

/* Whether it has every function that is needed. */
static bool resolve_driver(void *handle, struct driver *found) {
    bool whole =
        symbol_store((void *)&found->capture_info, dlsym(handle, "cuStreamGetCaptureInfo_v2")) &&
        symbol_store((void *)&found->node_dependencies,
                     dlsym(handle, "cuGraphNodeGetDependencies"));
#define FIND_DRIVER(name, ...) \
    whole = whole && symbol_store((void *)&found->name, dlsym(handle, #name));
#define FIND_NEWER(name, ...) symbol_store((void *)&found->name, dlsym(handle, #name));
    DRIVER_FUNCTIONS(FIND_DRIVER)
    NEWER_DRIVER_FUNCTIONS(FIND_NEWER)
    (void)dlerror();
    return whole;
}

bool driver_open(void) {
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
    return known && whole;
}
