/* Makes a provider of each kernel file, built in or a user's. */
#ifndef KERNRANK_DEVICE_CUDA_KERNEL_PROVIDER_H
#define KERNRANK_DEVICE_CUDA_KERNEL_PROVIDER_H

#include "device/cuda/gpu.h"
#include "device/provider.h"

/* Reads the users' files afresh, and appends a provider for every file. */
bool kernel_files_list(struct gpu *gpu, const struct strings *paths, struct providers *providers,
                       struct error *error);

#endif
