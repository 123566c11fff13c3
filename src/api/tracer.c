#include "api/tracer.h"

#include <dlfcn.h>

#include "preload/library/objects.h"

struct process_tracer tracer_find(void) {
    struct process_tracer tracer = {0};
    __typeof__(kernrank_is_traced) *is_traced;
    if (symbol_store((void *)&is_traced, dlsym(RTLD_DEFAULT, "kernrank_is_traced")) &&
        is_traced()) {
        symbol_store((void *)&tracer.enter, dlsym(RTLD_DEFAULT, "kernrank_trace_enter"));
        symbol_store((void *)&tracer.leave, dlsym(RTLD_DEFAULT, "kernrank_trace_leave"));
    }
    (void)dlerror();
    return tracer;
}
