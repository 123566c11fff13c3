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
