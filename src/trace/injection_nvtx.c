/* Follows NVTX's pushed ranges. Its headers are not in every toolkit, so the few parts of its
 * stable binary interface that this needs are declared here. */
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "base/alloc.h"
#include "trace/injection.h"
#include "trace/origins.h"

enum { EXPORT_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_NARROW = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };
enum { LONGEST_WIDE_NAME = 4096 };

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    int (*get_functions)(int module, nvtx_function ***places, unsigned *last);
};

struct nvtx_event {
    unsigned char before_message[32];
    int32_t message_type;
    const void *message;
};

static _Atomic(struct trace_table *) names;
static _Atomic(locale_t) utf8;

static uint32_t number_of(const char *text) {
    return text && *text ? table_range_number(names, text) : 0;
}

/* In UTF-8, whatever locale the program has. */
static uint32_t number_of_wide(const wchar_t *text) {
    char name[LONGEST_WIDE_NAME];
    locale_t before = uselocale(utf8);
    bool ok = text && snprintf(name, sizeof name, "%ls", text) > 0;
    uselocale(before);
    return ok ? number_of(name) : 0;
}

static int push(const char *text) {
    return origin_push_range(number_of(text));
}

static int push_wide(const wchar_t *text) {
    return origin_push_range(number_of_wide(text));
}

static int push_event(const struct nvtx_event *event) {
    int type = event ? event->message_type : 0;
    return origin_push_range(type == MESSAGE_NARROW       ? number_of(event->message)
                             : type == MESSAGE_WIDE       ? number_of_wide(event->message)
                             : type == MESSAGE_REGISTERED ? (uint32_t)(uintptr_t)event->message
                                                          : 0);
}

static int push_in_domain(const void *domain, const struct nvtx_event *event) {
    (void)domain;
    return push_event(event);
}

static uintptr_t register_text(const void *domain, const char *text) {
    (void)domain;
    return number_of(text);
}

static uintptr_t register_wide(const void *domain, const wchar_t *text) {
    (void)domain;
    return number_of_wide(text);
}

/* A library may take a null domain to mean that nobody listens. */
static uintptr_t create_domain(void) {
    return 1;
}

static const struct nvtx_hook {
    int module;
    unsigned id;
    nvtx_function function;
} hooks[] = {
    {MODULE_CORE, 8, (nvtx_function)push_event},
    {MODULE_CORE, 9, (nvtx_function)push},
    {MODULE_CORE, 10, (nvtx_function)push_wide},
    {MODULE_CORE, 11, (nvtx_function)origin_pop_range},
    {MODULE_DOMAINS, 4, (nvtx_function)push_in_domain},
    {MODULE_DOMAINS, 5, (nvtx_function)origin_pop_range},
    {MODULE_DOMAINS, 10, (nvtx_function)register_text},
    {MODULE_DOMAINS, 11, (nvtx_function)register_wide},
    {MODULE_DOMAINS, 12, (nvtx_function)create_domain},
    {MODULE_DOMAINS, 13, (nvtx_function)create_domain},
};

bool injection_take_ranges(struct trace_table *table,
                           const void *(*get_export_table)(uint32_t id)) {
    const struct nvtx_callbacks *callbacks = get_export_table(EXPORT_CALLBACKS);
    names = table;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    for (const struct nvtx_hook *hook = hooks; callbacks && hook < hooks + COUNT_OF(hooks);
         hook++) {
        nvtx_function **places = NULL;
        unsigned last = 0;
        if (callbacks->get_functions(hook->module, &places, &last) && hook->id <= last &&
            places[hook->id])
            *places[hook->id] = hook->function;
    }
    return callbacks != NULL;
}
