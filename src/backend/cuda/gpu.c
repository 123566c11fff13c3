#include "backend/cuda/nvidia.h"

#include "base/error.h"

bool cuda_list(struct device_infos *found, struct error *error) {
    (void)found;
    return error_set(error, "the CUDA device is not built yet");
}

struct device *cuda_open(const struct device_info *info, const struct settings *settings,
                         struct error *error) {
    (void)info;
    (void)settings;
    error_set(error, "the CUDA device is not built yet");
    return NULL;
}
