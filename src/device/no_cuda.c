/* The GPUs of a build without CUDA. */
#include "device/devices.h"

#define REASON "this kernrank was built without CUDA"

bool gpus_list(struct device_infos *found, struct error *error) {
    (void)found;
    return error_set(error, REASON);
}

struct device *gpus_open(const struct device_info *info, const struct settings *settings,
                         struct error *error) {
    (void)info, (void)settings;
    error_set(error, REASON);
    return NULL;
}

void gpus_describe_toolkit(struct strbuf *out) {
    (void)out;
}

bool gpus_describe_cublas(struct strbuf *out, struct error *error) {
    (void)out, (void)error;
    return true;
}

void gpus_compile(struct compile_job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        jobs[i].failure = jobs[i].recipe.source ? xstrdup(REASON) : NULL;
}
