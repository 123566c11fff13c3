/* Loads recipes on a GPU and hands their calls to the runtime. */
#ifndef KERNRANK_DEVICE_CUDA_RECIPES_H
#define KERNRANK_DEVICE_CUDA_RECIPES_H

#include "device/device.h"

extern const struct recipe_ops gpu_recipe_ops;

#endif
