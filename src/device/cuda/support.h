/* The device's own kernels: support/tools.cu fills, compares, checksums and frames timed calls, and
 * each operation's reference.cu computes references. They take sizes and types at run time, so each
 * compiles once. */
#ifndef KERNRANK_DEVICE_CUDA_SUPPORT_H
#define KERNRANK_DEVICE_CUDA_SUPPORT_H

#include "device/cuda/gpu.h"

enum { SUPPORT_BLOCK = 256 };

void support_request(struct gpu *gpu);
bool support_load(struct gpu *gpu, struct error *error);

/* Launches a kernel of support/tools.cu, or with an operation, of that operation's reference, in
 * blocks of SUPPORT_BLOCK threads. A failure is kept for the next finish. */
void support_launch(struct gpu *gpu, const struct operation *operation, const char *name,
                    unsigned blocks_x, unsigned blocks_y, void **arguments);
/* Blocks for a kernel that strides over `items`. */
unsigned support_blocks(const struct gpu *gpu, int64_t items);

/* Members of struct device_ops. */
void support_fill(struct device *device, const struct tensor *tensor, void *data);
struct comparison support_compare(struct device *device, const struct answer *answer);
void support_digest(struct device *device, const struct region *regions, int count,
                    uint64_t *digests);
bool support_is_shared(struct device *device);

#endif
