#include "device/devices.h"

#include "device/host/host.h"

void devices_list(struct device_infos *found, struct error *why_no_gpu) {
    *why_no_gpu = (struct error){0};
    gpus_list(found, why_no_gpu);
    VEC_PUSH(found, host_describe());
}

struct device *devices_open(const struct settings *settings, struct error *error) {
    if (strcmp(settings->device, "cpu") == 0)
        return host_open();
    int64_t number = 0;
    bool automatic = !text_to_integer(settings->device, &number);
    SCOPED_VEC(device_infos) found = {0};
    struct device *device = NULL;
    if (gpus_list(&found, error)) {
        if ((size_t)number < found.count)
            device = gpus_open(&found.items[number], settings, error);
        else
            error_set(error, "there is no such GPU; this machine has %zu, numbered from 0",
                      found.count);
    } else if (automatic) {
        device = host_open();
        TEXT_FORMAT(device->notice, "no GPU (%s); these are CPU timings", error->text);
    }
    if (!device)
        error_prefix(error, "GPU %lld", (long long)number);
    return device;
}

void compile_jobs_free(struct compile_jobs *jobs) {
    for (size_t i = 0; i < jobs->count; i++) {
        recipe_free(&jobs->items[i].recipe);
        strbuf_free(&jobs->items[i].cubin);
        free(jobs->items[i].failure);
    }
    VEC_FREE(jobs);
}
